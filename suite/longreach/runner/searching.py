"""The adaptive search as a job follows it: round by round, from the outcomes so far."""

from collections.abc import Mapping

from longreach.analysis.adaptive import Search, ceilings
from longreach.core.case import Case
from longreach.core.lengths import format_length
from longreach.core.reply import Outcome
from longreach.core.sample import Position, Sample
from longreach.models.prices import Price
from longreach.runner.assignment import Assignment, is_final
from longreach.scoring.stored import Scores, samples_of

LONGEST_BLIND = 131_072  # tokens; where `measure` stops if it does not know the model's window
_MARGIN = 1.1  # on the likely cost of a round

Outcomes = Mapping[Position, Outcome]


class Rounds:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment, self._index = assignment, assignment.index
        self._untried: dict[str, Position] = {}
        self._ceiling: int | None = None  # tokens; the money does not reach so far
        self._scores = Scores()
        self._noted: set[int | None] = set()  # the windows under which the untried were looked over
        self.held_back: str | None = None  # why the search has not ended
        self._index.search(assignment.backend.known_window())  # it refuses one without a headline

    def begin(self, outcomes: Outcomes) -> None:
        """What failed in an earlier run counts as not tried."""
        obstacle = self._assignment.obstacle
        blocked = {entry.position for entry in self._assignment.entries if obstacle(entry)}
        self._untried = {
            self._index.cases[position].id: position
            for position in self._assignment.positions
            if not is_final(outcomes.get(position))
            and (self._index.lazy or position not in blocked)
        }

    def next(self, outcomes: Outcomes) -> tuple[list[Position], dict[Position, Outcome]]:
        """The positions to ask, none at the end, and new outcomes for some that are not asked."""
        cases, window = self._index.cases, self._assignment.backend.known_window()
        samples = self._samples(outcomes, window)
        wanted = self._wanted(search := self._index.search(self._ceiling or window), samples)
        longest = max((cases[position].length for position in wanted), default=0)
        if blind := self._index.lazy and not window and longest > LONGEST_BLIND:
            wanted = self._wanted(search := self._index.search(LONGEST_BLIND), samples)
        for position in wanted:
            del self._untried[cases[position].id]
        if wanted and window in self._noted:
            return wanted, {}
        if self._ceiling and not wanted:
            return [], {}
        self._noted.add(window)
        needless = set() if wanted else search.skipped(samples)
        if blind and not wanted:
            needless = needless - {case.id for case in cases if case.length > LONGEST_BLIND}
            self.held_back = (
                f"its window is unknown, so nothing over {format_length(LONGEST_BLIND)} was sent, "
                "and it may reach further. Give --window to go on."
            )
        pending, skipped, notes = Outcome("pending"), Outcome("skipped"), {}
        over = self._assignment.over_window() if window and self._index.lazy else None
        for id, position in self._untried.items():
            old, new = outcomes.get(position, pending), skipped if id in needless else pending
            new = over if over and cases[position].tokens >= (window or 0) else new
            failed = old.status in ("error", "out_of_tokens") and new is pending
            if (new.status, new.note) != (old.status, old.note) and not failed:
                notes[position] = new
        return wanted, notes

    @property
    def lowered(self) -> bool:
        return self._ceiling is not None

    def take_back(self, positions: list[Position]) -> None:
        """Count the round that `next` gave as untried again."""
        self._untried |= {self._index.cases[position].id: position for position in positions}

    def decline(self, positions: list[Position], outcomes: Outcomes) -> bool:
        """Take back a round that is too dear. Say whether to go on below its longest length."""
        cases = self._index.cases
        self.take_back(positions)
        asked = (cases[position].length for position, each in outcomes.items() if each.keys)
        longest = max((cases[position] for position in positions), key=lambda case: case.length)
        ceiling = ceilings(cases)[longest.length]
        if longest.length <= max(asked) or not longest.group or ceiling == self._ceiling:
            return False
        self._ceiling = ceiling
        return True

    def give_up(self, outcomes: Outcomes) -> dict[Position, Outcome]:
        """Skip all that is untried, so that the rounds so far give a result."""
        pending = Outcome("pending")
        left = (p for p in self._untried.values() if outcomes.get(p, pending).status == "pending")
        return dict.fromkeys(left, Outcome("skipped"))

    def _wanted(self, search: Search, samples: Mapping[str, Sample]) -> list[Position]:
        return [self._untried[id] for id in search.next_cases(samples) if id in self._untried]

    def _samples(self, outcomes: Outcomes, window: int | None) -> dict[str, Sample]:
        """Those that were tried, which are few of a large release."""
        cases = self._index.cases
        tried = {at: each for at, each in outcomes.items() if cases[at].id not in self._untried}
        scored = samples_of(
            self._index.manifest,
            cases,
            tried,
            window,
            self._scores,
            check_truncation=self._assignment.backend.reading.check_truncation,
        )
        return {cases[position].id: scored[position] for position in tried}


def round_cost(
    cases: list[Case], outcomes: Outcomes, positions: list[Position], price: Price
) -> float:
    """The likely dollars of a round, if its tokens are counted and cached as those so far were."""
    billed = [(cases[at].tokens, each) for at, each in outcomes.items() if each.input_tokens]
    read = sum(each.input_tokens or 0 for _, each in billed)
    scale = read / sum(tokens for tokens, _ in billed) if billed else 1
    cached = sum(each.cached_tokens or 0 for _, each in billed) / (read or 1)
    reply = sum(each.output_tokens or 0 for _, each in billed) // (len(billed) or 1)
    counts = (round(scale * cases[position].tokens) for position in positions)
    return _MARGIN * sum(price.cost(count, reply, round(cached * count)) for count in counts)
