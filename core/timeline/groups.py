"""Rows that share readings, and so must stay on one side of every split."""

import numpy as np

from core.arrays import Ints
from core.tables.copies import linked_groups
from core.tables.table import Table
from core.timeline.layouts import key_columns


def with_shared_keys(groups: Ints | None, cohort: Table) -> Ints | None:
    """The groups that were given, joined wherever a key has several decisions."""
    for key in key_columns(cohort):
        own = cohort.groups(key)
        if len(np.unique(own)) < len(own):
            groups = own if groups is None else linked_groups(groups, own)
    return groups
