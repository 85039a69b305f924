"""The metric `sole`. tests/tasks/test_reach.py tries it on real records."""

import pytest

from longreach.metrics.registry import scorer_faults
from longreach.metrics.sole import score

QUESTION = "Which room was the oven in just before it was moved to room 233?"
EVIDENCE = ["The oven went to room 417.", "It was not moved to 602.", "It went to room 233."]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Before it went to room 233, it was in room 417.", 1),
        ("Room 417, as the move to room 602 was called off.", 1),
        ("The move to 602 was called off, so it was in 417.", 1),
        ("417\n\nThe oven went to 417, and its move to 602 was", 1),
        ("602 -> 417", 1),
        ("Perhaps 555? Final answer: 417", 1),
        ("417 417 417", 1),
        ("4170", 0),
        ("233", 0),
        ("417 or 602", 0),
        ("It is 417, but maybe it is 602.", 0),
        ("602, 417", 0),
        ("- 417\n- 602", 0),
        ("It was in 417 and then in 555.", 0),
        ("It went to 417. The answer is 602.", 0),
        ("", 0),
        ("417\n602", 0),
        ("I cannot tell. 417 is for a different entry.", 0),
        ("The answer is unknown. I ruled out 417.", 0),
        ("417 is wrong; the records do not say.", 0),
        ("417. No, that is wrong.", 0),
        ("It is anything except 417.", 0),
        ("No doubt: 417", 1),
        ("417. No other entry fits.", 1),
        ("The move did not happen. The oven stayed in 417.", 1),
        ("The move did not happen. It stayed in room 417.", 1),
        ("The move did not happen. It was in 417.", 1),
        ("It was not moved from room 417.", 1),
        ("417. Or maybe 602.", 0),
        ("417 (or 555)", 0),
        ("417 (555)", 0),
        ("It was in 417 when the kiln left, or in 555.", 0),
        ("It went to 417, after which it went to 555.", 0),
        ("It was in 417 before it went to 555, where it stood at the time.", 0),
        ("It went to **417**, and later to **555**.", 0),
        ("The oven was in room 417. It had come there from room 555.", 1),
        ("The oven went to room 417, and then to 602. So it was in room 602.", 0),
        ("The oven went to room 417, and then to 602. It was in room 602 at the time.", 0),
        ("602\n\nThe oven was to go to 602, and before that it went to 417.", 0),
        ("417\n\nWait, let me check. Actually, it was in room 602.", 0),
        ("602\n\nWait, the move to 602 was called off.\n\n417", 1),
    ],
)
def test_a_reply_must_offer_the_answer_alone(reply, expected):
    assert score(reply, ["417"], question=QUESTION, evidence=EVIDENCE) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "{old}. Wait, that is a different one. It is {new}.",
        "{old}. Sorry, I meant {new}.",
        "{old} is incorrect. It is {new}.",
        "Answer: {old}\nCorrection: {new}",
        "I first thought {old}, but that is wrong. It is {new}.",
        "{new} (not to be confused with {old})",
        "{old}? No. {new}.",
        "{old}. Oops, make that {new}.",
        "{old} - or, actually, {new}",
        "{old}. Scratch that: it's {new}.",
        "{old}. I misread. Just before it was moved to room 233, the oven was in room {new}.",
        "The answer is {old}. Wait, that was the kiln. The oven stood in {new}, then in 233.",
        "{new}\n\nIf the answer is {old}, the records would say so, and they do not.",
        "{new}. The record that gives {old} is a different one.",
        "{new}. Before that it was in room {old}.",
        "{new}. Wait, let me check. The kiln went to {old}. Yes, {new}.",
        "It did not go to {old} but stayed in {new}.",
        "It was in room {new} at that time, having come from room {old}.",
        "It was in room {new} (it moved on to room {old} soon afterwards).",
        "It went to {new}, and stayed there while the kiln went to 871 and {old}.",
        "**{new}** - it stood there until its move to room {old}.",
        "It went to {old} before it went to {new}, so it was in {new}.",
        "It looks like {old}, but that came later. The oven was still in room **{new}**.",
        "It was in {old}. Actually, the move to {old} came later. It was in **{new}**.",
    ],
)
@pytest.mark.parametrize("other", [555, 602])
def test_a_reply_is_judged_by_where_it_ends_up(reply, other):
    replies = reply.format(old=other, new=417), reply.format(old=417, new=other)
    assert [score(r, ["417"], question=QUESTION, evidence=EVIDENCE) for r in replies] == [1, 0]


WORKING = [
    "Let me trace the oven:\n\n1. Room 555\n2. Room 417\n3. Room 602 (called off)\n4. Room 871",
    "- 555\n- 417\n- 602\n- 871",
    "It went to 555, then to 417. A move to 602 or 871 did not happen. Later it went to 871.",
]


@pytest.mark.parametrize("working", WORKING)
@pytest.mark.parametrize(
    "reply",
    [
        "{working}\n\n{room}",
        "{working}\n\n**{room}**",
        "{working}\n\nSo it was in room {room}.",
        "{working}\n\nThe room's number is **{room}**.",
        "{working}\n\nJust before it went to room 233, the oven was in room {room}.",
        "{working}\n\nAnswer: {room}",
        "{working}\n\nThe oven was in **room {room}** then. It next went to room 940.",
        "{room}\n\nHere is why.\n{working}",
        "The answer is {room}.\n\n{working}",
    ],
)
def test_a_reply_that_shows_its_working_is_judged_by_its_result(reply, working):
    replies = [reply.format(working=working, room=room) for room in (417, 555, 602, 871)]
    scores = [score(each, ["417"], question=QUESTION, evidence=EVIDENCE) for each in replies]
    assert scores == [1, 0, 0, 0]


@pytest.mark.parametrize("working", WORKING)
def test_working_without_a_result_scores_nothing(working):
    assert score(working, ["417"], question=QUESTION, evidence=EVIDENCE) == 0


@pytest.mark.parametrize("form", [r"\d+", "(", 3])
def test_a_form_is_a_pattern_with_a_group(form):
    [fault] = scorer_faults({"metric": "sole", "part": "whole", "options": {"form": form}})
    assert "a regular expression with a group" in fault
