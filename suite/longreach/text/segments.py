"""Cuts text into paragraphs, sentences and words, in any script.

Frozen releases depend on `paragraphs`, `sentences`, `split_words` and `spaced_words`, so their
results must not change.
"""

import re
from collections.abc import Iterator

# Scripts written without spaces, where each character has to count as a word.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
# Scripts that join particles to a word, or words to each other: Hebrew, Arabic and their
# neighbours, those of India, Tibetan, Myanmar, Ethiopic, Khmer and Hangul.
ATTACHING = (
    "\u0590-\u08ff\u0900-\u0dff\u0f00-\u109f\u1100-\u137f\u1780-\u17ff\u3130-\u318f\uac00-\ud7af"
)
_WORD = re.compile(rf"[^\W_{UNSPACED}]+|[\x00{UNSPACED}]")
_SPACED_WORD = re.compile(rf" ?(?:[{UNSPACED}][^\w\s]*|[^\s{UNSPACED}]+)")
PIECE = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")  # a word with its punctuation
_WIDE = UNSPACED + "\u3000-\u303f\uff00-\uffef"
_WRAP_IN_UNSPACED = re.compile(rf"\n(?<=[{_WIDE}]\n)(?=[{_WIDE}])")
_BLANK_LINE = re.compile(r"\n\s*\n")
_END = re.compile(r"""[.!?]["'”’»«)\]_]* (?=["'“‘„»«(\[_¿¡]*(\w))|[。！？।]+[」』”’）]* ?""")
_SHORTENED = re.compile(r"\b(?:Mrs?|Ms|Dr|St|Prof|Capt|Col|Gen|Rev|Mt|No|vs|Jr|Sr|[A-HJ-Z])\.$")
# For reading finished prompts and replies: where a sentence surely ends, and where it may.
SURE_END = re.compile(r"""\b[a-z]{3,}[.!?]["'”’]? (?=["'“‘]?[A-Z])|[。！？][」』”’）]* ?""")
POSSIBLE_END = re.compile(r"""[.!?]["'”’)]*(?:\s|$)|[。！？\n]""")


def stretches(text: str, size: int = 1 << 20) -> Iterator[str]:
    """A long text in parts of about `size` characters, which end where paragraphs do."""
    start = 0
    while blank := _BLANK_LINE.search(text, start + size):
        yield text[start : blank.start()]
        start = blank.end()
    yield text[start:]


def paragraphs(text: str) -> list[str]:
    """Blocks between blank lines, each on one line."""
    blocks = _BLANK_LINE.split(text)
    if _WRAP_IN_UNSPACED.search(text):
        blocks = [_WRAP_IN_UNSPACED.sub("", block) for block in blocks]
    return [line for block in blocks if (line := " ".join(block.split()))]


def sentences(text: str) -> list[str]:
    """The sentences of all paragraphs. A full stop after a title or an initial ends none."""
    found = []
    for paragraph in paragraphs(text):
        start = 0
        for end in _END.finditer(paragraph):
            stop = end.start() + 1
            if end[1] and (end[1].islower() or _SHORTENED.search(paragraph, stop - 5, stop)):
                continue
            found.append(paragraph[start : end.end()].rstrip())
            start = end.end()
        if start < len(paragraph):
            found.append(paragraph[start:])
    return found


def split_words(text: str) -> list[str]:
    """Lower-case runs of letters and digits."""
    return _WORD.findall(text.lower())


def spaced_words(line: str) -> list[str]:
    """A line's words, each with its punctuation and the space before it, so that they join up."""
    return _SPACED_WORD.findall(line)


def lines(text: str) -> list[str]:
    """The lines as they stand. Blank ones stay with the line before them."""
    found: list[list[str]] = []
    for line in text.rstrip().split("\n"):
        if line.strip():
            found.append([line])
        elif found:
            found[-1].append(line)
    return ["\n".join(group) for group in found]
