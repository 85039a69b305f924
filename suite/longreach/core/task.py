"""A task as the loader leaves it: checked, typed, and with every default filled in.

Take an item, keep its evidence, surround it with filler up to a length, ask, score.
`docs/task-language.md` describes each key.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from longreach.core.manifest import Probe, Role, Scorer, Threshold
from longreach.core.record import Measure
from longreach.errors import InvalidFileError, Problem

Keys = tuple[str | int, ...]  # the path to a value in a YAML file


def dotted(keys: Keys) -> str:
    return "".join(f"[{k}]" if isinstance(k, int) else f".{k}" for k in keys).lstrip(".")


@dataclass(frozen=True)
class Template:
    """Jinja text, or a list or mapping of such texts, with the place where it was written."""

    source: Any
    keys: Keys
    file: str
    line: int | None

    def fault(self, cause: str) -> InvalidFileError:
        return InvalidFileError([Problem(self.file, self.line, f"'{dotted(self.keys)}' {cause}")])


@dataclass(frozen=True)
class SourceSpec:
    """Rows of data. Exactly one of `hub`, `url`, `file` and `rows` says where they are."""

    name: str
    licence: str
    declared: Template  # as it was written, which is what a manifest stores
    folder: Path | None  # where `file` is looked for; None for a source from a manifest
    hub: str | None = None
    revision: str | None = None
    config: str | None = None
    split: str = "train"
    url: str | None = None
    file: str | None = None
    rows: list[Any] | None = None
    header: list[str] | None = None
    unnest: list[str] | None = None
    fields: Template | None = None
    credit: str | None = None
    redistribute: bool = True
    documents: bool = False  # each text file is one row, with its path and layout
    keep_repeats: bool = False


@dataclass(frozen=True)
class CorpusFiller:
    """A source's documents, cut into units."""

    corpus: str
    text: Template
    unit: str | int  # sentence, line, paragraph, document, or the most tokens of a chunk
    order: Literal["sequential", "shuffled", "mixed"]
    run: int
    cycle: bool = False
    heading: Template | None = None
    where: Template | None = None  # which rows are used


@dataclass(frozen=True)
class PassageFiller:
    """The item's own passages, best first."""

    passages: Template
    unit: str | int | None = None
    order: Literal["sequential", "shuffled"] = "sequential"


@dataclass(frozen=True)
class TemplateFiller:
    """Generated records. Without an `order`, all items draw from one stock, each in its own."""

    template: Template
    order: Literal["sequential", "shuffled"] | None = None


@dataclass(frozen=True)
class BagFiller:
    """Shuffled words with given counts: `words` lead, and `template` gives the others."""

    template: Template
    words: Template
    times: Template | None = None
    others: Template | None = None
    zipf: float | None = None


@dataclass(frozen=True)
class RepeatFiller:
    """Texts repeated in turn."""

    repeat: list[str]


@dataclass(frozen=True)
class SetField:
    """A field of a set's lines, with its values from `words`, `numbers`, `source` or `among`."""

    name: str
    declared: Template
    words: list[str]  # lists of words between blanks; a value has one word of each
    numbers: list[int] | None = None  # the lowest and the highest
    source: str | None = None
    among: str | None = None  # a key, whose values in the same set it takes
    take: int = 1  # how many of a key's values one set has
    alike: str | None = None  # a column in which the rows of one set agree
    run: int | None = None  # with `alike`: how many of them agree, if not all
    slow: bool = False  # the key changes only when the others have run out


@dataclass(frozen=True)
class SetSpec:
    """A kind of set. It has a line for each combination of the values that it takes of its keys."""

    name: str
    declared: Template
    keys: list[SetField]
    values: list[SetField]
    wordings: list[Template]


@dataclass(frozen=True)
class SetFiller:
    """Sets of lines, mixed. The task's items are picked from the first set of the kind `asked`."""

    sets: list[SetSpec]
    asked: str
    pick: Template


FillerSpec = CorpusFiller | PassageFiller | TemplateFiller | BagFiller | RepeatFiller | SetFiller


@dataclass(frozen=True)
class Depths:
    """Where the evidence goes. `grid` holds depths from 0 to 1, or positions among the units."""

    kind: Literal["first", "last", "scattered", "spaced", "ranked", "at", "positions"]
    grid: tuple[float, ...] = ()
    spread: bool = False  # each item gets one of the grid's depths, instead of all


@dataclass(frozen=True)
class GroupSpec:
    """Several items share one context, and each is asked in a prompt of its own."""

    size: int
    room: int = 64  # tokens kept for all that follows the context
    apart: Template | None = None  # labels: items that share one never share a context


@dataclass(frozen=True)
class Example:
    """A reply, with the score from 0 to 100 that it must get."""

    reply: Template
    score: float
    strict: float | None = None


@dataclass(frozen=True)
class TaskSpec:
    name: str
    description: str
    declared: Mapping[str, Any]  # the resolved file, only for the manifest to store

    # Its place in the suite
    family: str
    role: Role
    baseline: str | None
    probe: Probe | None
    hops: int | None
    chance: float

    # Its items
    sources: Mapping[str, SourceSpec]  # those that it uses
    items: str | None  # the source whose rows are the items; None for generated items
    where: Template | None
    samples: int
    variants: Mapping[str, list[Any]]
    vars: Mapping[str, Template]
    group: GroupSpec | None

    # The context
    evidence: Template | None
    distractors: Template | None
    filler: FillerSpec | None
    exclude: Template | None
    fields: Mapping[str, Template]  # of each unit of filler
    mask: bool
    whole: bool  # no unit is cut to make a length exact
    pad: str | None
    keep_repeats: bool
    in_place: bool  # the evidence is a part of the filler's own text
    chat: bool  # units are turns
    separator: str
    wrap: Template | None
    depths: Depths
    distractor_depth: float | str
    leaks: str | None
    shortcut: str | None

    # The length
    measure: Measure
    lengths: list[int]
    units: str
    reserve: int | Template | None  # None: what the reply's budget needs
    max_tokens: int | Template

    # The prompt and its score
    question: Template | None
    prompt: list[tuple[str, Template]]  # each message's role and content
    tools: list[dict[str, Any]] | None  # in OpenAI's form; they are no templates
    answer_prefix: Template | None
    answers: Template
    tests: tuple[Template | None, Template | None] | None  # before and after the reply's code
    score: Scorer
    also: list[Scorer]
    required_prefix: Template | None
    gains: Template | None
    reference: Template | None
    examples: list[Example]
    format: int  # the earliest that can say all that it uses

    def unit_of(self, measure: Measure) -> str:
        """What a length counts under a measure: tokens, documents, pairs."""
        return self.units if measure == "units" else "tokens"


@dataclass(frozen=True)
class SuiteSpec:
    name: str
    version: str
    description: str
    citation: str | None
    threshold: Threshold
    headline: list[str]  # of the whole suite, of which `tasks` may be a part
    tasks: list[TaskSpec]


def variant_label(value: Any) -> str:
    """A variant's value as YAML spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)
