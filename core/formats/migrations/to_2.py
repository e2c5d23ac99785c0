"""From format 1, which release 0.1.0 stored."""

from core.arrays import Json
from core.formats.migration import Migration, Record


def _risk_model(model: Record) -> None:
    model["exclude"] = None


def _column(column: Record) -> None:
    column["label"], column["values"] = None, ()


def _report(report: Json) -> None:
    report["origin"] = None
    if "auroc" in report:
        report["cohort"] |= dict.fromkeys(("without_outcome", "copies", "telling_gaps"))
    for label in report.get("labels", ()):
        label |= {"judged_by": "accuracy", "auroc": None, "class_auroc": {}}
        label["neighbour_balanced_accuracy"] = dict.fromkeys(label["neighbour_accuracy"])
    for rule in report.get("bands", {}).get("rules", ()):
        rule["condition"] = None


MIGRATION = Migration({"column": _column, "risk_model": _risk_model}, _report)
