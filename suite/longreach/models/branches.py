"""Decodes many questions on one context in the same passes, which is most of a CPU's saving.

The context's keys and values, the trunk, are held once. Each prompt is a branch that holds only its
own. Rounding depends on the shapes that are multiplied, so no shape depends on the other branches:
a question is read in a pass of its own, and a step of decoding always has `ROWS` rows.
"""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from longreach.models.hardware import attending

ROWS = 20  # replies that are decoded at once
_PASS = 128  # tokens of a question that are read at once
_SCORES = 2**18  # attention scores at a time, so that they stay in the processor's cache

Tokens = tuple[tuple[int, int], ...]  # each token's position and id
Layers = list[tuple[Any, Any]]  # keys and values, by head and token
_Part = tuple[Any, Any, Any]  # of a softmax: its largest score, its sum, and its weighted values


class Trunk:
    """A context that the model has read. Float32 multiplies fastest here, whatever the model's."""

    def __init__(self, model: Any, tokens: Tokens) -> None:
        self._model = model
        self._layers: Layers = []

        def attend(layer: int, query: Any, key: Any, value: Any, scale: float) -> Any:
            import torch

            self._layers.append((key[0].float().contiguous(), value[0].float().contiguous()))
            usual = torch.nn.functional.scaled_dot_product_attention
            return usual(query, key, value, is_causal=True, scale=scale, enable_gqa=True)

        self._forward([tokens], attend)

    def branch(self, tokens: Tokens) -> tuple[Layers, Any]:
        """Read what follows the context. Returns the branch, and the next token's logits."""
        own = [(keys[:, :0], values[:, :0]) for keys, values in self._layers]

        def attend(layer: int, query: Any, key: Any, value: Any, scale: float) -> Any:
            import torch

            keys, values = own[layer] = _longer(own[layer], key[0], value[0])
            new, seen = key.shape[2], keys.shape[1]
            rows = (scale * query[0].float()).reshape(len(keys), -1, query.shape[-1])
            later = torch.full((new, seen), -torch.inf).triu(seen - new + 1)
            mask = later.repeat(rows.shape[1] // new, 1)
            parts = _part(rows, *self._layers[layer]), _part(rows, keys, values, mask)
            return _joined(*parts).reshape(query.shape).to(query.dtype)

        for at in range(0, len(tokens), _PASS):
            logits = self._forward([tokens[at : at + _PASS]], attend)
        return own, logits[0]

    def step(self, branches: Sequence[Layers], tokens: Tokens) -> Any:
        """Add one token to each of up to `ROWS` branches. Returns the logits after each."""
        spare = ROWS - len(branches)

        def attend(layer: int, query: Any, key: Any, value: Any, scale: float) -> Any:
            import torch

            heads, size = key.shape[1], query.shape[-1]
            rows = (scale * query.float()).reshape(ROWS, heads, -1, size)
            parts = []
            for own, row, *new in zip(branches, rows, key, value, strict=False):
                own[layer] = _longer(own[layer], *new)
                parts.append(_part(row, *own[layer]))
            top, total, sums = (
                torch.cat(p, 1) for p in zip(*parts, *parts[:1] * spare, strict=True)
            )
            shared = _part(rows.transpose(0, 1).reshape(heads, -1, size), *self._layers[layer])
            output = _joined(shared, (top, total, sums)).reshape(heads, ROWS, -1, size)
            return output.transpose(0, 1).reshape(query.shape).to(query.dtype)

        return self._forward([(token,) for token in tokens + tokens[:1] * spare], attend)

    def _forward(self, rows: Sequence[Tokens], attend: Callable[..., Any]) -> Any:
        import torch

        positions, ids = torch.tensor(rows).movedim(-1, 0).contiguous()
        layers = count()
        with attending(lambda *given: attend(next(layers), *given)):
            output = self._model(
                input_ids=ids,
                position_ids=positions,
                attention_mask=torch.ones_like(ids),  # or a gap in positions starts a sequence
                use_cache=False,
                logits_to_keep=1,
            )
        return output.logits[:, -1].float()


def _longer(layer: tuple[Any, Any], key: Any, value: Any) -> tuple[Any, Any]:
    import torch

    return torch.cat((layer[0], key.float()), 1), torch.cat((layer[1], value.float()), 1)


def _part(rows: Any, keys: Any, values: Any, mask: Any = None) -> _Part:
    """What some keys add to the attention of `rows`, before it is divided by its sum."""
    import torch

    heads = max(_SCORES // (rows.shape[1] * keys.shape[1]), 1)
    if heads < len(rows):
        slices = zip(*(each.split(heads) for each in (rows, keys, values)), strict=True)
        top, total, sums = zip(*(_part(r, k, v, mask) for r, k, v in slices), strict=True)
        return torch.cat(top), torch.cat(total), torch.cat(sums)
    scores = rows @ keys.mT
    if mask is not None:
        scores += mask
    largest = scores.amax(-1, keepdim=True)
    weights = scores.sub_(largest).exp_()
    return largest, weights.sum(-1, keepdim=True), weights @ values


def _joined(first: _Part, second: _Part) -> Any:
    top = first[0].maximum(second[0])
    a, b = (first[0] - top).exp(), (second[0] - top).exp()
    return (a * first[2] + b * second[2]) / (a * first[1] + b * second[1])
