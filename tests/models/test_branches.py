"""Questions on one context are decoded together, and no reply depends on its company."""

import pytest

from longreach.models import branches
from longreach.models.decoder import BRANCHING
from tiny_model import MASK, TEXT, save_model, user

CONTEXT = TEXT[: TEXT.index(" What")]
QUESTIONS = [" " + " ".join(TEXT.split()[n % 7 : n % 7 + 1 + n % 5]) + "?" * n for n in range(26)]
GRANITE_4 = {"layer_types": ["attention"] * 2, "num_local_experts": 0, "mamba_n_heads": 4}
GRANITE_4 |= {"position_embedding_type": "rope", "shared_intermediate_size": 64}
KINDS = {
    "Granite": {"attention_multiplier": 0.2, "logits_scaling": 2.0},
    "GraniteMoeHybrid": GRANITE_4,
    "Llama": {},
    "Mistral": {"sliding_window": None},
    "Olmo2": {},
    "Phi3": {"pad_token_id": 0},
    "Qwen2": {},
    "Qwen3": {},
    "SmolLM3": {"pad_token_id": 0, "no_rope_layer_interval": 2},
}


def prompt_of(model, question, mask=None):
    prompt = model.encode(user(CONTEXT + question), mask=mask)
    return prompt._replace(shared=model.encode(user(CONTEXT)).ids.index(1))


def logits(model, questions, mask=None):
    """For each question, those of three steps."""
    import torch

    prompts, decoder = [prompt_of(model, q, mask) for q in questions], model._decoder
    assert all(map(decoder.branches, prompts))
    with torch.inference_mode():
        trunk = decoder.trunk(decoder.passes(prompts[0])[0])
        own, first = zip(*(trunk.branch(decoder.passes(p)[1]) for p in prompts), strict=True)
        steps = [
            trunk.step(own, tuple((len(p.ids) + n, 7 + n) for p in prompts))[: len(prompts)]
            for n in range(2)
        ]
    return torch.stack([torch.stack(first), *steps], 1)


def plain(model, question, mask=None):
    """The same from transformers' plainest attention, in one pass."""
    import torch
    import transformers

    load, prompt = (
        transformers.AutoModelForCausalLM.from_pretrained,
        prompt_of(model, question, mask),
    )
    ids = torch.tensor([[*prompt.ids, 7, 8]])
    seen = torch.tensor([[n not in prompt.hidden for n in range(ids.shape[1])]])
    with torch.inference_mode():
        return load(model.name, attn_implementation="eager")(ids, seen).logits[0, -3:]


def test_every_kind_that_branches_is_tested():
    assert {kind.lower() for kind in KINDS} == BRANCHING


@pytest.mark.parametrize("kind", KINDS)
def test_branches_give_the_logits_of_transformers(tmp_path, kind):
    model = save_model(tmp_path, kind, **KINDS[kind])
    for question, found in zip(QUESTIONS[:3], logits(model, QUESTIONS[:3]), strict=True):
        assert found.allclose(plain(model, question), atol=1e-3)


def test_so_do_a_long_question_in_parts_and_a_masked_context(tmp_path, monkeypatch):
    monkeypatch.setattr(branches, "_PASS", 4)
    monkeypatch.setattr(branches, "_SCORES", 1)
    model, mask = save_model(tmp_path), [MASK[0], MASK[0] + 20]
    assert logits(model, QUESTIONS[9:10])[0].allclose(plain(model, QUESTIONS[9]), atol=1e-3)
    masked = logits(model, QUESTIONS[:1], mask)[0]
    assert masked.allclose(plain(model, QUESTIONS[0], mask), atol=1e-3)
    assert not masked.allclose(plain(model, QUESTIONS[0]), atol=1e-3)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_prompt_has_the_same_bits_alone_and_in_any_row(tmp_path, dtype):
    model, questions = save_model(tmp_path, dtype=dtype), QUESTIONS[: branches.ROWS]
    together = logits(model, questions)
    assert together.flip(0).equal(logits(model, questions[::-1]))
    for question, found in zip(questions, together, strict=True):
        model._decoder._kept.clear()
        assert found.equal(logits(model, [question])[0])


@pytest.mark.parametrize("temperature", [0, 1])
def test_more_questions_than_rows_get_the_replies_that_they_get_alone(tmp_path, temperature):
    model = save_model(tmp_path)
    asked = [
        {"messages": user(context + question), "shared": user(context), "max_tokens": 1 + n % 6}
        | {"seed": n, "temperature": temperature}
        for context in (CONTEXT, TEXT)
        for n, question in enumerate(QUESTIONS)
    ]
    drafts = [model.begin(**each) for each in asked]
    for draft in drafts:
        draft.written.result()
    assert [draft.cached > 0 for draft in drafts] == [False, *[True] * 25] * 2
    together = [model.finish(draft, [])[:4] for draft in drafts]
    assert together == [model.generate(**each)[:4] for each in asked]
    assert len(set(together)) > 20


def test_a_fault_ends_the_replies_in_hand_and_no_later_one(tmp_path, monkeypatch):
    model, asked = save_model(tmp_path), {"shared": user(CONTEXT), "max_tokens": 3}
    with monkeypatch.context() as patch:
        patch.setattr(branches.Trunk, "step", lambda *_: 1 / 0)
        drafts = [model.begin(user(CONTEXT + question), **asked) for question in QUESTIONS]
        assert {type(draft.written.exception(30)) for draft in drafts} == {ZeroDivisionError}
    assert model.generate(user(TEXT), **asked).completion_tokens == 3


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("Mistral", {"sliding_window": 8}),
        ("Mixtral", {}),
        ("GraniteMoeHybrid", GRANITE_4 | {"num_local_experts": 2}),
        ("GraniteMoeHybrid", GRANITE_4 | {"layer_types": ["mamba", "attention"]}),
        ("Llama", {"rope_parameters": {"rope_type": "dynamic", "rope_theta": 1e4, "factor": 2.0}}),
    ],
    ids=["sliding", "unlisted", "experts", "recurrent", "dynamic"],
)
def test_a_model_whose_rows_could_meet_takes_one_prompt_at_a_time(tmp_path, kind, options):
    model = save_model(tmp_path, kind, **options)
    assert model.at_once == 1
    assert not model._decoder.branches(prompt_of(model, QUESTIONS[0]))
