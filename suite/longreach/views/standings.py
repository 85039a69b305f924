"""Results in rank order: the table that the pages and the leaderboard's files all show."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from longreach.analysis.grid import Grid
from longreach.analysis.result import NO_SCORE, CurvePoint, Result, Score, own_mean
from longreach.core.lengths import format_length
from longreach.core.manifest import Manifest
from longreach.core.sample import MISSING, Run
from longreach.views.results import Lineup, tables_of
from longreach.views.wording import (
    dollars,
    effective_cell,
    effective_span,
    entrant,
    is_judged,
    length_range,
    marks,
    merged_notes,
    number,
    rank_range,
    score_text,
    shared_means,
    span,
    tokenizer_note,
)

_MANY_LENGTHS = 10
STRICT_GAP = 5  # points between the published and the strict score that earn a note


@dataclass(frozen=True)
class Standing:
    """One model's result on a board, with its rank."""

    run: Run
    result: Result
    grid: Grid
    rank: int | None = None
    rank_best: int | None = None
    rank_worst: int | None = None
    behind: str | None = None  # the nearest of its own rank that clearly beats it
    among_tokenizers: bool = False  # its board has releases that another tokenizer counted

    @property
    def name(self) -> str:
        return entrant(self.result)

    @property
    def ranks(self) -> str:
        """The range of its ranks, as people read it."""
        return rank_range(self.rank_best, self.rank_worst)

    @property
    def mean(self) -> Score:
        return own_mean(self.result)

    @property
    def marks(self) -> list[str]:
        return [self.result["tokenizer"]] * self.among_tokenizers + marks(self.result)

    @property
    def notes(self) -> list[str]:
        """The result's notes, with any on its rank and on its strict score."""
        notes = list(self.result["notes"])
        if self.behind:
            notes.append(f"Clearly behind {self.behind}.")
        pairs = ((shown_score(point), point["strict"]["score"]) for point in self.result["lengths"])
        if all((score or 0) - (strict or 0) <= STRICT_GAP for score, strict in pairs):
            return notes
        return [
            *notes,
            f"Over {STRICT_GAP} points lower at some length under the strict metric, which gives "
            "nothing for an echo or a list of guesses.",
        ]


class BoardValue(NamedTuple):
    text: str
    order: float | None  # what its column sorts by
    interval: str = ""
    point: CurvePoint | None = None

    @property
    def passes(self) -> bool:
        return self.point is not None and self.point["verdict"] == "pass"


