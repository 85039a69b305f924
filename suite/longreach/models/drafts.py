"""The replies that a `local/` model is writing, and the one thread that writes them."""

from collections import deque
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from longreach.models.branches import ROWS, Layers
from longreach.models.decoder import Decoder, Encoded


@dataclass(eq=False)
class DraftReply:
    """One reply, token by token. `written` is set at its end; cancel that to give it up."""

    prompt: Encoded
    max_tokens: int
    stops: set[int]
    temperature: float
    random: Any  # a torch.Generator
    tokens: list[int] = field(default_factory=list)
    cached: int = 0  # tokens of the prompt that were not computed again
    written: Future[None] = field(default_factory=Future)

    @property
    def stopped(self) -> bool:
        return bool(self.tokens) and self.tokens[-1] in self.stops

    @property
    def last(self) -> tuple[int, int]:
        """The position and id of the latest token."""
        return len(self.prompt.ids) + len(self.tokens) - 1, self.tokens[-1]

    def add(self, logits: Any) -> None:
        if self.temperature > 0:
            odds = (logits / self.temperature).softmax(-1)
            self.tokens.append(int(odds.multinomial(1, generator=self.random)))
        else:
            self.tokens.append(int(logits.argmax()))

    def goes_on(self) -> bool:
        if self.stopped or len(self.tokens) >= self.max_tokens:
            with suppress(InvalidStateError):  # cancelled meanwhile
                self.written.set_result(None)
        return not self.written.done()


class Writer:
    """Writes drafts in their order: together while they share a trunk, and else one by one."""

    def __init__(self, decoder: Decoder) -> None:
        self._decoder, self._thread = decoder, ThreadPoolExecutor(1, "longreach-local")
        self._waiting: deque[DraftReply] = deque()
        self._begun: dict[DraftReply, Layers] = {}

    def write(self, draft: DraftReply) -> None:
        self._waiting.append(draft)
        self._thread.submit(self._work)

    def _work(self) -> None:
        import torch

        if not self._waiting:
            return
        try:
            with torch.inference_mode():
                together = self._decoder.branches(self._waiting[0].prompt)
                (self._together if together else self._alone)()
        except BaseException as error:
            for draft in self._begun:
                with suppress(InvalidStateError):
                    draft.written.set_exception(error)
        finally:
            self._begun = {}

    def _begin(self) -> DraftReply:
        draft = self._waiting.popleft()
        self._begun[draft], draft.cached = [], self._decoder.cached(draft.prompt)
        return draft

    def _alone(self) -> None:
        draft = self._begin()
        steps = self._decoder.logits(draft.prompt, draft.tokens)
        while draft.goes_on():
            draft.add(next(steps))

    def _together(self) -> None:
        """A reply that ends gives its row to the next question on the same context."""
        decoder = self._decoder
        start, _ = decoder.passes(self._waiting[0].prompt)
        while True:
            self._begun = {draft: own for draft, own in self._begun.items() if draft.goes_on()}
            waiting = self._waiting and len(self._begun) < ROWS
            if waiting and decoder.passes(self._waiting[0].prompt)[0] == start:
                if (draft := self._begin()).goes_on():
                    question = decoder.passes(draft.prompt)[1]
                    self._begun[draft], logits = decoder.trunk(start).branch(question)
                    draft.add(logits)
            elif self._begun:
                tokens = tuple(draft.last for draft in self._begun)
                rows = decoder.trunk(start).step(list(self._begun.values()), tokens)
                for draft, logits in zip(self._begun, rows, strict=False):
                    draft.add(logits)
            else:
                return
