"""An additive model as one query, for SQLite and PostgreSQL.

It takes a case's own steps: code the cells, add up the points, and give a probability unless too
little is known. Users' text appears only as quoted names and strings, and never in a comment.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from core.arrays import UNSEEN, Floats
from core.cells.categories import aliases
from core.cells.numerals import missing_numbers
from core.cells.text import USUAL_MISSING, category_key
from core.inputs.kinds.base import Input
from core.ranking.additive.curves import AdditiveScorer, Curve
from core.risk.abstention import MANY
from core.risk.model import RiskModel

UNREADABLE = "1e300"  # the code of a cell that is no number, which leaves the row without a score
# Written as themselves, since the two databases share no function that makes a character.
ODD_SPACES = "\t\r\n\xa0"

QUERY = """\
-- Scores each row of the table `patients`. README.txt says what it expects, and what it lacks.
WITH blanks (spelling) AS (VALUES {blanks}),
coded AS MATERIALIZED (
  SELECT
    {coded},
    patients.*
  FROM patients
),
scored AS MATERIALIZED (
  SELECT
    {score}
    AS wardrank_score,
    CASE WHEN {determined}
    THEN 1 ELSE 0 END AS wardrank_determined,
    coded.*
  FROM coded
)
SELECT
  CASE WHEN wardrank_determined = 1 THEN 1 / (1 + EXP(-(
    {log_odds}
  ))) END AS wardrank_probability,
  scored.*
FROM scored;
"""


def as_query(model: RiskModel, scorer: AdditiveScorer) -> str:
    """For a model whose inputs are all a row's own cells."""
    names = [f"wardrank_input_{place}" for place in range(1, len(model.inputs) + 1)]
    listed = {curve.column: curve.knots.tolist() for curve in scorer.curves}
    coded = (
        f"{_coded(item, listed.get(index, ()))} AS {names[index]}"
        for index, item in enumerate(model.inputs)
    )
    readable = _case([(f"{UNREADABLE} IN ({', '.join(names)})", "NULL")], "0")
    scale = model.scale
    return QUERY.format(
        blanks=", ".join(f"({_string(text)})" for text in ("", *sorted(USUAL_MISSING))),
        coded=",\n    ".join(coded),
        score="\n    + ".join([readable, *(_points(c, names[c.column]) for c in scorer.curves)]),
        determined="\n      AND ".join(_determined(model, names)),
        log_odds=_case(*_interpolation("wardrank_score", scale.scores, scale.log_odds, "NULL")),
    )


def _coded(item: Input, listed: Sequence[float]) -> str:
    """A number, or a category's code. Categories that could name patients must have points."""
    cell = "patients." + '"' + item.name.replace('"', '""') + '"'
    text, number = f"TRIM(CAST({cell} AS TEXT))", f"CAST({cell} AS FLOAT)"
    blank = [(f"{cell} IS NULL OR {text} IN (SELECT spelling FROM blanks)", "NULL")]
    if item.spelling.missing:
        blank.append((_spelt(text, item.spelling.missing), "NULL"))
    codes = [k for k in range(item.levels) if k in listed or not item.identifying]
    if item.ordered or item.stored_as == "number":
        # SQLite would take any text for the number that it starts with, or for 0.
        branches = [*blank, (f"{number} <> {cell}", UNREADABLE)]
        branches += [
            (f"{number} = {_number(n)}", "NULL") for n in missing_numbers(item.spelling.missing)
        ]
        branches += [(f"{number} = {_number(float(item.categories[k]))}", str(k)) for k in codes]
        return _case(branches, number if item.ordered else _number(UNSEEN))
    own = set(map(category_key, item.categories))
    others = aliases(item.categories, item.names, item.name).items()
    spellings = {label: [label, *[f"{label}.0"] * label.isdecimal()] for label in item.categories}
    for word, label in others:
        if word not in own and label in spellings:
            spellings[label].append(word)
    known = [
        (f"LOWER({_string(form)})", str(k))
        for k in codes
        for form in _forms(spellings[item.categories[k]])
    ]
    unknown = _case(blank, _number(UNSEEN))
    return _case(known, unknown, of=f" LOWER({_spaced(cell)})") if known else unknown


