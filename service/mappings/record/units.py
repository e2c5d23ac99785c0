"""UCUM units, converted only where the units alone settle the answer."""

import math
import re
import threading
from functools import cache, lru_cache
from typing import Any

UCUM = "http://unitsofmeasure.org"
LONGEST_CODE = 40
DIGITS = 10  # so that 98.6 °F is 37 °C, and not 37.00000000000006

_ANNOTATION = re.compile(r"\{[^{}]*\}")
# The library counts an equivalent as a mole, which is wrong for calcium, and every arbitrary
# unit as the number one. Neither side of a conversion may have more of these than the other.
_OWN_KIND = re.compile(r"eq|osm|\[[^\]]*[A-Z'][^\]]*\]")
_ORDINARY = re.compile(r"\[(deg[FR]|Hg|H2O|Cal|in_i'Hg|in_i'H2O)\]")
# Atoms that the library gets wrong, as UCUM defines them. It takes [Cal] for a small calorie.
_MISREAD = {
    "[Cal]": "kcal_th",
    "[in_i'Hg]": "(254.mm[Hg]/10)",
    "[in_i'H2O]": "(254.mm[H2O]/10)",
    "[rd_br]": "(33.[ft_br]/2)",
    "[ch_br]": "(66.[ft_br])",
    "[lk_br]": "(66.[ft_br]/100)",
    "[cft_i]": "([ft_i]3)",
    "[cyd_i]": "([yd_i]3)",
    "'": "(deg/60)",
    "''": "(deg/3600)",
}
_ATOM = re.compile(r"(?:\[[^\]]*\]|[^./()\[\d+-])+")
_lock = threading.Lock()


def convert(value: float, source: str, target: str) -> float | None:
    """None where `source` is no unit, or is not one of the same kind as `target`."""
    line = _conversion(source, target) if len(source) <= LONGEST_CODE else None
    if line is None:
        return None
    return value if line == (1, 0) else round_converted(value * line[0] + line[1])


def round_converted(number: float) -> float:
    return float(f"{number:.{DIGITS}g}")


def are_same(one: str, other: str) -> bool:
    return _conversion(one, other) == (1, 0)


def is_plain_number(code: str) -> bool:
    return _bare(code) == "1"


def is_ucum(code: str) -> bool:
    from ucumvert import InvalidUcumError, parse_ucum

    with _lock:
        try:
            parse_ucum(code, _parser())
        except InvalidUcumError:
            return False
    return True


@lru_cache(maxsize=4096)
def _conversion(source: str, target: str) -> tuple[float, float] | None:
    """The conversion's slope and intercept, or None if there is no safe linear one."""
    notes = [_ANNOTATION.findall(code.lower()) for code in (source, target)]
    if all(notes) and notes[0] != notes[1] and not is_plain_number(target):
        return None  # mg{FEU}/L is about twice mg{DDU}/L
    source, target = _bare(source), _bare(target)
    if source == target:
        return 1, 0
    kinds = [_OWN_KIND.findall(_ORDINARY.sub("", code)) for code in (source, target)]
    if kinds[0] != kinds[1] or re.search(r"\d{5}", source):
        return None
    with _lock:
        try:
            one, other = _quantity(source), _quantity(target)
            zero, half, whole = (
                type(one)(x * one.magnitude, one.units).m_as(other.units) / other.magnitude
                for x in (0.0, 50.0, 100.0)
            )
        except Exception:  # The parser and the unit library each have many ways to say no.
            return None
    slope = float(f"{(whole - zero) / 100:.13g}")
    is_straight = 0 < slope < math.inf and math.isclose(half, (zero + whole) / 2)
    # HbA1c in mmol/mol is no tenth of HbA1c in %: ratios may be on different scales.
    is_other_ratio = other.dimensionless and slope != 1 and {source, target} != {"1", "%"}
    return (slope, zero) if is_straight and not is_other_ratio else None


def _bare(code: str) -> str:
    """The code without its annotations, and with `mmHg` corrected to `mm[Hg]`."""
    code = re.sub(r"(?<![^./(])\{[^{}]*\}", "1", code)
    code = _ANNOTATION.sub("", code).replace("[iU]", "[IU]")
    return "mm[Hg]" if code == "mmHg" else re.sub(r"^1(?=/)|/1$", "", code)


# The library takes a second to load, so it is imported only when a unit must be parsed.
@cache
def _parser() -> Any:
    from ucumvert import get_ucum_parser

    return get_ucum_parser()


def _quantity(code: str) -> Any:
    from ucumvert import UcumToPintTransformer, parse_ucum

    return UcumToPintTransformer().transform(
        parse_ucum(_ATOM.sub(_corrected_atom, code), _parser())
    )


def _corrected_atom(atom: re.Match[str]) -> str:
    """Replace an atom that the library misreads. `mg%` is mg/dL, not a hundredth of a mg."""
    return f"({atom[0][:-1]}/dL)" if atom[0].endswith("g%") else _MISREAD.get(atom[0], atom[0])
