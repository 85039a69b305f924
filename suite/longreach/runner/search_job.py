"""A job that sends the rounds of the adaptive search, within a cap on money or on samples."""

import asyncio
import logging
from collections.abc import Collection, Iterable

from longreach.core.lengths import format_length
from longreach.core.reply import Outcome
from longreach.core.sample import SCORED, Position, Status
from longreach.errors import InputError
from longreach.models.prices import format_dollars
from longreach.runner.assignment import Assignment
from longreach.runner.caller import Caller
from longreach.runner.index import IndexEntry
from longreach.runner.job import Job
from longreach.runner.searching import Rounds, round_cost

log = logging.getLogger("longreach")

_MOST_BYTES = 5  # in a token of prose; the cap holds a token for each byte of a request


def _took_time(outcome: Outcome) -> bool:
    """A reply without a score did too, but not a prompt that was refused as too long."""
    return outcome.status in SCORED or (bool(outcome.keys) and outcome.status != "overflow")


class SearchJob(Job):
    def __init__(
        self,
        assignment: Assignment,
        caller: Caller,
        *,
        adaptive: bool,
        thrifty: bool,
        most_samples: int | None,
        room: int,
        retry: Collection[Status],
    ) -> None:
        """Unless it is `adaptive`, it goes on to all other samples while the money lasts.

        A `thrifty` search begins no round that it cannot pay for, and so ends with a result.
        Nor does any begin a round that would take its samples past `most_samples`.
        """
        self.adaptive, self._rounds, self._thrifty = adaptive, Rounds(assignment), thrifty
        self._most_samples, self._enough = most_samples, False
        super().__init__(assignment, caller, room=room, retry=retry)

    async def _send(self, entries: list[IndexEntry]) -> None:
        await (self._search() if self.adaptive else self._search_then_work(entries))

    def _needs_link(self, entry: IndexEntry, outcome: Outcome) -> bool:
        return False

    async def _search(self) -> None:
        rounds = self._rounds
        rounds.begin(self.outcomes)
        account, ended = self.caller.account, False
        try:
            ended = await self._follow()
            if not (ended or self._enough):
                raise account.stop(
                    0,
                    f"its part of the {format_dollars(account.budget.cap)} cap does not pay for "
                    "the search's next round. Raise --max-cost to go on.",
                )
        finally:
            self.length = None
            if ended or self._enough or (self._thrifty and account.exhausted and self._read()):
                self._cut_short = not ended
                self._save()
                self._note({} if ended else rounds.give_up(self.outcomes))
        if rounds.held_back:
            self.halt.set(rounds.held_back)

    async def _follow(self) -> bool:
        """Send round after round. Say whether the search has ended, and not just the money."""
        rounds = self._rounds
        while True:
            positions, notes = await asyncio.to_thread(rounds.next, self.outcomes)
            self._note(notes)
            if not positions:
                return not rounds.lowered
            if self._passes_most_samples(positions):
                rounds.take_back(positions)
                self._enough = True
                return False
            if self._thrifty and self._read() and not await self._affords(positions):
                if rounds.decline(positions, self.outcomes):
                    continue
                return False
            length = max(self.index.cases[position].length for position in positions)
            if self.index.lazy and length != self.length:
                log.info(f"{self.assignment.name}: asking at {format_length(length)}.")
            self.length = length
            for some in self._in_turn(positions):
                await self._work(self._prepare(await self._entries(some)))

    def _passes_most_samples(self, positions: list[Position]) -> bool:
        if self._most_samples is None:
            return False
        answered = {at for at, outcome in self.outcomes.items() if _took_time(outcome)}
        if not answered and len(positions) > self._most_samples:
            raise InputError(
                f"the search begins with {len(positions):,} samples, so --max-samples must be "
                "at least that."
            )
        return len(answered.union(positions)) > self._most_samples

    async def _affords(self, positions: list[Position]) -> bool:
        cases, price = self.index.cases, self.backend.price
        if not price or not (cost := round_cost(cases, self.outcomes, positions, price)):
            return True
        longest = max(cases[position].tokens for position in positions)
        worst = price.ceiling(_MOST_BYTES * longest, self.backend.allowance())
        return await self.caller.account.affords(cost, worst)

    def _in_turn(self, positions: list[Position]) -> Iterable[list[Position]]:
        """Family by family where files are yet to be built, so that requests leave sooner."""
        if all(position in self.index.entries for position in positions):
            return [positions]
        families: dict[str, list[Position]] = {}
        for position in positions:
            task = self.index.manifest["tasks"][self.index.cases[position].task]
            families.setdefault(task["family"], []).append(position)
        return sorted(families.values(), key=len)

    async def _search_then_work(self, entries: list[IndexEntry]) -> None:
        try:
            await self._search()
            skipped = {p: o for p, o in self.outcomes.items() if o.status == "skipped"}
            await self.caller.account.step_aside()
            try:
                await self._work(self._prepare([e for e in entries if e.position in skipped]))
            finally:
                if self.caller.account.exhausted:
                    left = (p for p in skipped if self.outcomes[p].status == "pending")
                    self._note({position: skipped[position] for position in left})
        finally:
            self.adaptive = self.caller.account.exhausted
            self._save()
