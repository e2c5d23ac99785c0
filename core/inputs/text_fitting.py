"""A column of a cohort as a text input: its vocabulary, its topics, and whose each text is."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from core.arrays import Floats, Floats32, Ints
from core.cells.columns import Spelling
from core.cells.text import quote
from core.errors import InputError
from core.inputs.kinds.text import TextInput
from core.inputs.series_fitting import Declared
from core.inputs.texts import check_lengths
from core.privacy import FEWEST_ROWS
from core.tables.copies import linked_groups, with_copies
from core.tables.patients import FEWEST_PATIENTS, PATIENT_ID, name_words
from core.tables.table import Table
from core.timeline.groups import with_shared_keys
from core.words import bags, negation
from core.words.fitting import fit_vocabulary
from core.words.vocabulary import Word

SAMPLE_ROWS, SAMPLE_CHARACTERS = 50_000, 10_000_000  # that a vocabulary is made from, at most
TOPICS, TOPIC_ROWS = 24, 4000
MOST_TEXTS = 10
MOST_SITES = 100  # Fewer groups than this may be sites, and not patients.
USUAL_TEXTS = 0.9


def fit_texts(table: Table, declared: Declared, others: Floats) -> dict[str, TextInput]:
    """`others` are the coded values of the inputs that are no texts."""
    names = list(dict.fromkeys(declared.texts))
    ranks = [table.codes(name).rank("dense").cast(pl.Float64).to_numpy() for name in names]
    patients = _patients(table, np.column_stack([others, *ranks]), declared)
    return {name: _describe(table, name, patients) for name in names}


def check_texts(table: Table, inputs: Sequence[str], declared: Declared) -> None:
    texts = declared.texts
    if len(texts) > MOST_TEXTS:
        raise InputError(
            "invalid_texts", f"`texts` names {len(texts)} columns, and the limit is {MOST_TEXTS}."
        )
    for name in texts:
        table.column(name)
        if name not in inputs:
            raise InputError(
                "invalid_texts", f"`texts` names {quote(name)}, which is not among the `inputs`."
            )
        if name in declared.categorical or name in (declared.plausible or ()):
            raise InputError(
                "invalid_texts",
                f"{quote(name)} is in `texts`, so it cannot be `categorical` or have a `range`.",
            )
        check_lengths(table, name)


def _patients(table: Table, values: Floats, declared: Declared) -> Ints:
    """Each row's patient, as far as anything shows. Copies, equal in `values`, have one."""
    rows, group_column = np.arange(len(table)), declared.group_column
    groups = table.groups(group_column) if group_column else rows
    named = [
        table.groups(column.name)
        for column in table.columns
        if PATIENT_ID.fullmatch(name_words(column.name)) and not column.unsettled
    ]
    # A column with fewer values than the groups may be a kind of patient.
    named = [own for own in named if own.max() >= min(FEWEST_PATIENTS, groups.max())]
    if named and groups.max() < MOST_SITES:
        groups = rows
    for own in named:
        groups = linked_groups(groups, own)
    joined = with_copies(with_shared_keys(groups, table), values, table)
    return groups if joined is None else joined


def _describe(table: Table, name: str, patients: Ints) -> TextInput:
    cells, spelling = table.codes(name), table.column(name).spelling
    rows = _sample(cells)
    tokens = [negation.split(text) for text in cells.gather(rows)]
    vocabulary = fit_vocabulary(tokens, patients[rows])
    if not vocabulary.words:
        raise InputError(
            "no_common_words",
            f"No word of {quote(name)} was written of {FEWEST_ROWS} patients, and a model keeps no"
            f" rarer one. These rows are of {len(np.unique(patients)):,} patients or groups. Leave"
            " the column out, or if the groups are sites, add a column named patient_id.",
        )
    few = [vocabulary.reader.of_tokens(text) for text in tokens[:TOPIC_ROWS]]
    packed = bags.pack([vocabulary.reader.bag(words) for words in few], len(vocabulary))
    return TextInput(
        name,
        missing_share=cells.null_count() / len(cells),
        spelling=Spelling(spelling.missing, spelling.keep, repeated=spelling.repeated),
        vocabulary=vocabulary,
        topics=_topics(packed, vocabulary.weights),
        tolerated=_tolerated([vocabulary.telling(words) for words in few]),
    )


def _sample(cells: pl.Series) -> Ints:
    """Rows that have a text, in random order."""
    lengths = cells.str.len_chars().fill_null(0).to_numpy().astype(np.int64)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(lengths))[:SAMPLE_ROWS]
    return np.asarray(rows[lengths[rows].cumsum() <= SAMPLE_CHARACTERS], dtype=np.int64)


def _topics(packed: Floats, weights: Floats) -> Floats32:
    """Latent semantic analysis: the axes along which the texts differ most."""
    from sklearn.utils.extmath import randomized_svd  # large, and the API imports this module

    matrix = bags.matrix(packed, weights)
    with threadpool_limits(1):  # BLAS rounds differently on different numbers of threads.
        _, spreads, axes = randomized_svd(matrix, TOPICS, n_iter=2, random_state=0)
    return np.ascontiguousarray(axes[spreads > 1e-3 * spreads[0]].T, dtype=np.float32)


def _tolerated(texts: Sequence[Sequence[Word]]) -> int:
    """None, unless most texts have an unknown word, as where notes hold names."""
    counts = [sum(not word.is_sure for word in words) for words in texts]
    return int(np.quantile(counts, USUAL_TEXTS, method="lower")) if np.median(counts) else 0
