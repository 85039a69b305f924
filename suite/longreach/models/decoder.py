"""Runs a transformers model over tokens, and keeps the key-value cache of shared contexts."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from longreach.models.branches import Tokens, Trunk
from longreach.models.hardware import fold_attention, kernels_for

_KEPT_TOKENS = 8192  # of all kept contexts together; the latest is kept whatever its length
_ATTENTION = {"full_attention", "sliding_attention", "chunked_attention"}
# Kinds of model whose tokens meet in plain attention alone. Each is tested against transformers.
BRANCHING = {
    *("granite", "granitemoehybrid", "llama", "mistral", "olmo2"),
    *("phi3", "qwen2", "qwen3", "smollm3"),
}


class Encoded(NamedTuple):
    ids: list[int]
    hidden: range  # the indices of the masked tokens
    shared: int = 0  # how many tokens at the start other prompts have too


class Decoder:
    """A prompt is read in two passes, its shared start and then the rest, cached or not.

    Rounding depends on how tokens are batched, so only the same passes give the same logits.
    """

    def __init__(self, model: Any) -> None:
        self.model, self._config = model, model.config.get_text_config()
        self._can_branch = fold_attention(model) and can_branch(model.config)
        self._accepted = inspect.signature(model.forward).parameters
        # Versions of transformers, and kinds of model, differ in what they call the cache.
        names = ("cache", "past_key_values", "cache_params")
        self._cache_name = next(name for name in names if name in self._accepted)
        self._kept: dict[Tokens, Any] = {}  # trunks, or else transformers' caches; the latest last

    def cached(self, prompt: Encoded) -> int:
        """How many tokens of the prompt need not be computed again."""
        start, _ = self.passes(prompt)
        return len(start) if start in self._kept else 0

    def branches(self, prompt: Encoded) -> bool:
        """Whether the prompt is a branch on a `trunk`. Any other goes through `logits`."""
        return self._can_branch and bool(self.passes(prompt)[0])

    def trunk(self, start: Tokens) -> Trunk:
        trunk: Trunk = self._keep(start, lambda: Trunk(self.model, start))
        return trunk

    def logits(self, prompt: Encoded, reply: list[int]) -> Iterator[Any]:
        """The next token's logits, again each time that the caller has added a token to `reply`."""
        start, tokens = self.passes(prompt)
        seen, cache = len(start), self._after(start) if start else None
        while True:
            seen += len(tokens)
            logits, cache = self._forward(tokens, seen, cache)
            yield logits
            tokens = ((len(prompt.ids) + len(reply) - 1, reply[-1]),)

    def can_skip(self, total: int) -> bool:
        """Whether masked tokens can be left out of a prompt and reply of `total` tokens.

        A sliding window or a recurrent layer counts tokens, whatever their position ids.
        """
        sliding = getattr(self._config, "sliding_window", None)
        whole = {"full_attention"} | (
            {"sliding_attention"} if total <= (sliding or total) else set()
        )
        positioned = "position_ids" in self._accepted and not getattr(self._config, "alibi", False)
        return positioned and whole.issuperset(self._layers())

    def _layers(self) -> Sequence[str]:
        if getattr(self.model, "_is_stateful", False):
            return ["recurrent"]
        return getattr(self._config, "layer_types", None) or ["sliding_attention"]

    def passes(self, prompt: Encoded) -> tuple[Tokens, Tokens]:
        """Masked tokens are left out, and the others keep their positions. With attention to them
        blocked they could change nothing, and this way they cost nothing."""
        shared = prompt.shared if self._can_split(prompt) else 0
        tokens = tuple(token for token in enumerate(prompt.ids) if token[0] not in prompt.hidden)
        split = sum(position < shared for position, _ in tokens)
        return tokens[:split], tokens[split:]

    def _can_split(self, prompt: Encoded) -> bool:
        """Recurrent layers may go on from a cache only a token at a time. LongRoPE turns all the
        tokens of a pass by other angles once the pass goes beyond the original window."""
        rope = rope_settings(self._config)
        if rope.get("rope_type", rope.get("type")) == "longrope":
            name = "original_max_position_embeddings"
            original = rope.get(name) or getattr(self._config, name, 0)
            last = prompt.hidden.start if prompt.shared - 1 in prompt.hidden else prompt.shared
            if last <= original < len(prompt.ids):
                return False
        return _ATTENTION.issuperset(self._layers())

    def _after(self, start: Tokens) -> Any:
        """A copy of the cache after these tokens. A sliding window's could not be rolled back."""
        return deepcopy(self._keep(start, lambda: self._forward(start, len(start), None)[1]))

    def _keep(self, start: Tokens, read: Callable[[], Any]) -> Any:
        kept = self._kept.pop(start, None)
        while self._kept and sum(map(len, (start, *self._kept))) > _KEPT_TOKENS:
            del self._kept[next(iter(self._kept))]
        self._kept[start] = read() if kept is None else kept
        return self._kept[start]

    def _forward(self, tokens: Tokens, seen: int, cache: Any) -> tuple[Any, Any]:
        """The logits after `tokens`, and the cache. `seen` counts them and those in the cache."""
        import torch

        positions, ids = torch.tensor(tokens, device=self.model.device).T.contiguous()[:, None]
        optional = {"logits_to_keep": 1, self._cache_name: cache}
        if "position_ids" in self._accepted:
            # Without a mask, transformers takes a gap in the positions for a second sequence.
            optional |= {"position_ids": positions, "attention_mask": ids.new_ones((1, seen))}
        given = {name: value for name, value in optional.items() if name in self._accepted}
        with kernels_for(len(tokens)):
            output = self.model(input_ids=ids, use_cache=True, **given)
        cache = next(output[n] for n in (self._cache_name, "past_key_values") if n in output)
        return output.logits[0, -1].float().cpu(), cache


def can_branch(config: Any) -> bool:
    """Whether every layer attends to all earlier tokens, and no row of a pass affects another.

    Rows affect each other where they choose experts, or where the longest sets RoPE's angles.
    """
    rope, layers = rope_settings(config), getattr(config, "layer_types", None) or ()
    return (
        config.model_type in BRANCHING
        and rope.get("rope_type", rope.get("type")) in (None, "default", "linear", "llama3", "yarn")
        and all(layer == "full_attention" for layer in layers)
        and not any(getattr(config, key, None) for key in ("sliding_window", "num_local_experts"))
    )


def rope_settings(config: Any) -> dict[str, Any]:
    """How a model's rotary positions are stretched, under either of transformers' names."""
    return getattr(config, "rope_parameters", None) or getattr(config, "rope_scaling", None) or {}
