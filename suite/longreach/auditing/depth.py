"""Measures where the evidence is, from the text."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from longreach.auditing.parts import Parts
from longreach.auditing.units import TAG, Units
from longreach.core.task import CorpusFiller, RepeatFiller

_SEAM_TOKENS = 2  # that a text can gain or lose where it is cut
_NEIGHBOURHOOD = 100_000  # characters in which to look for the next boundary


class Placement(NamedTuple):
    error: float  # the distance from the depth asked for, as a share of the filler
    fault: str | None


class DepthGauge:
    """For the records of one task."""

    def __init__(self, units: Units, count: Callable[[str], int]) -> None:
        # The records of a group follow each other, and have the same stretches of filler.
        self._count = lru_cache(maxsize=8 * units.group_size - 8)(count)
        self._boundary = units.boundary
        self._checkable = units.plain
        self._separator, filler = units.separator, units.filler
        # A placed span leaves its wrapper and separator behind, where they look like filler.
        wrapper = TAG.sub("0000", units.wrap)
        self._residue = count(wrapper + self._separator) + _SEAM_TOKENS
        self._largest: int | None = None  # no unit has more tokens
        if isinstance(filler, CorpusFiller) and isinstance(filler.unit, int):
            self._largest = filler.unit + self._residue
        elif isinstance(filler, RepeatFiller):
            self._largest = max(map(count, filler.repeat)) + self._residue

    def place(self, prompt: Parts) -> Placement | None:
        """None where the record has no depth, or its units cannot be told apart."""
        record = prompt.record
        if record.depth is None or not prompt.evidence:
            return None
        by_units = record.measure == "units"
        sizes = self._units(prompt) if by_units else self._tokens(prompt)
        if sizes is None:
            return None
        slack = 0.01 if by_units else self._residue * len(sizes)
        if (total := sum(sizes)) <= slack:
            return None
        error, wanted = 0.0, record.depth * total
        for number, span in enumerate(sorted(prompt.spans["evidence"])):
            cut = prompt.placed.index(span) + 1
            before = sum(sizes[:cut])
            off, found = abs(before - wanted), f"the evidence is at depth {before / total:.3f}"
            error, stated = max(error, off / total), record.measured_depth
            if not self._checkable:
                continue
            if off > slack:
                step = 1 if by_units else self._step(prompt, cut, later=wanted > before)
                if step is not None and off > step / 2 + slack:
                    nearer = f"a unit boundary is nearer to {record.depth:g}"
                    return Placement(error, f"{found}, and {nearer}")
            if not number and stated is not None and abs(stated * total - before) > 2 * slack:
                return Placement(error, f"{found}, and is recorded at {stated:.3f}")
        return Placement(error, None)

    def _tokens(self, prompt: Parts) -> list[int]:
        """Of each stretch of filler. The longest has what the others leave of the context."""
        texts = prompt.filler
        longest = max(range(len(texts)), key=lambda index: len(texts[index]))
        sizes = [0 if index == longest else self._count(text) for index, text in enumerate(texts)]
        placed = sum(map(self._count, prompt.evidence + prompt.distractors + prompt.rivals))
        sizes[longest] = max(prompt.record.context_tokens - placed - sum(sizes), 0)
        return sizes

    def _units(self, prompt: Parts) -> list[int] | None:
        """Of each stretch of filler, if the boundaries that can be seen are all that there are."""
        boundary = self._boundary or re.compile(re.escape(self._separator))
        sizes = [len(boundary.findall(text)) - 1 for text in prompt.filler]
        sizes[0] += 1
        sizes[-1] += 1
        return sizes if sum(sizes) + len(prompt.placed) == prompt.record.length else None

    def _step(self, prompt: Parts, cut: int, *, later: bool) -> int | None:
        """At least the tokens from the evidence to the next boundary on one side."""
        side = "".join(prompt.filler[cut:] if later else prompt.filler[:cut])
        # Padding has no boundary inside it, and moves with the evidence from one end to the other.
        first, last = prompt.filler[0], prompt.filler[-1]
        ends = first[: len(first) - len(first.lstrip())] + last[len(last.rstrip()) :]
        padding = self._count(ends) if side.strip() else 0
        if self._boundary is None:
            return None if self._largest is None else self._largest + padding
        near = side[:_NEIGHBOURHOOD] if later else side[-_NEIGHBOURHOOD:]
        places = [match.end() for match in self._boundary.finditer(near)]
        for place in places if later else reversed(places):
            unit = near[:place] if later else near[place:]
            if unit.strip() and (tokens := self._count(unit)) > self._residue * len(prompt.placed):
                return tokens + self._residue + padding
        return self._count(side) + padding
