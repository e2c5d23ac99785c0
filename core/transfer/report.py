"""The classifier on the representation, beside the same classifier on the raw inputs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import bdtrc

from core.arrays import Flags, Floats, Ints, Json
from core.evidence.attrition import compare_dropped
from core.evidence.intervals import Figure, Sampling, interval
from core.ldr.figures import class_aurocs, has_rare_class, mean_of
from core.ldr.labels import Labels
from core.ldr.report import finding, map_section, row_findings
from core.risk.report.cohort import predicted_risk
from core.risk.report.findings import findings
from core.tables.sketch import row_hashes
from core.transfer.cohort import TransferCohort
from core.transfer.model import TransferModel

FALSE_ALARM = 0.002  # the chance of reporting shared rows where there are none
FEWEST_NEW_ROWS = 10
WORDS = {
    "better": "does better than",
    "no_better": "is not shown to do better than",
    "worse": "does worse than",
}


@dataclass(frozen=True)
class HeldOut:
    """Both classifiers' probabilities on rows that trained neither."""

    labels: Labels
    representation: Floats
    raw: Floats

    def take(self, rows: Ints) -> "HeldOut":
        return HeldOut(self.labels.take(rows), self.representation[rows], self.raw[rows])


def transfer_report(
    given: Json, model: TransferModel, cohort: TransferCohort, held_out: HeldOut
) -> Json:
    """`given` is the report of the risk model within, if there is one."""
    values, sketch = cohort.coded.values[cohort.tested], model.training_rows
    passes = sketch.passes(values)
    overlap = extractor_overlap(values, passes, sketch.chance)
    new_rows = np.flatnonzero(~passes)
    can_retest = overlap["found"] and len(new_rows) >= FEWEST_NEW_ROWS
    comparison = compare(held_out)
    section: Json = {
        "label": model.label.column,
        "classes": list(model.label.classes),
        "ranks": model.ranks,
        "rows": len(cohort.train),
        "dropped": cohort.rows.dropped,
        "compared_on": "holdout" if len(cohort.holdout) else "folds",
        "comparison": comparison,
        "extractor_overlap": overlap,
        "comparison_on_new_rows": compare(held_out.take(new_rows)) if can_retest else None,
    }
    section["findings"] = list(_findings(section, model, cohort))
    if model.ranks:
        given = _with_dropped_rows(given, model, cohort)
    else:
        section["findings"] += row_findings(cohort.rows, model.inputs, cohort.coded.values)
    return given | {
        "kind": "transfer",
        "transfer": section,
        "map": map_section(model.atlas),
        "findings": [*section["findings"], *given.get("findings", ())],
    }


def _with_dropped_rows(report: Json, model: TransferModel, cohort: TransferCohort) -> Json:
    """Add the dropped rows to the risk model's report, since that model never saw them."""
    rows, values = cohort.rows, cohort.coded.values
    risk = partial(predicted_risk, model.risk)
    dropped = {"excluded": rows.dropped["excluded"], "no_outcome": rows.dropped["no_label"]}
    section = report["cohort"] | {
        "dropped": report["cohort"]["dropped"] | dropped,
        "without_outcome": compare_dropped(model.inputs, values, rows.unlabelled, risk),
    }
    report = report | {"cohort": section}
    return report | {"findings": findings(report)}


def _findings(section: Json, model: TransferModel, cohort: TransferCohort) -> Iterator[Json]:
    comparison, overlap = section["comparison"], section["extractor_overlap"]
    level = "caution" if comparison["verdict"] == "worse" else "info"
    yield finding("transfer", level, comparison["statement"])
    yield finding("overlap", "caution" if overlap["found"] else "info", overlap["statement"])
    if retest := section["comparison_on_new_rows"]:
        lead = f"{retest['rows']:,} of the rows certainly did not train the extractor."
        yield finding("transfer", "info", f"{lead} On those: {retest['statement']}")
    if len(cohort.holdout) and not overlap["found"]:
        trained, sketch = cohort.coded.values[cohort.train], model.training_rows
        if extractor_overlap(trained, sketch.passes(trained), sketch.chance)["found"]:
            text = (
                "Rows that trained the extractor also calibrated this model. Its probabilities,"
                " and every figure but the comparison on `holdout`, may be too confident."
            )
            yield finding("calibration", "caution", text)
    if len(model.label.classes) == 2 and not model.ranks:
        text = "The job did not name the event in `positive`, so this model does not rank."
        yield finding("transfer", "info", text)


def extractor_overlap(values: Floats, passes: Flags, chance: float) -> Json:
    """The share of distinct rows that trained the extractor, from how many pass its sketch."""
    distinct = passes[np.unique(row_hashes(values), return_index=True)[1]]
    by_chance = bdtrc(int(distinct.sum()) - 1, len(distinct), chance)
    passing = Sampling().proportion(distinct)
    ends = np.array([passing["estimate"], passing["low"], passing["high"]])
    share = interval(*np.clip((ends - chance) / (1 - chance), 0, 1))
    # With too few rows for the test to be significant, still warn if all of them pass.
    found = bool(by_chance < FALSE_ALARM or distinct.all())
    statement = (
        f"About {share['estimate']:.0%} of the held-out rows also trained the extractor, or have"
        " the same inputs as rows that did. If the new label is related to the extractor's, every"
        " figure and probability here flatters the representation. For a fair test, use rows that"
        " the base model never saw."
        if found
        else "There is no sign that the held-out rows trained the extractor, though up to"
        f" {share['high']:.0%} of them could have. Other rows of the same patients would not be"
        " recognised."
    )
    return {"found": found, "share": share, "statement": statement}


def compare(held_out: HeldOut) -> Json:
    """Each difference is the representation's figure less the raw inputs'."""
    truth, sampling = held_out.labels.codes[:, 0], Sampling(held_out.labels.groups)
    sides = {"representation": held_out.representation, "raw": held_out.raw}
    wrong = {name: shares.argmax(axis=1) != truth for name, shares in sides.items()}
    error = {name: sampling.proportion(flags) for name, flags in wrong.items()}
    error["difference"] = sampling.around(
        Figure.mean(wrong["representation"].astype(np.float64) - wrong["raw"])
    )
    found: Json = {"rows": len(truth), "error": error, "auroc": None}
    figures: Json
    name, figures, sign = "error rate", error, -1

    by_pairs = held_out.labels.sizes == (2,) or has_rare_class(held_out.labels.counts(0))
    pooled = np.zeros(len(truth), dtype=np.int64)
    if by_pairs and class_aurocs(truth, held_out.raw, pooled):
        areas = {side: mean_of(class_aurocs(truth, own, pooled)) for side, own in sides.items()}
        found["auroc"] = {side: sampling.around(area, "logit") for side, area in areas.items()}
        found["auroc"]["difference"] = sampling.around(areas["representation"] - areas["raw"])
        # Two classifiers of a rare class can share an error rate and rank quite differently.
        name, figures, sign = "AUROC", found["auroc"], 1

    least, most = sorted(sign * figures["difference"][end] for end in ("low", "high"))
    verdict = "better" if least > 0 else "worse" if most < 0 else "no_better"
    statement = (
        f"The classifier on the representation {WORDS[verdict]} the same one on the raw inputs"
        f" (folds pooled, {name} {figures['representation']['estimate']:.3f} against"
        f" {figures['raw']['estimate']:.3f})."
    )
    return found | {"verdict": verdict, "statement": statement}
