"""The `random` of templates: every draw is a hash of what it is for.

Frozen releases depend on each byte of this stream and of the (model-written) word lists.
"""

import hashlib
import uuid
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

_MOST = 100_000
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


@cache
def _words(*lists: str) -> list[str]:
    folder = Path(__file__).with_name("wordlists")
    return [word for name in lists for word in (folder / f"{name}.txt").read_text("utf-8").split()]


@cache
def _vocabulary() -> list[str]:
    words = _words("nouns", "adjectives", "verbs")
    return sorted(words, key=lambda word: hashlib.sha256(word.encode()).digest())


def listed_names() -> list[str]:
    return _words("names")


def nth_word(number: int) -> str:
    """A different word for each number from 1: English while the lists last, then made up."""
    known = _vocabulary()
    if number <= len(known):
        return known[(number - 1) % len(known)]
    # 104,729 is prime, so this visits every three-syllable word once before it adds a fourth.
    rounds, code = divmod(number - len(known) - 1, len(_SYLLABLES) ** 3)
    code = code * 104_729 % len(_SYLLABLES) ** 3 + rounds * len(_SYLLABLES) ** 3
    word = ""
    while code or len(word) < 6:
        code, syllable = divmod(code, len(_SYLLABLES))
        word += _SYLLABLES[syllable]
    return word + "k"  # no listed word has this shape


def nth_code(number: int, size: int = 8) -> str:
    """A different lower-case hex name for each number from 0. It always holds a letter."""
    rest = 16 ** (_size(size) - 1)
    if not isinstance(number, int) or not 0 <= number < 6 * rest:
        raise ValueError(f"nth_code() of size {size} takes a whole number below {6 * rest:,}")
    # A Feistel network shuffles the numbers, so that a name says nothing of its number.
    head, tail = divmod(number, rest)
    half = 2 * (size - 1)
    left, right = divmod(tail, 1 << half)
    for turn in range(4):
        left, right = right, left ^ _hashed(turn, right) % (1 << half)
    tail = left << half | right
    # The letter comes first, so that no name reads as a number, as 12e45678 would.
    return f"{(10 + (head + _hashed(tail)) % 6) * rest + tail:x}"


def _hashed(*numbers: int) -> int:
    return int.from_bytes(hashlib.sha256(repr(numbers).encode()).digest())


class Random:
    """A method that takes `count` then returns a list of that many different values."""

    def __init__(self, *purpose: str | int) -> None:
        self._purpose = purpose
        self._key = b""  # made at the first draw: most templates make none
        self._drawn = 0

    def __repr__(self) -> str:
        return "random"

    def _below(self, bound: int) -> int:
        if bound < 1:
            raise ValueError("there is nothing to draw from")
        if not self._drawn:
            self._key = "\0".join(map(str, self._purpose)).encode()
        self._drawn += 1
        stream = hashlib.shake_128(b"%s\0%d" % (self._key, self._drawn))
        return int.from_bytes(stream.digest(bound.bit_length() // 8 + 17)) % bound

    def _draw(self, one: Callable[[], Any], count: int | None) -> Any:
        if count is None:
            return one()
        if count > _MOST:
            raise ValueError(f"count is past the limit of {_MOST:,}")
        values: dict[Any, None] = {}
        misses = 0
        while len(values) < count:
            value = one()
            misses += value in values
            if misses > _MOST:
                raise ValueError(f"there are not {count} different values to draw")
            values[value] = None
        return list(values)

    def integer(self, low: int, high: int, count: int | None = None) -> Any:
        return self._draw(lambda: low + self._below(high - low + 1), count)

    def digits(self, size: int, count: int | None = None) -> Any:
        low = 10 ** (_size(size) - 1)
        return self._draw(lambda: str(low + self._below(9 * low)), count)

    def letters(self, size: int, count: int | None = None) -> Any:
        def one() -> str:
            code = self._below(26 ** _size(size))
            return "".join(chr(97 + code // 26**place % 26) for place in range(size))

        return self._draw(one, count)

    def hex(self, size: int, count: int | None = None) -> Any:
        return self._draw(lambda: f"{self._below(16 ** _size(size)):0{size}x}", count)

    def uuid(self, count: int | None = None) -> Any:
        return self._draw(lambda: str(uuid.UUID(int=self._below(1 << 128), version=4)), count)

    def name(self, count: int | None = None) -> Any:
        return self._draw(lambda: self.choice(_words("names")), count)

    def noun(self, count: int | None = None) -> Any:
        return self._draw(lambda: self.choice(_words("nouns")), count)

    def adjective(self, count: int | None = None) -> Any:
        return self._draw(lambda: self.choice(_words("adjectives")), count)

    def word(self, count: int | None = None) -> Any:
        return self._draw(lambda: self.choice(_vocabulary()), count)

    def key(self, count: int | None = None) -> Any:
        return self._draw(lambda: f"{self.adjective()}-{self.noun()}", count)

    def choice(self, values: Sequence[Any]) -> Any:
        return values[self._below(len(values))]

    def sample(self, values: Sequence[Any], count: int) -> list[Any]:
        pool = list(values)
        if not 0 <= count <= len(pool):
            raise ValueError(f"{count} cannot be drawn from {len(pool)} values")
        for place in range(count):
            other = place + self._below(len(pool) - place)
            pool[place], pool[other] = pool[other], pool[place]
        return pool[:count]

    def shuffle(self, values: Sequence[Any]) -> list[Any]:
        return self.sample(values, len(values))


def _size(size: int) -> int:
    if not 1 <= size <= 100:
        raise ValueError("the size must be from 1 to 100")
    return size


METHODS = frozenset(name for name in vars(Random) if not name.startswith("_"))
