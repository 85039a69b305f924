"""Cuts documents into the units that filler is made of."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain

from longreach.text.segments import lines, paragraphs, sentences, spaced_words, stretches

Cutter = Callable[[str], Iterable[str]]


def cutter(unit: str | int, count: Callable[[str], int]) -> Cutter:
    """`unit` is sentence, line, paragraph, document, or the most tokens of a chunk."""
    if isinstance(unit, int):
        count_word = cache(count)
        return lambda text: _chunks(text, unit, count_word)
    if unit == "document":
        return lambda text: [text.strip()]
    if unit == "line":
        return lines
    cut = {"sentence": sentences, "paragraph": paragraphs}[unit]
    return lambda text: chain.from_iterable(map(cut, stretches(text)))


def _chunks(text: str, most: int, count: Callable[[str], int]) -> Iterator[str]:
    chunk: list[str] = []
    tokens = 0
    for word in spaced_words(" ".join(paragraphs(text))):
        if chunk and tokens + count(word) > most:
            yield "".join(chunk)
            chunk, tokens = [], 0
        chunk.append(word if chunk else word.lstrip())
        tokens += count(chunk[-1])
    if chunk:
        yield "".join(chunk)
