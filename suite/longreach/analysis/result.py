"""The results as JSON holds them. Scores run from 0 to 100; `low` to `high` is a 95% interval."""

from collections.abc import Iterable, Mapping
from typing import Literal, NotRequired, TypedDict

from longreach.core.manifest import Scorer
from longreach.core.record import Measure
from longreach.core.sample import Status

FORMAT = 1

Bound = Literal["exact", "at_least", "below", "undetermined"]
Limit = Literal["score", "window", "release"]
GateName = Literal["min_effective", "max_drop"]
Verdict = Literal["pass", "fail", "over_window", "undetermined", "not_tried"]


class Score(TypedDict):
    """A mean score with its interval. All three are null where no sample has a score."""

    score: float | None
    low: float | None
    high: float | None


NO_SCORE: Score = {"score": None, "low": None, "high": None}


class Interval(TypedDict):
    """A difference in points, or an exponent."""

    value: float
    low: float
    high: float


class Drop(Interval):
    """Points that are lost, with the shortest and the longest length that they were taken at."""

    short: int
    long: int


class LengthScore(Score):
    length: int
    counts: dict[Status, int]  # statuses that do not occur are left out
    strict: Score
    also: list[Score]  # in the order of the `also` of the task or result


class Usage(TypedDict):
    """What the scored samples of one length took. A figure is null if none of them reports it."""

    samples: int
    prompt_tokens: float | None  # the median, as the model's own tokenizer counts them
    token_ratio: float | None  # the model's count over the release's
    completion_tokens: float | None  # the median
    cached_share: float | None  # of the prompt tokens, 0 to 1
    seconds: float | None  # the median
    seconds_p95: float | None
    cost: float | None  # dollars in all; null if any sample's is unknown


class CurvePoint(LengthScore):
    mean: Score | None  # over the lengths up to this one, if it lies in `within`
    usage: Usage | None
    verdict: Verdict
    under_half: bool  # of the base score


class Effective(TypedDict):
    """The effective length with its interval. A null length or end means that none passes."""

    length: int | None
    bound: Bound
    limit: Limit | None  # what ended the passing lengths; null while that is undetermined
    low: int | None
    high: int | None
    dips: list[int]  # lengths that fail though a longer one passes
    reason: str | None  # why the rule does not apply


class BaseScore(Score):
    lengths: list[int]
    method: Literal["mean", "best"]
    share: float  # of the base that passes, 0 to 1
    weak: bool  # so low that a length can pass with many wrong answers


class Means(TypedDict):
    """Over all lengths. A sample over the window counts as 0."""

    plain: Score
    increasing: Score  # weights 1..n
    decreasing: Score  # weights n..1


class RangeMean(Score):
    """The plain mean of the lengths from `short` to `long`."""

    short: int
    long: int


class DepthScore(Score):
    depth: float  # a sample belongs to the nearest
    samples: int  # scored ones


class DepthCurve(TypedDict):
    depths: list[DepthScore]
    start: Score  # depths up to 0.1
    middle: Score  # the middle third
    end: Score  # depths from 0.9
    loss: Interval | None  # the ends less the middle
    tilt: Interval | None  # the start less the end
    over_closed_book: Interval | None  # the middle less the closed-book control


class LengthDepthCurve(DepthCurve):
    length: int


class Position(DepthCurve):
    """Over all lengths, and at each: `lengths` holds the rows of the heat map."""

    tasks: list[str]
    lengths: list[LengthDepthCurve]


class VariantScore(Score):
    variant: str


class Variants(TypedDict):
    micro: Score  # over all variants
    macro: Score  # the share of items solved under every variant
    scores: list[VariantScore]


class LengthGain(Interval):
    length: int


class Gain(Interval):
    """One score less another, on the same items: over all lengths, and at each."""

    lengths: list[LengthGain]


class RecitedScore(Score):
    length: int


class TaskResult(TypedDict):
    task: str
    control: bool  # true for a remedy too: not part of the curve
    role: Literal["headline", "control", "remedy"]
    scorer: Scorer
    also: list[Scorer]
    lengths: list[LengthScore]
    drop: Drop | None
    dilution: Interval | None
    position: Position | None
    variants: Variants | None
    baseline: str | None
    gain: Gain | None  # over the baseline
    when_recited: list[RecitedScore] | None  # the baseline's score where this probe succeeded


class Loss(Drop):
    found: bool  # the whole interval lies above 1 point


class Losses(TypedDict):
    """The points lost to each cause. One is null where the run cannot measure it."""

    position: Loss | None
    length: Loss | None
    semantic: Loss | None


