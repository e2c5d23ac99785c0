"""The report of an `ldr` job."""

from collections.abc import Iterator, Sequence

import numpy as np

from core.arrays import Flags, Floats, Ints, Json
from core.cells.text import list_some
from core.evidence.attrition import compare_dropped, dropped_findings
from core.evidence.intervals import Interval, Sampling
from core.inputs.description import comparable
from core.inputs.kinds.base import Input
from core.ldr.cohort import LabelledRows, LdrCohort
from core.ldr.extraction import Extraction
from core.ldr.figures import balanced_accuracy, class_aurocs, has_rare_class, mean_of
from core.ldr.labels import UNLABELLED, Labels
from core.ldr.networks import class_spans
from core.ldr.spec import LdrSpec
from core.maps.atlas import Atlas
from core.privacy import FEWEST_ROWS
from core.tables.copies import copies_findings, count_copies

POOR_STRESS = 0.2
NAMED_CLASSES = 5
OPTIMISM_NOTE = (
    "Settings and calibration were chosen on the folds that these figures come from, which"
    " flatters them a little."
)


def ldr_report(spec: LdrSpec, cohort: LdrCohort, extraction: Extraction, atlas: Atlas) -> Json:
    labels = [_label_section(spec, cohort, extraction, k) for k in range(len(spec.labels))]
    return {
        "kind": "ldr",
        "method": {
            "name": spec.method,
            "dimensions": cohort.method.dimensions,
            "seed": spec.seed,
            "backbone": extraction.backbone,
            "settings": extraction.settings,
            "uses_missingness": extraction.uses_missingness,
        },
        "cohort": {"rows": len(cohort.coded), "dropped": cohort.rows.dropped},
        "validation": {
            "folds": len(extraction.validation.folds),
            "rows": len(extraction.validation.rows),
            "group_column": cohort.group_column,
        },
        "labels": labels,
        "map": map_section(atlas),
        "findings": [
            *row_findings(cohort.rows, cohort.inputs, cohort.coded.values),
            *(found for section in labels for found in _label_findings(section)),
            finding("validation", "info", OPTIMISM_NOTE),
            *_map_findings(atlas),
        ],
    }


def finding(topic: str, level: str, text: str) -> Json:
    return {"topic": topic, "level": level, "text": text}


def row_findings(rows: LabelledRows, inputs: Sequence[Input], values: Floats) -> list[Json]:
    comparison = compare_dropped(inputs, values, rows.unlabelled)
    found = [
        *dropped_findings(len(rows.unlabelled), len(values), "label", comparison),
        *copies_findings(count_copies(comparable(inputs, values), rows.table), len(values)),
    ]
    return [finding(*parts) for parts in found]


def map_section(atlas: Atlas) -> Json:
    return {
        "kind": "metric" if atlas.metric else "nonmetric",
        "landmarks": atlas.places.shape[1],
        "stress": atlas.stress,
        "distance_correlation": atlas.distance_correlation,
    }


def _label_section(spec: LdrSpec, cohort: LdrCohort, extraction: Extraction, label: int) -> Json:
    labels, validation = cohort.rows.labels, extraction.validation
    counts = labels.counts(label)
    probabilities = extraction.probabilities[:, class_spans(labels.sizes)[label]]
    tested = labels.codes[validation.rows, label] != UNLABELLED
    classes, rows = cohort.rows.label_sets[label].classes, validation.rows[tested]
    truth, sampling = labels.codes[rows, label], Sampling(labels.groups).take(rows)
    areas = class_aurocs(truth, probabilities[tested], validation.fold_of[tested])
    return {
        "column": spec.labels[label].column,
        "weight": spec.labels[label].weight,
        "classes": list(classes),
        "rows": int(counts.sum()),
        "commonest_class_share": float(counts.max() / counts.sum()),
        "judged_by": "auroc" if areas and has_rare_class(counts) else "accuracy",
        "auroc": sampling.around(mean_of(areas), "logit") if areas else None,
        "class_auroc": {
            classes[code]: sampling.around(area, "logit")
            for code, area in areas.items()
            if counts[code] >= FEWEST_ROWS
        },
        "accuracy": _accuracy(labels, label, validation.rows, probabilities.argmax(axis=1)),
        "mean_probability": float(probabilities[tested].max(axis=1).mean()),
        "unforeseeable_share": float(1 - len(validation.foreseeable[label]) / tested.sum()),
        "neighbour_accuracy": {
            space: _accuracy(labels, label, extraction.compared, votes[:, label])
            for space, votes in extraction.votes.items()
        },
        "neighbour_balanced_accuracy": {
            space: _accuracy(labels, label, extraction.compared, votes[:, label], balanced=True)
            for space, votes in extraction.votes.items()
        },
    }


def _accuracy(
    labels: Labels, label: int, rows: Ints, predicted: Ints, balanced: bool = False
) -> Interval | None:
    truth = labels.codes[rows, label]
    known: Flags = truth != UNLABELLED
    if not known.any():
        return None
    sampling = Sampling(labels.groups).take(rows[known])
    if balanced:
        return sampling.around(balanced_accuracy(truth[known], predicted[known]), "logit")
    return sampling.proportion(np.equal(predicted, truth)[known])


def _by_accuracy(name: str, section: Json) -> Iterator[Json]:
    accuracy, guess = section["accuracy"], section["commonest_class_share"]
    text = f"{name} is predicted rightly for {accuracy['estimate']:.0%} of held-out rows"
    if accuracy["low"] > guess:
        yield finding("accuracy", "info", f"{text}, against {guess:.0%} by guessing.")
    else:
        text += f", which is not shown to beat always naming its commonest class ({guess:.0%})."
        yield finding("accuracy", "caution", text)


def _by_auroc(name: str, section: Json) -> Iterator[Json]:
    area = section["auroc"]
    is_shown = area["low"] > 0.5
    text = (
        f"The probabilities of {name} {'tell' if is_shown else 'are not shown to tell'} its classes"
        f" apart (AUROC {area['estimate']:.3f}, {area['low']:.3f} to {area['high']:.3f}). Accuracy"
        " says little where a class is rare, so go by the probabilities, not the likeliest class."
    )
    yield finding("ranking", "info" if is_shown else "caution", text)
    missed = [repr(key[:40]) for key, own in section["class_auroc"].items() if own["low"] <= 0.5]
    if is_shown and missed:
        listed = list_some(missed, NAMED_CLASSES)
        text = f"These classes of {name} are not shown to be told from the others: {listed}."
        yield finding("ranking", "caution", text)


def _label_findings(section: Json) -> Iterator[Json]:
    name = repr(section["column"])
    yield from (_by_auroc if section["judged_by"] == "auroc" else _by_accuracy)(name, section)
    if section["unforeseeable_share"] >= 0.01:
        text = (
            f"{section['unforeseeable_share']:.0%} of the held-out rows had a class of {name} that"
            " their fold never trained on. They count against its accuracy."
        )
        yield finding("accuracy", "caution", text)


def _map_findings(atlas: Atlas) -> Iterator[Json]:
    text = (
        "The map shows training rows, whose classes lie further apart than those of new cases"
        " will. Low stress means a faithful map, not a good representation."
    )
    yield finding("map", "info", text)
    if atlas.stress > POOR_STRESS:
        text = (
            f"The map's stress is {atlas.stress:.2f}: two dimensions distort this representation,"
            " so cases that are close on the map may not be close in their coordinates."
        )
        yield finding("map", "caution", text)