def _spaced(cell: str) -> str:
    """A cell's text with plain single spaces, and none at its ends, as the service compares it."""
    text = f"CAST({cell} AS TEXT)"
    for space in (*ODD_SPACES, *["  "] * 4):  # Each pass halves a run of spaces.
        text = f"REPLACE({text}, '{space}', ' ')"
    return f"TRIM({text})"


def _forms(spellings: Iterable[str]) -> Iterable[str]:
    """SQLite lowers only the letters A to Z, so the others are listed in both cases."""
    spaced = [" ".join(text.split()) for text in spellings]
    others = [text for text in spaced if not text.isascii()]
    return dict.fromkeys([*spaced, *map(str.lower, others), *map(str.upper, others)])


def _points(curve: Curve, name: str) -> str:
    if curve.other is None:
        return _case(*_interpolation(name, curve.knots, curve.points, _number(curve.missing)))
    pairs = zip(curve.knots.tolist(), curve.points.tolist(), strict=True)
    listed = ((f"{name} = {code:.0f}", _number(points)) for code, points in pairs)
    return _case([(f"{name} IS NULL", _number(curve.missing)), *listed], _number(curve.other))


def _interpolation(
    name: str, knots: Floats, heights: Floats, missing: str
) -> tuple[list[tuple[str, str]], str]:
    """As `numpy.interp`: the branches of a CASE, and its ELSE."""
    branches = [
        (f"{name} IS NULL", missing),
        (f"{name} < {_number(knots[0])}", _number(heights[0])),
    ]
    for (start, low), (end, high) in pairwise(zip(knots, heights, strict=True)):
        slope = _number((high - low) / (end - start))
        line = f"{_number(low)} + {slope} * ({name} - {_number(start)})"
        branches.append((f"{name} < {_number(end)}", line))
    return branches, _number(heights[-1])


def _determined(model: RiskModel, names: Sequence[str]) -> Iterator[str]:
    """The conditions of `Vetting.determined`."""
    for item, name in zip(model.inputs, names, strict=True):
        if item.ordered:
            low, high = map(_number, item.credible)
            yield f"({name} IS NULL OR {name} BETWEEN {low} AND {high})"
    unknown = [
        f"{name} IS NULL" if item.ordered else f"COALESCE({name}, -1) = -1"
        for item, name in zip(model.inputs, names, strict=True)
    ]

    def total(weights: Iterable[int]) -> str:
        parts = zip(unknown, weights, strict=True)
        terms = [f"CASE WHEN {test} THEN {weight} ELSE 0 END" for test, weight in parts if weight]
        return "(" + ("\n        + ".join(terms) or "0") + ")"

    abstention, count = model.abstention, total([1] * len(names))
    one, several, many = abstention.limits.tolist()
    expected = total(abstention.expected.astype(int).tolist())
    tiers = [(f"{expected} >= {MANY}", str(many)), (f"{count} > 1", str(several))]
    yield f"{count} < {len(names)}"
    yield f"{total(abstention.weights.tolist())} <= {_case(tiers, str(one))}"


def _case(branches: Iterable[tuple[str, str]], otherwise: str, of: str = "") -> str:
    whens = "".join(f"\n      WHEN {test} THEN {result}" for test, result in branches)
    return f"CASE{of}{whens}\n      ELSE {otherwise}\n    END"


def _spelt(text: str, spellings: Iterable[str]) -> str:
    """The database lowers both sides, since SQLite lowers only the letters A to Z."""
    return f"LOWER({text}) IN ({', '.join(f'LOWER({_string(one)})' for one in spellings)})"


def _string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _number(value: float) -> str:
    return f"({float(value)!r})" if value < 0 else repr(abs(float(value)))
