"""Tables whose cells are set apart by spaces, as R's `write.table` and SQL clients print them.

They are written out again, line for line, with a separator that the reader of CSV takes.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import IO

from core.cells.numerals import read_number
from core.cells.text import MissingTokens, name_key
from core.reading.grid import FileReading
from core.reading.layout import ROW_COUNT

SEPARATOR = "\x1f"  # ASCII's own, which no cell holds
CHUNK = 2**20

_QUOTED = r'(?<![^ \r\n])"(?:[^"]|"")*+"'
_CELL = re.compile(rf"{_QUOTED}|[^ ]+")
_KEPT = rf"(?P<kept>{_QUOTED}|^(?:{ROW_COUNT.pattern})\r?$)"
_SPACE = re.compile(rf"{_KEPT}| ", re.MULTILINE)
_SPACES = re.compile(rf"{_KEPT}|(?P<padding>^ +| +(?=\r|$))| +", re.MULTILINE)
_RULE = re.compile(r"-+( +-+)+ *")
_MISSING = MissingTokens()


def is_spaced(lines: list[str], reading: FileReading) -> bool:
    """Whether these first lines are such a table, and not one column of words, or CSV."""
    filled = _filled(lines)
    if len(filled) > 1 and _RULE.fullmatch(filled[1]):
        return "\t" not in filled[0]
    if not filled or re.search(r"[,;|\t]", re.sub(_QUOTED, "", filled[0])):
        return False
    header, *rows = map(_CELL.findall, filled)
    if len(header) < 2 or any("\t" in cell or cell[-1] in ",;|" for row in rows for cell in row):
        return False
    wanted = reading.wanted or frozenset()
    if name_key(filled[0].strip('"')) in wanted:
        return False
    quoted = all(len(name) > 1 and name[0] == name[-1] == '"' for name in header)
    if quoted or (wanted and wanted <= set(map(name_key, header))):
        return True
    if _are_single_spaces(filled):
        rows = [_SPACE.sub(_separate, line).split(SEPARATOR) for line in filled[1:]]
    fitting = [row for row in rows if len(row) == len(header)]
    if not fitting or 5 * len(fitting) < 4 * len(rows):
        return False
    columns = [{c for c in cells if c not in _MISSING} for cells in zip(*fitting, strict=True)]
    numbers = sum(bool(cells) and all(map(read_number, cells)) for cells in columns)
    # `body weight` above `70 kg` is one column, and so is `length of stay` above `3 to 5`.
    words = [cells for cells in columns if not all(map(read_number, cells))]
    return numbers > 0 and not (len(header) < 4 and any(len(cells) == 1 for cells in words))


def with_separators(stream: IO[bytes], lines: list[str], reading: FileReading) -> IO[bytes]:
    """A copy of the rest of `stream` with `SEPARATOR` between cells. `lines` are its first."""
    filled = _filled(lines)
    gaps, spaces = _gaps(filled), _SPACE if _are_single_spaces(filled) else _SPACES
    separated = reading.spool()
    if _has_row_names(filled) and lines[0].strip():
        reading.note("The header is one name short: took the first column as R's row names.")
        separated.write(SEPARATOR.encode())
    for text in _chunks(stream):
        if gaps:
            text = "\n".join(_cut(line, gaps) for line in text.split("\n"))
        else:
            text = spaces.sub(_separate, text)
        separated.write(text.encode(errors="surrogateescape"))
        reading.check_bytes(separated.tell())
    return separated


def _filled(lines: list[str]) -> list[str]:
    texts = (line.rstrip("\r\n") for line in lines)
    return [text for text in texts if text.strip() and not ROW_COUNT.fullmatch(text.strip())]


def _separate(found: re.Match[str]) -> str:
    """Quoted text and a count of rows stay, and padding at a line's ends goes."""
    return found["kept"] or ("" if found.lastgroup == "padding" else SEPARATOR)


def _are_single_spaces(filled: list[str]) -> bool:
    """Whether each space is a separator, as pandas writes, and not part of some padding."""
    if len(_widths(filled)) == 1:
        return False
    widths = Counter(_SPACE.sub(_separate, line).count(SEPARATOR) for line in filled[1:])
    return bool(widths) and 5 * max(widths.values()) >= 4 * widths.total() and "  " not in filled[0]


def _widths(lines: list[str]) -> set[int]:
    return {len(_CELL.findall(line)) for line in lines}


def _has_row_names(filled: list[str]) -> bool:
    quoted = len(filled) > 1 and all(line.startswith('"') for line in filled)
    return quoted and {width - 1 for width in _widths(filled[1:])} == _widths(filled[:1])


def _gaps(filled: list[str]) -> list[int]:
    """The columns' boundaries, from a line of dashes below the header that all rows respect."""
    if len(filled) < 2 or not _RULE.fullmatch(filled[1]):
        return []
    gaps = [found.start() for found in re.finditer(" -", filled[1])]
    return gaps if all(_keeps_to(line, gaps) for line in filled) else []


def _keeps_to(line: str, gaps: list[int]) -> bool:
    return not any(line[gap : gap + 1].strip() for gap in gaps)


def _cut(line: str, gaps: list[int]) -> str:
    text = line.rstrip("\r\n")
    if not _filled([text]) or not _keeps_to(text, gaps):
        return line
    cells = (text[start:end].strip() for start, end in pairwise([0, *gaps, len(text)]))
    quoted = ('"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in cells)
    return SEPARATOR.join(quoted) + line[len(text) :]


def _chunks(stream: IO[bytes]) -> Iterator[str]:
    """The text in chunks of whole lines, not cut within a quoted cell."""
    while lines := stream.readlines(CHUNK):
        open_quote = sum(line.count(b'"') for line in lines) % 2
        for _ in range(1_000 * open_quote):
            lines.append(stream.readline())
            if lines[-1].count(b'"') % 2:
                break
        yield b"".join(lines).decode(errors="surrogateescape")
