"""Where the table is among a file's rows: titles above it, units within, totals below."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from core.cells.dates import read_date
from core.cells.numerals import is_censored, read_number
from core.cells.text import PADDING, MissingTokens, counted, name_key, quote
from core.errors import InputError
from core.reading.grid import FORMATS, FileReading, Misquoted, Row, empty_file

HEAD_ROWS = 100  # how many rows are looked at to find the header

_MISSING = MissingTokens()
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%‰€$£]|(deg |°) ?[cf]|[\w*^µ.]+/[\w/.²^]+|/\w+|[kmµunp]?[gl]|[cm]?m|fl"
    r"|y|yrs?|years?|months?|weeks?|d|days?|h|hours?|min|minutes|s|ms"
    r"|mm ?hg|kpa|bpm|units?|usd|eur|gbp|points",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-+=:| ]*(---|===)[-+=:| ]*")  # what SQL clients print below the header
_TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|totale|totaal|totalt|sum|summe|summa|suma|gesamt(summe|ergebnis)?"
    r"|toplam|razem|mean|median|average|mittelwert)( ?\(.*\))?:?",
    re.IGNORECASE,
)
ROW_COUNT = re.compile(
    r"\(?\d+ (rows?|records?)( affected| selected)?\)?\.?|```|Completion time:.*"
)
_IDENTIFIER = re.compile(r"id\b|\b(no|nr|mrn|index|row)\b|patient|visit|case|record|subject|number")


@dataclass(frozen=True)
class Layout:
    header: list[str]
    start: int  # how many of the rows come before the data
    line: int  # of the header


def is_blank(cells: list[str]) -> bool:
    return not any(cell.strip(PADDING) for cell in cells)


def find_layout(head: list[Row], reading: FileReading) -> Layout:
    """The header, and where the data start, from the first rows of a file."""
    rows = [[cell.strip(PADDING) for cell in cells] for _, cells in head]
    if not any(map(any, rows)):
        raise empty_file()
    if (line := reading.options.header_row) is not None:
        place = next((i for i, row in enumerate(head) if row[0] == line and any(rows[i])), None)
        if place is None:
            raise InputError("no_header", f"`header_row` is {line}, but that row has no names.")
    elif reading.wanted is not None:
        place = _row_with_inputs(rows, reading.wanted)
    else:
        place = _header_place(rows)
        _check_is_header(head[place][0], rows[place], rows[place + 1 :])
    if titles := sum(map(any, rows[:place])):
        reading.note(f"Skipped {counted(titles, 'title row')} above the header.")
    header, start = rows[place], place + 1
    if start < len(rows) and _RULE.fullmatch("".join(rows[start])) and len(header) > 1:
        start += 1
    elif not reading.scoring and start < len(rows) and _is_units(rows[start], rows[start + 1 :]):
        reading.note(f"Skipped row {head[start][0]}, which holds units or labels, not values.")
        start += 1
    header = _fit_to_rows(header, [row for row in rows[start:] if any(row)], reading)
    reading.check_columns(len(header))
    return Layout(header, start, head[place][0])


def _row_with_inputs(rows: list[list[str]], wanted: frozenset[str]) -> int:
    best, most = next(i for i, row in enumerate(rows) if any(row)), 0
    for place, row in enumerate(rows):
        found = len(wanted.intersection(map(name_key, row)))
        if found > most:
            best, most = place, found
        if most == len(wanted):
            break
    return best


def _is_value(cell: str) -> bool:
    return bool(read_number(cell) or read_date(cell))


def _is_word(cell: str) -> bool:
    return cell not in _MISSING and not _is_value(cell) and not is_censored(cell)


def _is_name(cell: str) -> bool:
    return _is_word(cell) or cell in ("na", "NA")  # sodium


def _count_names(row: list[str]) -> int:
    return len(set(row) - {""})


def _header_place(rows: list[list[str]]) -> int:
    """The first filled row, unless a later one is plainly the header and this one a title."""
    filled = [place for place, row in enumerate(rows) if any(row)]
    width = Counter(len(rows[place]) for place in filled).most_common(1)[0][0]
    best = filled[0]
    for place in filled[1:30]:
        if _outranks(rows, place, best, width):
            best = place
        elif _count_names(rows[best]) >= max(width - 1, 3) and any(map(_is_value, rows[place])):
            break  # the data have begun
    return best


def _outranks(rows: list[list[str]], place: int, best: int, width: int) -> bool:
    """Whether row `place` is a likelier header than the earlier row `best`."""
    above, row = rows[best], rows[place]
    # Below the names of groups, `BP` and `HR` may come again in each.
    grouped = place == best + 1 and all(row) and 2 <= _count_names(above) <= len(row) / 2
    if _count_names(row) <= _count_names(above) and not grouped:
        return False
    if _count_names(above) == 1 and _count_names(row) >= 3 and len(row) >= width - 1:
        return True  # below a lone title, even years may be names
    if not all(_is_name(cell) for cell in row if cell):
        return False
    indexed = not above[0] and _count_names(above) == len(above) - 1  # as pandas and R write
    if (
        place == best + 1
        and not indexed
        and _is_below_groups(above, row, rows[place + 1 :])
        and not _has_units(row)
    ):
        return True  # the row above names groups of columns
    between = rows[best:place]
    if any(_count_names(other) >= _count_names(row) for other in between):
        return False
    if above[0] and 2 * _count_names(above) <= _count_names(row):
        return True
    set_off = not all(map(any, between)) or len(above) < width - 1 or any(map(_is_value, above))
    return set_off and bool(above[0]) and _count_names(above) <= 4


def _value_columns(row: list[str], below: list[list[str]]) -> list[str]:
    """The cells of `row` that stand above columns of numbers or dates."""
    cells = []
    for place, cell in enumerate(row):
        column = [r[place] for r in below[:20] if place < len(r) and r[place] not in _MISSING]
        if column and 4 * sum(map(_is_value, column)) >= 3 * len(column):
            cells.append(cell)
    return cells


def _check_is_header(line: int, row: list[str], below: list[list[str]]) -> None:
    if any(character < " " and character not in "\t\r\n" for character in "".join(row)):
        raise InputError(
            "unsupported_format",
            f"The file is not a table in a known format. Send {FORMATS}; or set `encoding` if it "
            "is UTF-16 with no byte-order mark.",
        )
    cells = [cell for cell in _value_columns(row, below) if cell not in _MISSING]
    if not cells or not all(map(_is_value, cells)):
        return
    in_sequence = all(cell.isdecimal() and len(cell) < 5 for cell in cells) and all(
        int(second) == int(first) + 1 for first, second in pairwise(cells)
    )
    if not in_sequence or (len(cells) == 1 and cells != ["0"]):  # years, or pandas' 0, 1, 2
        raise InputError(
            "no_header",
            f"Row {line} holds values, such as {quote(cells[0])}, where column names should be. "
            f"Add a header, or set `header_row` to the row that has the names.",
        )


def _has_units(row: list[str]) -> bool:
    filled = [cell for cell in row if cell not in ("", "-")]
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in filled) > len(filled)


def _is_labels(row: list[str], below: list[list[str]]) -> bool:
    cells = _value_columns(row, below)
    return bool(cells) and all(map(_is_word, cells)) and len(set(cells)) == len(cells)


def _is_below_groups(above: list[str], row: list[str], below: list[list[str]]) -> bool:
    """Whether `above` names groups of columns, and `row` the columns within each group."""
    group, paired = "", []
    for name, cell in zip_longest(above, row, fillvalue=""):
        group = name or group
        paired.append(f"{group}\n{cell}")
    cells, named = _value_columns(row, below), _value_columns(paired, below)
    # A row of one repeated word, or of that and `NA`, is a patient with no values, not a header.
    enough = len(set(filter(_is_word, cells))) >= min(2, max(1, len(cells)))
    return enough and all(map(_is_name, cells)) and len(set(named)) == len(named)


def _is_units(row: list[str], below: list[list[str]]) -> bool:
    if any(map(_is_value, row)):
        return False
    cells = [cell for cell in _value_columns(row, below) if cell not in _MISSING]
    return (_has_units(cells) and _has_units(row)) or (
        len(cells) >= 3 and all(row) and _is_labels(row, below)
    )


def _fit_to_rows(header: list[str], rows: list[list[str]], reading: FileReading) -> list[str]:
    """Adjust a header that is one name short of every row, or has extra trailing separators."""
    widths = {len(row) for row in rows}
    if len(widths) != 1:
        return header
    (width,) = widths
    if width < len(header) and not any(header[width:]):
        return header[:width]
    # An unquoted decimal comma also adds a cell, so a few rows are too little to go by.
    if width == len(header) + 1 and len(rows) >= 5:
        first = [row[0] for row in rows]
        if not any(row[-1] for row in rows):
            return [*header, ""]
        counts_up = all(cell.isdecimal() and len(cell) < 10 for cell in first) and all(
            int(a) < int(b) for a, b in pairwise(first)
        )
        names_ids = _IDENTIFIER.search(header[0].lower().replace("_", " "))
        if counts_up and not names_ids and not reading.scoring:
            reading.note("The header is one name short: took the first column as R's row names.")
            return ["", *header]
    return header


class BodyRows:
    """One pass over the rows below the header, which lets through those that are data."""

    def __init__(self, width: int, reading: FileReading) -> None:
        self._width, self._reading = width, reading
        self._seen = self._blank = 0
        self.footer: set[int] = set()  # the lines that were skipped as such

    def count(self, rows: int) -> None:
        self._seen += rows
        self._reading.check_rows(self._seen)

    def data(self, rows: list[Row], last: bool) -> list[list[str]]:
        if last:
            rows = rows[: self._end(rows)]
        first = self._seen
        self.count(len(rows))
        data = []
        for case, (line, cells) in enumerate(rows, first):
            if isinstance(cells, Misquoted):
                fault = f"Line {line} has a quote that is not closed, or a cell that is too long."
                data.append(self._flag(case, cells, fault))
            elif is_blank(cells):
                self._blank += 1
                if self._reading.scoring:
                    data.append([""] * self._width)
            elif len(cells) == self._width:
                data.append(cells)
            else:
                count = counted(len(cells), "cell")
                fault = f"Line {line} has {count}, but the header has {self._width}."
                if not self._reading.flags_lines:
                    raise self._ragged(fault)
                data.append(self._flag(case, cells, fault))
        if last and self._blank:
            rows_text = counted(self._blank, "empty row")
            scoring = self._reading.scoring
            self._reading.note(
                f"Kept {rows_text} as cases." if scoring else f"Skipped {rows_text}."
            )
        return data

    def _flag(self, case: int, cells: list[str], fault: str) -> list[str]:
        """Record an unreadable line, and keep only its first cell: the others may have shifted."""
        self._reading.untidy[case] = fault
        return cells[:1] + [""] * (self._width - 1)

    def _ragged(self, fault: str) -> InputError:
        flag = " With invalid=flag, that case alone is undetermined." * self._reading.scoring
        return InputError(
            "ragged_row",
            f"{fault} Put a cell that holds the separator in quotes, complete the line, or set "
            f"`separator` or `header_row`.{flag}",
        )

    def _end(self, rows: list[Row]) -> int:
        """How many of the last rows come before the footer."""
        end = len(rows)
        if self._reading.scoring:
            # Drop trailing blank lines, except in a single column, where they are empty cells.
            while end and self._width > 1 and len(rows[end - 1][1]) <= 1:
                if not is_blank(rows[end - 1][1]):
                    break
                end -= 1
            return end
        filled = [place for place, (_, cells) in enumerate(rows) if not is_blank(cells)]
        count = self._reading.options.footer_rows
        if count is None:
            count = self._footer_rows(rows, filled)
        elif count > len(filled):
            raise InputError("bad_option", "`footer_rows` is more than can be a footer.")
        for place in filled[len(filled) - count :]:
            self.footer.add(rows[place][0])
            first = next(cell for cell in rows[place][1] if cell.strip(PADDING))
            self._reading.note(
                f"Skipped row {rows[place][0]} ({quote(first)}) as a total or a footnote. "
                "To keep it, set `footer_rows` to 0."
            )
        return filled[len(filled) - count - 1] + 1 if count < len(filled) else 0

    def _footer_rows(self, rows: list[Row], filled: list[int]) -> int:
        footer = 0
        for count, place in enumerate(reversed(filled[1:][-10:]), 1):
            cells = [cell.strip(PADDING) for cell in rows[place][1]]
            texts = [cell for cell in cells if cell]
            lone = len(texts) == 1
            if (lone and ROW_COUNT.fullmatch(texts[0])) or _is_total(cells, rows[:place]):
                footer = count
            elif not (lone and self._width > 2 and " " in cells[0] and _is_word(cells[0])):
                break
            elif is_blank(rows[place - 1][1]):  # remarks count only if set off from the table
                footer = count
        return footer


def _is_total(cells: list[str], above: list[Row]) -> bool:
    words = [(place, cell) for place, cell in enumerate(cells) if cell != "-" and _is_word(cell)]
    if len(words) != 1 or len(cells) == 1:
        return False
    ((place, label),) = words
    if any(cells[:place]) or not _TOTAL.fullmatch(label):
        return False
    # `Total` may also be a kind of hip replacement, but then other rows have it too.
    return all(name_key("".join(row[place : place + 1])) != name_key(label) for _, row in above)