@dataclass(frozen=True)
class Board:
    """The results of one design of release at its lengths of one kind."""

    rows: list[Standing]

    @property
    def manifest(self) -> Manifest:
        return self.rows[0].run.manifest

    @property
    def lengths(self) -> list[int]:
        return [point["length"] for point in self.rows[0].result["lengths"]]

    @cached_property
    def shown(self) -> list[int]:
        """The lengths that get a column. Of many, those end one past the last that was asked."""
        if len(self.lengths) <= _MANY_LENGTHS:
            return self.lengths
        points = (point for row in self.rows for point in row.result["lengths"])
        asked = [p["length"] for p in points if p["verdict"] not in ("over_window", "not_tried")]
        return self.lengths[: self.lengths.index(max(asked, default=self.lengths[0])) + 2]

    @property
    def title(self) -> str:
        return f"{self.manifest['name']} {self.manifest['version']}"

    @property
    def axis(self) -> str:
        result = self.rows[0].result
        kinds = {"prompt": "Prompt length", "context": "Context length", "natural": "Length limit"}
        return f"{kinds.get(result['measure'], 'Length')} in {result['unit']}"

    @property
    def header(self) -> list[str]:
        """The columns of `cells`."""
        means = ["Mean", self._shared[0]] if self._shared else ["Mean"]
        prices = ["Per 1M tokens"] * self._priced
        return ["Claimed", "Effective", *means, *map(format_length, self.shown), *prices, "Cost"]

    @cached_property
    def _shared(self) -> tuple[str, list[Score | None]] | None:
        return shared_means([row.result for row in self.rows])

    @cached_property
    def _priced(self) -> bool:
        return any(row.result["price"] for row in self.rows)

    @property
    def has_under_half(self) -> bool:
        points = (point for row in self.rows for point in row.result["lengths"])
        return any(point["under_half"] and shown_score(point) is not None for point in points)

    def cells(self, row: Standing) -> list[BoardValue]:
        result, mean = row.result, row.mean
        means = [BoardValue(number(mean["score"]), mean["score"], span(mean))]
        if self._shared:
            place = next(n for n, other in enumerate(self.rows) if other is row)
            shared, within = self._shared[1][place] or NO_SCORE, result["within"]
            end = f" to {format_length(within['long'])}" if within else ""
            means = [
                means[0]._replace(text=means[0].text + end),
                BoardValue(number(shared["score"]), shared["score"], span(shared)),
            ]
        return [
            BoardValue(_window(result["window"], result["unit"]), result["window"]),
            self._effective(result),
            *means,
            *(_score(point, result) for point in result["lengths"][: len(self.shown)]),
            *[BoardValue(dollars(result["price"]), result["price"])] * self._priced,
            BoardValue(dollars(result["cost"]), result["cost"]),
        ]

    def legend(self, passing: str) -> str:
        """How to read the table, in which a passing score is `passing`, such as "bold"."""
        if not self.lengths:
            return "These tasks are controls or remedies: they have no rank or effective length."
        result = self.rows[0].result
        base = next((row.result["base"] for row in self.rows if row.result["base"]), None)
        if result["rule"] == "fixed":
            mark = f"{result['threshold']:g}"
        else:
            share = f"{100 * base['share']:g}%" if base else "a share"
            mark = f"{share} of the model's own base score"
        ranges = {length_range(r.result["within"]) for r in self.rows if r.result["within"]}
        covers = ranges.pop() if len(ranges) == 1 else "the lengths up to the one beside it"
        whole = all(row.result["complete"] for row in self.rows)
        return (
            f"Scores from 0 to 100, by {self.axis[0].lower()}{self.axis[1:]}, with 95% intervals "
            f"in brackets. A {passing} score passes: it reaches {mark}. The effective length is "
            "the longest that passes; the claimed one is the model's window. "
            f"A mean covers {covers}. Two models are compared on the lengths that both could be "
            "asked. A rank such as 1–2 spans the places that those comparisons leave open."
            + " Per 1M tokens is the price of a million tokens of the release's prompts."
            * self._priced
            + " A question mark means missing samples." * (not whole)
        )

    def notes(self) -> list[tuple[str, str]]:
        """Each note once, with the models that it is about. Notes about all come first."""
        found = merged_notes([(row.name, row.notes) for row in self.rows])
        if self.rows[0].among_tokenizers:
            found.append(("", tokenizer_note(row.result for row in self.rows)))
        return sorted(found, key=lambda pair: bool(pair[0]))

    def _effective(self, result: Result) -> BoardValue:
        if not is_judged(result):
            return BoardValue("-", None)
        effective = result["effective"]
        text = effective_cell(result).replace(">=", "≥")
        if effective["bound"] == "undetermined" or effective["reason"]:
            word, _, certain = text.partition(" ")
            return BoardValue(word, effective["length"], certain)
        order = -1 if effective["length"] is None else effective["length"]
        return BoardValue(text, order, effective_span(effective, self.lengths).replace(">=", "≥"))


def boards_of(runs: Sequence[Run] | Lineup, results: Sequence[Result]) -> list[Board]:
    """One ranked board for each design of release and kind of length."""
    lineup = runs if isinstance(runs, Lineup) else Lineup(runs)
    return [
        Board(
            [
                Standing(
                    lineup.run_of(table[index]),
                    table[index],
                    lineup.grid_of(table[index]),
                    rank,
                    best,
                    worst,
                    None if behind is None else entrant(table[behind]),
                    len({result["release"] for result in table}) > 1,
                )
                for index, rank, best, worst, behind in lineup.ranked(table)
            ]
        )
        for table in tables_of(results)
    ]


def shown_score(point: CurvePoint) -> float | None:
    """A length's score, or None if some of its samples were over the window."""
    return None if point["verdict"] == "over_window" else point["score"]


def _score(point: CurvePoint, result: Result) -> BoardValue:
    score, text = shown_score(point), score_text(point, result)
    if score is None:
        return BoardValue(text, None, "", point)
    partly = "?" if any(status in point["counts"] for status in MISSING) else ""
    return BoardValue(text + partly, score, span(point), point)


def _window(tokens: int | None, unit: str) -> str:
    """A window as K or M if it is a power of two, else in full: 128,000 and not 125K."""
    if tokens is None:
        return "-"
    text = format_length(tokens) if tokens.bit_count() == 1 else f"{tokens:,}"
    return text if unit == "tokens" else f"{text} tokens"
