"""Decides which rejected prompts were too long, by what the same model did at other lengths."""

from collections import defaultdict
from collections.abc import Mapping

from longreach.core.case import Case
from longreach.core.reply import Outcome
from longreach.core.sample import Position


def _longest(cases: list[Case], read: set[Position]) -> defaultdict[str, int]:
    """By task, the tokens of the longest prompt that the model read whole."""
    longest = defaultdict[str, int](int)
    for case in map(cases.__getitem__, read):
        longest[case.task] = max(longest[case.task], case.tokens)
    return longest


def likely_overflows(
    cases: list[Case], read: set[Position], unexplained: set[Position]
) -> list[Position]:
    """The rejected prompts at lengths of which none was read, though shorter ones were."""
    longest = _longest(cases, read)
    passed = {(cases[p].task, cases[p].length) for p in read}
    most = max(longest.values(), default=0)
    return [
        position
        for position in sorted(unexplained)
        if 0 < longest[(case := cases[position]).task] < case.tokens
        and (case.task, case.length) not in passed
        and most < 1.25 * case.tokens  # tasks differ in how the model's tokenizer counts them
    ]


def false_overflows(
    cases: list[Case], read: set[Position], outcomes: Mapping[Position, Outcome]
) -> list[Position]:
    """The prompts that a server called too long, though it read much longer ones of their task."""
    longest = _longest(cases, read)
    return [
        position
        for position, outcome in outcomes.items()
        if outcome.status == "overflow"
        and not outcome.prompt_tokens
        and longest[cases[position].task] > 1.5 * cases[position].tokens
    ]
