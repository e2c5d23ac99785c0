"""Live performance, as tables for the monthly review."""

from service.cli.output import estimate, percent, print_table, say
from wardrank import Json

_HEADERS = ("", "patients", "outcomes", "AUROC", "observed/expected", "high", "events among low")


def print_performance(found: Json) -> None:
    if not found["versions"]:
        say(f"No decision of {found['model']} is recorded in this period.")
        return
    for version in found["versions"]:
        _print_version(found["model"], version)
    for shadow in found["shadows"]:
        _print_shadow(found["model"], shadow)
    say(*found["notes"])


def _print_version(name: str, version: Json) -> None:
    unseen = f", {version['unseen']:,} of them unseen by any caller" if version["unseen"] else ""
    say(f"{name}@{version['version']}: {version['patients']:,} patients{unseen}")
    promised, rate = version["promised"], version["promised"]["low_risk_rate"]
    rows = [
        (
            *("promised", "", "", estimate(promised["auroc"])),
            *(_interval(promised["observed_expected"]), percent(promised["alert_rate"])),
            f"at most {percent(rate)}" if rate else "",
        ),
        _row("in all", version),
        *(
            _row(month["month"] + ("" if month["matured"] else ", not matured"), month)
            for month in version["months"]
        ),
        *(
            _subgroup_row(section["label"], level)
            for section in version["subgroups"]
            for level in section["levels"]
        ),
    ]
    print_table(_HEADERS, rows)
    say(*version["notes"], "")


def _row(title: str, figures: Json) -> tuple[object, ...]:
    low, high = figures["low_band"], figures["alert_rate"]
    return (
        *(title, figures["patients"], figures["cases"]),
        *(_interval(figures["auroc"]), _interval(figures["observed_expected"])),
        percent(high and high["estimate"]),
        _events(low) + (f": {low['promise']}" if low["promise"] else ""),
    )


def _subgroup_row(label: str, level: Json) -> tuple[object, ...]:
    figures, high = level["performance"] or {}, level["alert_rate"]
    ratio = (figures.get("calibration") or {}).get("observed_expected")
    return (
        *(f"{label}: {level['value']}", "", level["rows"]),
        *(_interval(figures.get("auroc")), _interval(ratio), percent(high and high["estimate"])),
        _events(level["low_band"]),
    )


def _print_shadow(name: str, shadow: Json) -> None:
    say(
        f"The shadow {name}@{shadow['version']} beside {name}@{shadow['live']}:"
        f" {shadow['changed_band']:,} of {shadow['patients']:,} patients would change band."
    )
    if shadow["ranking"]:
        say(shadow["ranking"]["statement"])
    if shadow["brier_difference"]:
        change = "{estimate:+.4f} ({low:+.4f} to {high:+.4f})".format(**shadow["brier_difference"])
        say(f"Its Brier score differs by {change}; lower is better.")
    rows = ((m["live"], m["shadow"], m["patients"], _events(m)) for m in shadow["bands"])
    print_table(("live", "shadow", "patients", "events"), rows)
    say(*shadow["notes"], "")


def _interval(figure: Json | None) -> str:
    return estimate(figure) if figure else ""


def _events(count: Json | None) -> str:
    if not count or not count["event_rate"]:
        return ""
    return f"{count['events']:,} of {count['rows']:,} ({percent(count['event_rate']['estimate'])})"
