"""The metric `sole`: a reply must offer the answer, and no other candidate of the answer's form."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from longreach.errors import InputError
from longreach.metrics import extract
from longreach.metrics.marks import denied_at, marked_places
from longreach.metrics.vocabulary import AND, FRAMING, MAYBE, NOT, OR, WRONG, either
from longreach.text.normalize import normalize_unicode

NUMBER = r"(\d+(?:[.,]\d+)*)"
_CHOICE = re.compile(rf"\b{either(OR | MAYBE)}\b", re.IGNORECASE)
# All that stands between two entries of a list. An arrow is a step, and no list.
_LISTING = re.compile(rf"(?:[^\w>→]|\d\d?[.)]|\b{either(AND)}\b)*+", re.IGNORECASE)
_DOUBT = re.compile(rf"^\W*{either(OR)}\b|\b{either(MAYBE)}\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<!^\d)(?<!^\d\d)[.!?]\**\s|\n|[,;] (?=so\b)", re.MULTILINE)
# A remark on a candidate, to the end of its bracket or its sentence.
_ASIDE = re.compile(
    r"\((?=[^\W\d])[^)]*"
    r"|\b(?:having|until|from|when|while|(?:before|after)(?! (?:that|this|which)))\b.*",
    re.IGNORECASE,
)
_BOLD = re.compile(r"\*\*.+?\*\*")
_ENTRY = re.compile(r"[-*•] |\d\d?[.)] ")
_CONCLUSION = re.compile(
    r"^\W*(?:so|therefore|thus|hence|actually|correction|(?:this|that) means)\b"
    r"|\b(?:name|number) is\b",
    re.IGNORECASE,
)
_IT_IS = re.compile(r"(?:^|[,:;—–] ?)it(?: is|['’]s| \w+ be)\W+$", re.IGNORECASE)
_NO = rf"(?:\b(?:{either(NOT)}|cannot)|n['’]t)\b"
_NEGATIVE = re.compile(rf"{_NO}|\b(?:none|unknown|unable)\b", re.IGNORECASE)
# A negation or a condition reaches to the end of its clause.
_UNASSERTED = re.compile(
    rf"(?:{_NO}|\b(?:if|whether|except|unlike)\b)"
    r"(?: (?!(?:and|as|because|but|from|since|so|than|until|was|when)\b)[\w'’]+){0,5}[ *]+$",
    re.IGNORECASE,
)
_REJECTED = re.compile(rf"\W* (?:is|was) {either(WRONG)}\b", re.IGNORECASE)
# Where a reply breaks off to correct itself: at an interjection, or a verdict on its own words.
_TURN = re.compile(
    r"(?:^|(?<=[.!?,;(—–…]))[ *]*(?:but |oh,? )?"
    r"(?:wait|sorry|oops|actually|correction|no(?=[,.!:—])|i meant?|my (?:mistake|apologies))\b"
    rf"|(?P<verdict>\b(?:that|this|which)(?: is| was|['’]s) (?:{either(WRONG)}|not right))\b",
    re.IGNORECASE | re.MULTILINE,
)


class _Candidate(NamedTuple):
    value: str
    text: str  # all that the form matched
    start: int
    end: int


class _Passage(NamedTuple):
    text: str
    offered: list[_Candidate]


def is_form(pattern: object) -> bool:
    try:
        return isinstance(pattern, str) and bool(extract.compiled(pattern))
    except InputError:
        return False


def score(
    reply: str,
    answers: Sequence[str],
    *,
    question: str,
    evidence: Sequence[str],
    form: str = NUMBER,
) -> float:
    """Candidates that the question names, or that the reply denies, are not offered.

    A reply is judged by where it ends up. A correction voids what came before it, and a sentence
    that states a result is judged alone, so a reply may show its working.
    """
    right = set(map(_plain, answers))
    asked = {each.value for each in _candidates(form, question)} - right
    named = [
        each
        for each in _candidates(form, reply)
        if each.value not in asked and _is_asserted(reply, each)
    ]
    if not named:
        return 0.0
    turns = _TURN.finditer(reply, named[0].end)
    turn = max((t.end() for t in turns if t["verdict"] or t.end() <= named[-1].start), default=0)
    starts = {each.start for each in named if each.start >= turn}
    marked = next((at for at in marked_places(reply) if at in starts), None)
    offered = [each for each in named if each.start >= (marked or turn)]
    values = {each.value for each in offered}
    if values.isdisjoint(right):
        return 0.0
    sentences = _sentences(reply, offered)
    at = 0 if marked is not None else _result(sentences, question, named, _bold(reply, offered))
    if values <= right:
        # After a refusal, a mention is no answer unless it speaks of what was asked.
        refused = _NEGATIVE.search(reply, turn, reply.index(sentences[0].text))
        topic = _words(" ".join([question, *evidence])) - FRAMING
        said = _words(" ".join(each.text for each in sentences)) - _words(" ".join(answers))
        return float(not refused or at is not None or said <= FRAMING or bool(said & topic))
    if len(values) == len(offered) and _is_list(reply, offered):
        return 0.0
    steps = {each.value for text in evidence for each in _candidates(form, text)}

    def gives_answer(passage: _Passage) -> bool:
        """The answer is first or last, and any other candidate is a step of the evidence."""
        text, own = passage
        if right.isdisjoint((own[0].value, own[-1].value)):
            return False
        others = {each.value for each in own} - right
        return not others or (
            others <= steps and not _CHOICE.search(text) and not _is_list(reply, own)
        )

    if any(
        _DOUBT.search(text) and not right.issuperset(each.value for each in own)
        for text, own in sentences[at or 0 :]
    ):
        return 0.0
    if at is not None:
        return float(gives_answer(sentences[at]))
    opens = turn > 0 or reply.lstrip().startswith(sentences[0].text)
    whole = _Passage(reply, [each for sentence in sentences for each in sentence.offered])
    return float((opens and gives_answer(sentences[0])) or gives_answer(whole))


def _is_asserted(reply: str, candidate: _Candidate) -> bool:
    return not (
        denied_at(reply, candidate.start)
        or _UNASSERTED.search(reply, max(0, candidate.start - 80), candidate.start)
        or _REJECTED.match(reply, candidate.end)
    )


def _sentences(reply: str, offered: list[_Candidate]) -> list[_Passage]:
    """Those that offer something."""
    edges = [0, *(gap.end() for gap in _SENTENCE_END.finditer(reply)), len(reply)]
    return [
        _Passage(reply[edges[n - 1] : edges[n]].strip(), _main(reply, list(own), edges[n]))
        for n, own in groupby(offered, lambda each: bisect_right(edges, each.start))
    ]


def _main(reply: str, own: list[_Candidate], end: int) -> list[_Candidate]:
    """A sentence's candidates, less those in remarks on its first. "Where" may bring the result."""
    rest = reply[own[0].end : end]
    if _CHOICE.search(rest) or "where" in _words(rest):
        return own
    aside = set(_inside(_ASIDE.finditer(reply, own[0].end, end), own))
    return [each for each in own if each not in aside]


