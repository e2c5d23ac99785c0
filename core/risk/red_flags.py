"""The usual adult red flags, offered as site rules for the inputs that they surely suit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.evidence.ordinary import Ordinary
from core.risk.rules import Rule
from core.risk.spec import About
from core.risk.vitals import BY_NAME, read_name, ucum_code
from core.risk.wording import Wording

ADULT = 16  # years; the early-warning scores for adults start here


@dataclass(frozen=True)
class RedFlag:
    """One vital sign in one unit. docs/report.md has the limits' sources."""

    vital: str  # one of its names in `VITALS`
    unit: str
    median: tuple[float, float]  # where a cohort's lies, if the column is what it seems
    below: float | None = None
    above: float | None = None


RED_FLAGS = (
    RedFlag("spo2", "%", (88, 100), below=90),
    RedFlag("spo2", "1", (0.88, 1), below=0.9),
    RedFlag("respiratoryrate", "/min", (12, 28), below=9, above=30),
    RedFlag("pulse", "/min", (55, 115), below=41, above=130),
    RedFlag("systolic", "mm[Hg]", (105, 170), below=90, above=219),  # a mean pressure lies lower
    RedFlag("temperature", "Cel", (35.5, 39.5), below=35.1),
    RedFlag("temperature", "[degF]", (96, 103), below=95.1),
    RedFlag("gcs", "{score}", (9, 15), below=13),
)

# Where no input gives the age, a median within these suggests children.
_CHILDLIKE = {"pulse": (100, np.inf), "respiratoryrate": (24, np.inf), "systolic": (0, 112)}
_CHILDREN = re.compile(r"child|pa?ediatric|infant|neonat|newborn|bab(y|ies)|adolescen|[pn]icu\b")
# Words that say when a measurement was taken, and not what it is.
_OCCASIONS = {"triage", "arrival", "admission", "initial", "first", "last", "latest", "ed", "at"}


@dataclass(frozen=True)
class _Measured:
    wording: Wording
    name: str  # as `read_name` gives it
    unit: str | None
    usual: tuple[float, float, float]  # about the 5th, 50th and 95th percentiles

    def is_(self, vital: str) -> bool:
        return BY_NAME.get(self.name) is BY_NAME[vital]


def offer_red_flags(
    wordings: Sequence[Wording], ordinary: Sequence[Ordinary], about: About, rules: Sequence[Rule]
) -> list[Rule]:
    """The red flags to offer. None is where the site has its own limit on the same side.

    A limit that no patient could pass, as 9 for 90, is a slip and not a choice.
    """
    measured = list(_measured(wordings, ordinary))
    if not _are_adults(measured, about):
        return []
    offered = []
    for item in measured:
        column = item.wording.input.name
        own = [rule for rule in rules if rule.column == column]
        for flag in RED_FLAGS:
            least, most = BY_NAME[flag.vital].plausible[flag.unit]
            has_below = any(rule.below is not None and rule.below > least for rule in own)
            has_above = any(rule.above is not None and rule.above < most for rule in own)
            below, above = None if has_below else flag.below, None if has_above else flag.above
            if (below or above) and _suits(flag, item):
                rule = Rule(column, below=below, above=above)
                label = item.wording.meaning.label or column
                offered.append(replace(rule, name=replace(rule, column=label).title))
    return list(dict.fromkeys(offered))  # One rule covers a column and readings of its name.


def bears_on_red_flags(name: str, label: str | None) -> bool:
    return bool(_read(name, label)[0])


def _read(name: str, label: str | None) -> tuple[str, str | None]:
    words = (re.findall(r"[^\W_]+", text.lower()) for text in (name, label or ""))
    return read_name(*(" ".join(w for w in some if w not in _OCCASIONS) for some in words))


def _measured(wordings: Sequence[Wording], ordinary: Sequence[Ordinary]) -> Iterator[_Measured]:
    for wording, usual in zip(wordings, ordinary, strict=True):
        name, unit = _read(wording.input.name, wording.meaning.label)
        if name and wording.input.has_unit and len(usual.values):
            declared = wording.meaning.unit or wording.input.spelling.unit
            middle = np.searchsorted(usual.shares.cumsum(), usual.shares.sum() / 2)
            low, median, high = usual.values[[0, middle, -1]].tolist()
            unit = ucum_code(declared) if declared else unit
            yield _Measured(wording, name, unit, (low, median, high))


def _are_adults(measured: Sequence[_Measured], about: About) -> bool:
    if _CHILDREN.search((about.population or "").lower()):
        return False
    if ages := [item for item in measured if item.name == "age"]:
        # With no unit, ages that run past 110 are months or days.
        is_years = all(age.unit == "a" or (not age.unit and age.usual[2] <= 110) for age in ages)
        return is_years and all(age.usual[0] >= ADULT for age in ages)
    return not any(
        item.is_(vital) and least <= item.usual[1] <= most
        for item in measured
        for vital, (least, most) in _CHILDLIKE.items()
    )


def _suits(flag: RedFlag, item: _Measured) -> bool:
    if not item.is_(flag.vital) or item.unit not in (None, flag.unit):
        return False
    low, median, high = item.usual
    least, most = BY_NAME[flag.vital].plausible[flag.unit]  # mixed units reach beyond these
    return flag.median[0] <= median <= flag.median[1] and least <= low and high <= most
