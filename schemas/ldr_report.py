"""The reports of representation models."""

from typing import Literal

from schemas.common import Reply
from schemas.figures import Interval
from schemas.origin import Origin
from schemas.report import Finding, RiskReport
from schemas.scoring import LabelCounts


class MapSummary(Reply):
    kind: Literal["nonmetric", "metric"]
    landmarks: int
    stress: float
    """Kruskal's stress-1 among training cases: 0 is a perfect map, and 0.2 a poor one."""
    distance_correlation: float


class UnusedRows(Reply):
    excluded: int
    no_label: int


class LdrRows(Reply):
    rows: int
    dropped: UnusedRows


class LdrMethod(Reply):
    name: Literal["auto", "mlp", "rbf", "linear"]
    dimensions: int
    seed: int
    backbone: Literal["mlp", "rbf", "linear"]
    """The learner whose representation is used."""
    settings: dict[str, dict[str, int | float]]
    """What validation chose for each learner."""
    uses_missingness: bool


class LdrValidation(Reply):
    folds: int
    rows: int
    group_column: str | None


class LabelSummary(Reply):
    column: str
    weight: float
    classes: list[str]
    rows: int
    commonest_class_share: float
    judged_by: Literal["accuracy", "auroc"]
    """`auroc` if a class is rare: it has under half the rows that equal classes would have."""
    auroc: Interval | None
    """The mean over the classes of each against the others, on held-out rows."""
    class_auroc: dict[str, Interval]
    """Of each class that has 10 rows."""
    accuracy: Interval
    """Of the predicted class, on held-out rows."""
    mean_probability: float
    """Of the predicted class. It is near `accuracy` where probabilities can be trusted."""
    unforeseeable_share: float
    """The share of held-out rows whose class was absent from their fold's training rows."""
    neighbour_accuracy: dict[str, Interval | None]
    """Of five nearest neighbours: in the `model`, the `raw` inputs, and each learner of a blend."""
    neighbour_balanced_accuracy: dict[str, Interval | None]
    """The same, with every class counting alike."""


class DistinguishingInput(Reply):
    column: str
    text: str
    """The group against all other patients: `median 38.9, against 37`."""
    strength: float
    """From 0 to 1: a difference of shares, or twice the AUROC less 1."""


class PatientGroup(Reply):
    group: int
    """As `embed` names it, from 1."""
    rows: int
    """The training rows that `embed` puts in it."""
    share: float
    stability: float
    """From 0 to 1: its mean overlap with its best match, in searches on 80% of the patients."""
    patients: int
    """Those who fell in it while held out, each counted once. `labels` and `inputs` are theirs."""
    labels: dict[str, LabelCounts | None]
    inputs: list[DistinguishingInput]


class PatientGroups(Reply):
    patients: int
    """How many were searched."""
    ungrouped_rows: int
    parted_by_one_input: list[str]
    """The inputs that make a gap nearly alone."""
    items: list[PatientGroup]
    """Empty where none was found."""


class LdrReport(Reply):
    kind: Literal["ldr"]
    origin: Origin
    findings: list[Finding]
    method: LdrMethod
    cohort: LdrRows
    validation: LdrValidation
    labels: list[LabelSummary]
    groups: PatientGroups | None
    """Null for a version of release 0.1.0, which looked for none."""
    map: MapSummary


class PairedFigure(Reply):
    representation: Interval
    raw: Interval
    difference: Interval
    """The representation's figure minus the raw inputs'."""


class RawComparison(Reply):
    """The same classifier on the representation and on the raw inputs, on the same rows."""

    rows: int
    error: PairedFigure
    auroc: PairedFigure | None
    """For two classes, or the mean over more if one is rare. It then decides the verdict."""
    verdict: Literal["better", "no_better", "worse"]
    statement: str


class ExtractorOverlap(Reply):
    found: bool
    share: Interval
    """The share of the compared rows that also trained the extractor."""
    statement: str


class TransferSummary(Reply):
    label: str
    classes: list[str]
    ranks: bool
    rows: int
    dropped: UnusedRows
    compared_on: Literal["holdout", "folds"]
    comparison: RawComparison
    extractor_overlap: ExtractorOverlap
    comparison_on_new_rows: RawComparison | None
    """Where there is overlap: on the rows that certainly did not train the extractor."""
    findings: list[Finding]


class TransferReport(Reply):
    """Of a transfer model that does not rank."""

    kind: Literal["transfer"]
    origin: Origin
    findings: list[Finding]
    transfer: TransferSummary
    map: MapSummary


class RankingTransferReport(RiskReport):
    kind: Literal["transfer"]  # type: ignore[assignment]
    transfer: TransferSummary
    map: MapSummary
