"""Numbers such as 999 and -99, which registries write for "not measured"."""

from collections.abc import Collection

import numpy as np

from core.arrays import Floats

SPIKE = 3  # cells
FEWEST_OTHERS = 20  # beside which even a single 999 stands out
BULK = 0.01  # the share of the other values that is left out at each end
FAR_BY_RANGE = 0.5  # a code's distance from the bulk, as a share of the bulk's range
FAR_BY_SIZE = 0.25  # and of the code itself, so that a saturation of 99 is never far
FAR_BY_STEPS = 2  # and in the usual steps between values, so that -1 beside 0 and 1 is not

_NINES = [float("9" * digits) for digits in range(1, 10)]
_PLAINEST = frozenset({*_NINES[2:], *(-nines for nines in _NINES[1:])})
_ABOVE = {
    *_NINES,
    *(nines - less for nines in _NINES[1:5] for less in (1, 2, 3)),  # 998, 997, 996
    *(nines / 9 * digit for nines in _NINES[:5] for digit in (7, 8)),
    *(99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99),
}
CODES = np.array(sorted({-1.0, *_ABOVE, *(-code for code in _ABOVE)}))


def find_sentinels(ordered: Floats, real: Collection[float] = ()) -> tuple[float, ...]:
    """The usual missing-value codes that are frequent and far from the rest, except `real`."""
    counts = np.searchsorted(ordered, CODES, "right") - np.searchsorted(ordered, CODES)
    met = {code: n for code, n in zip(CODES.tolist(), counts.tolist(), strict=True) if n}
    highest, lowest = [c for c in met if c > 0], [c for c in met if c < 0]
    # One end's codes would widen the range by which the other end's are judged.
    found = _beyond(_without(ordered, lowest), {code: met[code] for code in highest})
    if lowest:
        mirrored = -_without(ordered, found)[::-1]
        found += [-code for code in _beyond(mirrored, {-c: met[c] for c in lowest}, sign=-1)]
    return tuple(sorted(code for code in found if code not in real))


def _beyond(ordered: Floats, counts: dict[float, int], sign: int = 1) -> list[float]:
    """The codes above the bulk of the values: the first that is far from it, and all greater."""
    codes = sorted(counts)
    median = ordered[len(ordered) // 2] if len(ordered) else 0.0
    for place, code in enumerate(codes):
        if code < median and median not in counts:  # within the bulk, which spares the copy below
            continue
        rest = _without(ordered, codes[place:])
        if len(rest) < 2 or rest[0] == rest[-1]:
            continue
        trim = int(BULK * len(rest))
        low, high = rest[trim], rest[-1 - trim]
        gap = code - high
        # In a column with no other negative value, a negative code counts however near it is.
        by_sign = sign < 0 and rest[-1] <= 0
        if not by_sign and (gap < FAR_BY_RANGE * (high - low) or gap < FAR_BY_SIZE * code):
            continue
        steps = np.diff(rest)
        if gap <= FAR_BY_STEPS * np.median(steps[steps > 0]):
            continue
        tail = 0 if by_sign else len(rest) - int(np.searchsorted(rest, code - gap / 2))
        alone = not tail and len(rest) >= FEWEST_OTHERS and (by_sign or code > 3 * rest[-1])
        family = codes[place:]
        if counts[code] >= max(SPIKE, 2 * tail) or (alone and sign * code in _PLAINEST):
            return family
        if not tail and max(counts[other] for other in family) >= SPIKE and code > 9:
            return family
    return []


def _without(ordered: Floats, codes: Collection[float]) -> Floats:
    kept = np.ones(len(ordered), dtype=bool)
    for code in codes:
        kept[np.searchsorted(ordered, code) : np.searchsorted(ordered, code, "right")] = False
    return ordered[kept] if codes else ordered
