"""Rows that are copies of each other, as a join or a repeated export leaves them.

A model that trains on one and is tested on its copy is tested on what it has memorised.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from core.arrays import Floats, Ints
from core.tables.sketch import row_hashes
from core.tables.table import Table

# Limits on the chance that another patient has a row's values. That chance is computed as if
# columns were independent, which they are not, so the margins are wide.
IMPOSSIBLE, UNLIKELY, TIMES_CHANCE = 1e-4, 0.05, 20
NOTABLE_SHARE, FEWEST_COPIES = 0.005, 5
MOST_COLUMNS = 40  # of the table, read to tell copies from patients who look alike


def find_copies(values: Floats, table: Table) -> Ints | None:
    """An id for each row, which its copies share; None where there are too few to matter.

    Rows with equal inputs are copies if chance cannot explain it. Where the inputs are too coarse
    to tell, the table's other columns are compared too.
    """
    rows, fewest = np.arange(len(values)), max(FEWEST_COPIES, NOTABLE_SHARE * len(values))
    first = _first_equal(row_hashes(values))
    if (first != rows).sum() < fewest:
        return None
    chance, whole_first = _chance_of_a_twin(values), _first_wholly_equal(first, table)
    if ((whole_first != rows) | ((first != rows) & (chance < IMPOSSIBLE))).sum() < fewest:
        return None
    cells = [column.rank("dense").cast(float).to_numpy() for column in _columns(table)]
    whole_chance = _chance_of_a_twin(np.column_stack([np.zeros(len(rows)), *cells]))

    def originals(limit: float, whole_limit: float) -> Ints:
        by_whole = np.where(whole_chance < whole_limit, whole_first, rows)
        return np.where(chance < limit, first, by_whole)

    unlikely = whole_chance < UNLIKELY
    by_chance = whole_chance[unlikely].sum() / 2
    twins = (whole_first != rows)[unlikely].sum()
    are_many = twins >= max(fewest, TIMES_CHANCE * by_chance)
    if not are_many and (originals(IMPOSSIBLE, IMPOSSIBLE) != rows).sum() < fewest:
        return None
    # Once some rows are surely copies, so is any twin that copying explains better than chance.
    copied = twins / max(1, unlikely.sum())
    return np.unique(originals(UNLIKELY, max(UNLIKELY, copied)), return_inverse=True)[1]


def count_copies(values: Floats, table: Table) -> int:
    """How many rows are copies of an earlier row."""
    copies = find_copies(values, table)
    return 0 if copies is None else len(copies) - int(copies.max()) - 1


def with_copies(groups: Ints | None, values: Floats, table: Table) -> Ints | None:
    """The groups for splitting: those given, merged wherever they share a copied row."""
    copies = find_copies(values, table)
    if copies is None or groups is None:
        return groups if copies is None else copies
    joined = linked_groups(groups, copies)
    # A site is not given up as a group for some rows that were copied to another.
    return joined if len(np.unique(joined)) >= min(int(groups.max()) + 1, 20) else groups


def linked_groups(groups: Ints, others: Ints) -> Ints:
    """Two rows are in one group if either numbering says so, directly or through other rows."""
    count = int(groups.max()) + 1
    size = count + int(others.max()) + 1
    links = coo_array((np.ones(len(groups)), (groups, count + others)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][groups], dtype=np.int64)


def copies_findings(copies: int, rows: int) -> Iterator[tuple[str, str, str]]:
    """Topic, level and text."""
    if copies:
        text = (
            f"{copies:,} of the {rows:,} rows are copies of other rows. No split parts them, and"
            " intervals allow for them, but the copied patients weigh more than others in"
            " training and in every figure. Drop the copies."
        )
        yield "copies", "caution", text


def _first_equal(hashes: NDArray[np.uint64]) -> Ints:
    _, first, kind = np.unique(hashes, return_index=True, return_inverse=True)
    return first[kind]


def _first_wholly_equal(first: Ints, table: Table) -> Ints:
    """For each row, the first row that also equals it in the table's other columns."""
    whole_first, rows, keys = np.arange(len(first)), np.arange(len(first)), first
    for column in _columns(table):
        twinned = np.bincount(keys)[keys] > 1
        rows, keys = rows[twinned], keys[twinned]
        if not len(rows):
            return whole_first
        pairs = pl.DataFrame({"key": keys, "cell": column.gather(rows)})
        keys = _first_equal(pairs.hash_rows().to_numpy())
    whole_first[rows] = rows[keys]
    return whole_first


def _chance_of_a_twin(cells: Floats) -> Floats:
    """Each row's expected number of equals by chance. Missing cells are ignored."""
    log_chance = np.full(len(cells), np.log(len(cells)))
    for column in cells.T:
        measured = ~np.isnan(column)
        _, value, counts = np.unique(column[measured], return_inverse=True, return_counts=True)
        log_chance[measured] += np.log(counts[value] / measured.sum())
    return np.asarray(np.exp(log_chance))


def _columns(table: Table) -> Iterator[pl.Series]:
    """The table's columns, except those unique to each row: a copy may have its own id."""
    for column in table.columns[:MOST_COLUMNS]:
        cells = table.stored(column.name)
        if cells.head(1000).is_duplicated().any() or cells.n_unique() < len(cells):
            yield cells
