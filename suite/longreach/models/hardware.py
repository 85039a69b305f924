"""Chooses the device and the precision of a `local/` model, and speeds up decoding on a CPU."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from longreach.errors import InputError, suggest

_DTYPES = ("float32", "bfloat16", "float16")
_FOLDED = "longreach_folded_sdpa"
_FEW = 256  # tokens, as of a question; the mask of a longer pass is too large to repeat
_attend: ContextVar[Callable[..., Any] | None] = ContextVar("attend", default=None)


def hardware(device: str | None, dtype: str | None) -> tuple[str, str]:
    """The device and the type of number. What is not given is the fastest on this machine."""
    import torch

    if dtype is not None and dtype not in _DTYPES:
        raise InputError(f"dtype cannot be '{dtype}'. {suggest(dtype, _DTYPES)}")
    if device is None:
        apple = torch.backends.mps.is_available()
        device = "cuda" if torch.cuda.is_available() else "mps" if apple else "cpu"
    try:
        kind = torch.zeros(1, device=device).device.type
        torch.zeros(1, device=device).item()  # "meta" makes tensors, but holds no numbers
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"device '{device}' cannot be used here: {cause}\nName one such as cpu, cuda:0 or mps."
        ) from None
    return device, dtype or _fastest(kind)


def _fastest(device: str) -> str:
    import torch

    if device == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    if device == "mps":
        return "bfloat16" if torch.backends.mps.is_macos_or_newer(14, 0) else "float32"
    # A CPU without instructions for bfloat16 emulates it, several times slower than float32.
    native = device == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return "bfloat16" if native else "float32"


def fold_attention(model: Any) -> bool:
    """On a CPU, let the heads that share keys and values attend as the rows of one query.

    PyTorch's kernel is several times slower for one row a head, which is how a reply is decoded,
    and under a mask transformers would copy the keys and values for each head. Says whether the
    model allows it.
    """
    import transformers
    from transformers.masking_utils import sdpa_mask

    usual = model.config._attn_implementation == "sdpa" and model.is_backend_compatible()
    if folds := bool(model.device.type == "cpu" and usual):
        transformers.AttentionInterface.register(_FOLDED, _folded)
        transformers.AttentionMaskInterface.register(_FOLDED, sdpa_mask)
        model.set_attn_implementation(_FOLDED)
    return folds


@contextmanager
def attending(attend: Callable[..., Any]) -> Iterator[None]:
    """Have a folded model's layers call `attend(query, key, value, scale)` for their attention."""
    before = _attend.set(attend)
    try:
        yield
    finally:
        _attend.reset(before)


def _folded(
    module: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any
) -> Any:
    import torch
    from transformers.integrations.sdpa_attention import sdpa_attention_forward

    if attend := _attend.get():
        return attend(query, key, value, options["scaling"]).transpose(1, 2).contiguous(), None
    (batch, heads, tokens, size), mask = query.shape, attention_mask
    few = tokens == 1 if mask is None else tokens <= _FEW and mask.shape[1] == 1
    if not few or any(options.get(name) is not None for name in ("position_bias", "softcap")):
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    if mask is not None:
        mask = mask[..., : key.shape[2]].repeat(1, 1, heads // key.shape[1], 1)
    rows = query.reshape(batch, key.shape[1], -1, size)
    attend = torch.nn.functional.scaled_dot_product_attention
    output = attend(rows, key, value, attn_mask=mask, scale=options.get("scaling"))
    return output.reshape(batch, heads, tokens, -1).transpose(1, 2).contiguous(), None


@contextmanager
def kernels_for(tokens: int) -> Iterator[None]:
    """oneDNN multiplies matrices fastest, but for one token PyTorch's own kernels are faster."""
    import torch

    backend: Any = torch.backends.mkldnn
    before, backend.enabled = backend.enabled, backend.enabled and tokens > 1
    try:
        yield
    finally:
        backend.enabled = before