class HopScore(Score):
    hops: int
    loss: Interval | None  # the previous entry's score less this one's


class Entrant(TypedDict):
    model: str
    strategy: str | None


class Result(Entrant):
    """One model under one strategy on one release's lengths of one kind."""

    release: str  # the digest
    release_name: str
    release_version: str
    design: str  # a hash that releases share if only their tokenizers differ
    tokenizer: str  # that counted the release's lengths
    suite: str
    measure: Measure
    unit: str
    complete: bool
    cut_short: NotRequired[bool]  # a cap ended its search, so it meets no gate
    adaptive: bool
    partial: bool
    missing_tasks: list[str]  # the suite's headline tasks that the release lacks
    window: int | None
    cost: float | None  # of the whole run, which may have several results
    price: float | None  # dollars for a million tokens of the release's prompts
    counts: dict[Status, int]  # over all of `tasks`
    rule: Literal["fixed", "relative"]
    base: BaseScore | None
    threshold: float | None
    effective: Effective
    # Null unless the run searched for the crossing, taking the score to fall with length. Then,
    # the lengths that it stepped over: means and intervals put them between their neighbours.
    assumed: list[int] | None
    also: list[Scorer]  # the further scorers that all headline tasks share
    lengths: list[CurvePoint]  # empty if the release holds controls only
    means: Means | None  # null until every length has been tried
    within: RangeMean | None  # over the lengths that the model could be asked
    drop: Drop | None
    dilution: Interval | None
    position: Position | None
    hops: list[HopScore]
    losses: Losses
    tasks: list[TaskResult]
    notes: list[str]  # sentences that belong beside the numbers wherever they are shown


class RangeGap(Drop):
    """One run's mean less another's, over the lengths that both could be asked."""

    distinct: bool  # the interval leaves out 0


class TaskGain(Gain):
    """As a comparison, for one task."""

    task: str
    within: RangeGap | None


class Flip(TypedDict):
    """A sample that two runs score differently."""

    id: str
    task: str
    length: int
    score: float
    against: float  # the second run's score
    reply: str | None
    against_reply: str | None


class Comparison(Gain):
    """The mean over lengths of `first` less that of `second`, on the samples that both have.

    A sample over the window counts as 0, as in `Means`. Views, ranks and gates use `within`.
    """

    first: Entrant
    second: Entrant
    release: str
    second_release: str
    measure: Measure
    unit: str
    distinct: bool  # the interval leaves out 0
    within: RangeGap | None
    tasks: list[TaskGain] | None  # against a baseline only, as are `flips`
    flips: list[Flip] | None


class ResultName(Entrant):
    """Names one result."""

    release: str
    measure: Measure
    unit: str


class Rank(ResultName):
    rank: int | None  # shared along a whole chain of results that cannot be told apart
    rank_best: int | None  # the range of ranks that the comparisons leave open to it
    rank_worst: int | None
    behind: Entrant | None  # the nearest of its own rank that clearly beats it


class TrendStep(ResultName):
    effective: Effective
    within: RangeMean | None
    change: Comparison | None  # less the step before


class Gate(Entrant):
    release: str
    gate: GateName
    passed: bool
    reason: str


class Failure(Entrant):
    """A sample that is not fully right, or that has no score for a reason other than waiting."""

    release: str
    id: str
    status: Status
    score: float | None
    question: str | None
    answers: list[str]
    reply: str | None
    note: str | None


class Report(TypedDict):
    format: int
    results: list[Result]
    comparisons: list[Comparison]
    failures: list[Failure]
    ranks: list[Rank]  # best first within each design and kind of length
    trend: list[TrendStep]
    gates: list[Gate]


def plain_mean(result: Result) -> Score:
    """The unweighted mean over lengths."""
    return result["means"]["plain"] if result["means"] else NO_SCORE


def own_mean(result: Result) -> Score:
    """The mean over the lengths that the model could be asked."""
    return result["within"] or NO_SCORE


def picked(found: Mapping[str, object], *keys: str, prefix: str = "") -> dict[str, object]:
    """Some fields of a result or of a part of one, with `prefix` before their names."""
    return {prefix + key: found[key] for key in keys}


def without_depths(result: Result) -> dict[str, object]:
    """A result less its scores by depth and those of its tasks, which are most of its size."""

    def brief(found: Mapping[str, object]) -> dict[str, object]:
        return {key: value for key, value in found.items() if key != "position"}

    return brief(result) | {"tasks": list(map(brief, result["tasks"]))}


def scored_lengths(points: Iterable[LengthScore]) -> list[int]:
    return [point["length"] for point in points if point["score"] is not None]
