"""What an xlsx archive says that calamine does not: its true size, hidden rows, stale formulas."""

import posixpath
import re
import shutil
import zipfile
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from core.errors import InputError
from core.reading.archives import as_damage, is_workbook
from core.reading.grid import FileReading, damaged

CHUNK = 2**22
CELL_BYTES = 32  # what calamine sets aside for each cell of a sheet's rectangle, filled or not

_FILLED_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,7})([0-9]{1,10})["'][^<>]*+(?<!/)>""")
_BARE_CELL = re.compile(rb"""<(?:\w{1,20}:)?c(?=[\s/>])(?![^<>]*\sr\s*=)""")
_ROW_NUMBER = re.compile(rb"""\sr\s*=\s*["']([0-9]{1,10})["']""")
_FORMULA_OR_HIDDEN = re.compile(rb"""[<:]f[\s/>]|hidden\s*=\s*["'][1t]""")


@dataclass
class Marks:
    """Rows of one sheet, by their numbers from 1."""

    hidden: set[int] = field(default_factory=set)
    uncalculated: dict[int, str] = field(default_factory=dict)  # with the address of such a cell


def check_archive(stream: IO[bytes], reading: FileReading) -> None:
    """Refuse a workbook that would unpack, or spread out in memory, past the limit."""
    with as_damage("Excel"), zipfile.ZipFile(stream) as archive:
        if not is_workbook(archive):
            raise InputError("unsupported_format", "The file is an archive within an archive.")
        reading.check_bytes(sum(member.file_size for member in archive.infolist()))
        # Reading each member also catches one that is larger than it says, by its checksum.
        for member in archive.infolist():
            with archive.open(member) as content:
                reading.check_bytes(CELL_BYTES * _rectangle(content))


def repack(stream: IO[bytes], reading: FileReading) -> IO[bytes]:
    """Rewrite the zip. Calamine refuses one whose local and central headers differ."""
    repacked = reading.spool()
    with zipfile.ZipFile(stream) as archive, zipfile.ZipFile(repacked, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            with archive.open(name) as source, copy.open(name, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
    return repacked


def read_marks(stream: IO[bytes], sheet: str) -> Marks:
    try:
        with zipfile.ZipFile(stream) as archive:
            part, to_calculate = _find_sheet(archive, sheet)
            with archive.open(part) as content:
                if not _may_have_marks(content):  # parsing is slow, and most sheets have none
                    return Marks()
            with archive.open(part) as content:
                return _MarkFinder(to_calculate).marks(content)
    except (KeyError, StopIteration, ValueError, ElementTree.ParseError, expat.ExpatError) as error:
        raise damaged("Excel") from error


def _may_have_marks(content: IO[bytes]) -> bool:
    overlap = b""
    while chunk := content.read(CHUNK):
        if _FORMULA_OR_HIDDEN.search(overlap + chunk):
            return True
        overlap = chunk[-64:]
    return False


def _find_sheet(archive: zipfile.ZipFile, sheet: str) -> tuple[str, bool]:
    """The sheet's member, and whether its writer left the formulas for Excel to calculate."""
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    path = min((name for name in members if name.endswith("workbook.xml")), key=len)
    folder, name = posixpath.split(path)
    book = ElementTree.fromstring(archive.read(members[path]))
    links = ElementTree.fromstring(
        archive.read(members[posixpath.join(folder, "_rels", f"{name}.rels")])
    )
    entry = next(found for found in book.iterfind(".//{*}sheet") if found.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(found.attrib["Target"] for found in links if found.get("Id") == link)
    part = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/").lower()
    settings = book.iterfind("{*}calcPr")
    return members[part], any(found.get("fullCalcOnLoad") in ("1", "true") for found in settings)


class _MarkFinder:
    """Finds hidden rows, and formulas with no result or with the 0 that some writers leave."""

    def __init__(self, to_calculate: bool) -> None:
        self._to_calculate, self._marks = to_calculate, Marks()
        self._row = self._column = 0
        self._cell: dict[str, str] = {}
        self._tag, self._formula, self._result = "", False, ""
        self._zeros: dict[int, dict[int, str]] = {}  # by column, then by row
        self._calculated: set[int] = set()  # columns in which some formula has another result

    def marks(self, content: IO[bytes]) -> Marks:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.ParseFile(content)
        for column in self._zeros.keys() - self._calculated:
            self._marks.uncalculated |= self._zeros[column]
        return self._marks

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._tag = tag = tag.rpartition(":")[2]
        if tag == "c":
            self._cell, self._formula, self._result = attributes, False, ""
            letters = attributes.get("r", "").rstrip("0123456789")[:7]
            self._column = _column_number(letters.encode()) or self._column + 1
        elif tag == "f":
            self._formula = True
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
            if attributes.get("hidden") in ("1", "true"):
                self._marks.hidden.add(self._row)

    def _text(self, text: str) -> None:
        if self._formula and self._tag in ("v", "t"):
            self._result += text.strip()

    def _end(self, tag: str) -> None:
        if not self._formula or tag.rpartition(":")[2] != "c":
            return
        self._formula = False
        address = self._cell.get("r", f"R{self._row}C{self._column}")
        if not self._result and self._cell.get("t") != "str":  # as text, "" is a result
            self._marks.uncalculated[self._row] = address
        elif self._to_calculate and self._result in ("", "0", "0.0"):
            self._zeros.setdefault(self._column, {})[self._row] = address
        else:
            self._calculated.add(self._column)


def _rectangle(content: IO[bytes]) -> int:
    """How many cells lie between A1 and the furthest filled row and column."""
    height = width = 0
    overlap = b""
    while chunk := content.read(CHUNK):
        if cells := _FILLED_CELL.findall(overlap + chunk):
            height = max(height, *map(int, {row for _, row in cells}))
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
        if _BARE_CELL.search(chunk):  # a cell with no address follows the one before it
            rows = chunk.split(b"row")
            numbers = map(int, _ROW_NUMBER.findall(overlap + chunk))
            height = max([height + len(rows) // 2, *numbers])
            width = max(width, *(len(_BARE_CELL.findall(row)) for row in rows))
        overlap = chunk[-1024:]
    return height * width


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(reversed(letters.upper())))