def _bold(reply: str, offered: list[_Candidate]) -> _Candidate | None:
    """The last candidate in bold type, unless others are in bold too."""
    bold = _inside(_BOLD.finditer(reply), offered)
    return bold[-1] if len({each.value for each in bold}) == 1 else None


def _inside(matches: Iterable[re.Match[str]], candidates: list[_Candidate]) -> list[_Candidate]:
    edges = [edge for match in matches for edge in match.span()]
    return [each for each in candidates if bisect_right(edges, each.start) % 2]


def _result(
    sentences: list[_Passage], question: str, named: list[_Candidate], bold: _Candidate | None
) -> int | None:
    """The sentence that states the result: a closing one that answers the question in so many
    words, else the last with a bare or bold candidate or a conclusion, else a closing repeat.
    """
    *earlier, (text, own) = sentences
    closes = len(own) == 1 and not _ENTRY.match(text)
    asked = {word for word in _words(question.partition("?")[0].partition(" ")[2]) if len(word) > 2}
    restates = len(asked) > 3 and asked <= _words(text)
    if closes and (restates or _IT_IS.search(text.partition(own[0].text)[0])):
        return len(earlier)
    for at, (text, own) in reversed(list(enumerate(sentences))):
        alone = _plain(text) in (own[0].value, _plain(own[0].text))
        if (alone or bold in own or _CONCLUSION.search(text)) and not _ENTRY.match(text):
            return at
    repeats = any(each.value == named[-1].value for each in named[:-1])
    return len(earlier) if closes and repeats else None


def _is_list(reply: str, offered: list[_Candidate]) -> bool:
    gaps = (reply[before.end : after.start] for before, after in pairwise(offered))
    return all(map(_LISTING.fullmatch, gaps))


def _candidates(form: str, text: str) -> list[_Candidate]:
    matches = extract.compiled(form).finditer(text, timeout=extract.SECONDS)
    return [_Candidate(_plain(match[1]), match[0], *match.span()) for match in matches if match[1]]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _plain(text: str) -> str:
    return "".join(normalize_unicode(text).split())
