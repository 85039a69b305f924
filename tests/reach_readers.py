"""Readers of `reach` prompts. They see a prompt's text, and nothing of the task files."""

import re
from collections import defaultdict
from functools import lru_cache

NAME = r"[A-Z][a-z]+ [A-Z][a-z]+"
ROLE = "tutor|doctor|lawyer"
TIES = [
    rf"(?P<of>{NAME})'s (?P<role>{ROLE}) is (?P<who>{NAME})\.",
    rf"(?P<who>{NAME}) is (?P<of>{NAME})'s (?P<role>{ROLE})\.",
    rf"The (?P<role>{ROLE}) of (?P<of>{NAME}) is (?P<who>{NAME})\.",
    rf"(?P<of>{NAME}) has (?P<who>{NAME}) as (?P<role>{ROLE})\.",
    rf"(?P<who>{NAME}) is (?P<role>{ROLE}) to (?P<of>{NAME})\.",
]
TALKS = [
    rf"In class (?P<group>\d+), (?P<who>{NAME}) spoke on (?P<topic>.+)\.",
    rf"(?P<who>{NAME}) told class (?P<group>\d+) about (?P<topic>.+)\.",
    rf"Class (?P<group>\d+) heard about (?P<topic>.+) from (?P<who>{NAME})\.",
    rf"A talk on (?P<topic>.+) was given to class (?P<group>\d+) by (?P<who>{NAME})\.",
    rf"(?P<who>{NAME}) discussed (?P<topic>.+) in class (?P<group>\d+)\.",
]


def first_match(patterns, line):
    return next(filter(None, (re.fullmatch(pattern, line) for pattern in patterns)), None)


class Town:
    """All that a context says. A line that it cannot read, or that contradicts one, is an error."""

    def __init__(self, context):
        self.lines = context.strip().split("\n")
        self.prices, self.ties, self.talks = {}, {}, {}
        self.moves = defaultdict(dict)  # each object's rooms, by the number of the line
        self.kinds = [self._read(*each) for each in enumerate(self.lines)]

    def _read(self, number, line):
        if tie := first_match(TIES, line):
            self._note(self.ties, (tie["of"], tie["role"]), tie["who"])
            return "link"
        if talk := first_match(TALKS, line):
            self._note(self.talks, (talk["group"], talk["topic"]), talk["who"])
            return "infer"
        if room := re.search(r"[Rr]oom (\d+)", line):
            self.moves[re.search(r"[Tt]he (\w+ \w+)", line)[1]][number] = room[1]
            return "track"
        thing = re.search(r"(?:[Tt]he|One) (\w+ \w+ \w+)", line)[1]
        self._note(self.prices, thing, re.search(r"\d+", line)[0])
        return "find"

    @staticmethod
    def _note(facts, key, value):
        assert key not in facts
        facts[key] = value

    def point(self, question):
        """The object that is asked about, and the number of the line that the question names."""
        things = re.findall(r"the (\w+ \w+) (?:in|was) ", question)
        if " now?" in question:
            return things[0], len(self.lines)
        named = re.search(r"room (\d+)", question)[1]
        [at] = [n for n, room in self.moves[things[-1]].items() if room == named]
        return things[0], at

    def room(self, question):
        thing, at = self.point(question)
        return [room for n, room in self.moves[thing].items() if n < at][-1]

    def path(self, question):
        people = [re.search(NAME, question.removeprefix("Who is"))[0]]
        for role in re.findall(ROLE, question):
            people.append(self.ties[people[-1], role])
        return people


@lru_cache(maxsize=4)
def town_of(context):
    return Town(context)


def read(prompt):
    """The town and the question."""
    context, _, question = prompt.partition("\n\n")[2].rpartition("\n\n")
    return town_of(context), question


def solve(prompt, knowledge):
    """`knowledge` gives the topic that a clue stands for."""
    town, question = read(prompt)
    if price := re.match(r"What is the price of the (.+)\?", question):
        return town.prices[price[1]]
    if talk := re.match(r"Whose subject in class (\d+) was (.+)\? Give", question):
        return town.talks[talk[1], knowledge.get(talk[2], talk[2])]
    return town.room(question) if question.startswith("Which room") else town.path(question)[-1]
