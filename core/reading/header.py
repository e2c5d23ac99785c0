"""Column names."""

import unicodedata
from collections import Counter

from core.cells.text import PADDING, name_key


def unique_names(header: list[str]) -> list[str]:
    """A name for each column: `column_3` for an unnamed third, and `age_2` for a second `age`."""
    written = [_tidy(name) for name in header]
    if all(written) and len(set(written)) == len(written):
        return written
    taken, counts = set(written), Counter[str]()
    names = []
    for place, name in enumerate(written, 1):
        counts[name] += 1
        if not name or counts[name] > 1:
            name = f"{name}_{counts[name]}" if name else f"column_{place}"
            while name in taken:
                name += "_"
            taken.add(name)
        names.append(name)
    return names


def repeated(header: list[str]) -> list[bool]:
    """Whether each name is also another column's, in any letter case."""
    keys = [name_key(name) for name in header]
    counts = Counter(keys)
    return [bool(key) and counts[key] > 1 for key in keys]


def _tidy(name: str) -> str:
    if name.isascii() and name.isprintable():
        return name.strip()
    return unicodedata.normalize("NFC", " ".join(name.strip(PADDING).splitlines()))
