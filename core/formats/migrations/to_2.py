"""From format 1, which release 0.1.0 stored."""

import numpy as np

from core.arrays import Json
from core.formats.migration import Migration, Record
from core.formats.migrations.to_2_guards import (
    EDGE_RATIO,
    cap_low_cut,
    narrow_credible_range,
    thin_tails,
)

EVENT, COMPETING = 1, 2
RANGE_FIELDS = ("low", "high", "familiar", "credible", "plausible")
CATEGORY_FIELDS = ("categories", "made_of", "identifying")
BY_SCORE_ALONE = (
    "This report counts the bands by score alone. As served, guards leave fewer patients low and"
    " rules make more high. Set the bands again, or evaluate this version, to count them."
)


def _risk_model(model: Record) -> None:
    model["exclude"], model["later"], model["competing"] = None, None, None
    model["alarming"], model["unread_inputs"], model["unread_red_flags"] = (), (), ()
    for item in model["inputs"]:
        if meaning := model["columns"].get(item["name"]):
            item["names"] = tuple(meaning["values"].items())
    model["tails"], model["window_tails"] = thin_tails(model), None
    cap_low_cut(model)
    model["abstention"] = model.fields.pop("trust")


def _ldr_model(model: Record) -> None:
    model["groups"], model["neighbourhoods"] = None, None


def _input(item: Record) -> None:
    """One record for every kind of input becomes the record of its own kind."""
    narrow_credible_range(item)
    kind = item.fields.pop("type")
    item.type, item["names"] = f"{kind}_input", ()
    for name in RANGE_FIELDS if kind == "category" else CATEGORY_FIELDS:
        del item.fields[name]
    if kind == "category":
        item["by_value"] = True  # training took 250.10 for 250.1


def _ordinary_values(ordinary: Record) -> None:
    ordinary["places"], ordinary["further"] = (), None


def _drift_reference(reference: Record) -> None:
    reference["frequency"], reference["frequency_counts"] = None, None


def _auto_features(features: Record) -> None:
    features["words"] = ()


def _bands(bands: Record) -> None:
    bands["later_limits"] = ()


def _band_settings(settings: Record) -> None:
    settings["high_risk_probability"] = None


def _column_meaning(meaning: Record) -> None:
    meaning["direction"] = None


def _coded_rule(rule: Record) -> None:
    rule["namesake"] = None


def _outcome(outcome: Record) -> None:
    outcome["others"], outcome["follow_up"] = None, None


def _validation(validation: Record) -> None:
    validation.fields |= {"guards": None, "dataset": None, "places": None, "later": ()}
    validation["baselines"] = ()
    events = validation.fields.pop("outcome")
    ends = {"times": np.zeros(len(events)), "ends": np.where(events, EVENT, COMPETING)}
    validation["target"] = Record("target", ends | {"horizon": 0.0})


def _column(column: Record) -> None:
    column["label"], column["values"] = None, ()
    column["sentinels"], column["verbatim"], column["guessed"] = (), False, False


def _report(report: Json) -> None:
    report["origin"] = None
    if "auroc" in report:
        for item in report["inputs"]:
            item["words"] = None
        for rival in report["comparisons"]:
            rival["baseline"] = None
        report["timeline"], report["follow_up"], report["outcome"]["follow_up"] = None, None, None
        report["curves"], report["selection"] = None, None
        validation = report["validation"]
        validation["event_rate"] = validation["events"] / validation["rows"]
        report["cohort"] |= dict.fromkeys(("without_outcome", "copies", "telling_gaps"))
    if report.get("kind") == "ldr":
        report["groups"] = None
    for label in report.get("labels", ()):
        label |= {"judged_by": "accuracy", "auroc": None, "class_auroc": {}}
        label["neighbour_balanced_accuracy"] = dict.fromkeys(label["neighbour_accuracy"])
    if bands := report.get("bands"):
        bands["counted"], bands["high_risk_probability"] = False, None
        if bands["low_up_to"] is not None:
            bands["low_up_to"] = min(bands["low_up_to"], EDGE_RATIO * bands["low_risk_rate"])
        for rule in bands["rules"]:
            rule |= {"condition": None, "share": None}
        report["findings"].append({"topic": "bands", "level": "caution", "text": BY_SCORE_ALONE})


MIGRATION = Migration(
    {
        "auto_features": _auto_features,
        "band_settings": _band_settings,
        "bands": _bands,
        "coded_rule": _coded_rule,
        "column": _column,
        "column_meaning": _column_meaning,
        "drift_reference": _drift_reference,
        "input": _input,
        "ldr_model": _ldr_model,
        "ordinary_values": _ordinary_values,
        "outcome": _outcome,
        "risk_model": _risk_model,
        "validation": _validation,
    },
    _report,
)
