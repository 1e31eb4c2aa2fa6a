"""Finds the headers and rows in a text file, and yields the rows in blocks of bounded size."""

import csv
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import BinaryIO, TextIO

from ..engine.errors import InputError
from .headings import Heading, normalize_unit
from .text_decoding import decode_stream

MAX_TITLE_LINES, MAX_CELL_LINES, MAX_LINE_LENGTH = 200, 100, 100_000
BLOCK_ROWS, BLOCK_CHARACTERS = 8192, 2**20

_HAS_DIGIT = re.compile(r"\d").search
_WORD = re.compile(r"[^\s(\[]+(?:\s*[(\[][^)\]]{0,20}[)\]])?")
_COMMENT = re.compile(r'[ "]*(//|#(?!n/a|[a-z/0]+[!?]))', re.IGNORECASE)  # but not #DIV/0!
_SUMMARY = re.compile(
    r'[\s",;|]*(grand |sub)?(totals?|sum|average|avg|mean|max(imum)?|min(imum)?):?[\s",;|]', re.I
)
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t|]) *"(?:[^"]|"")*+$')
_DATA_ROW = re.compile(r'[ "]*-?\d[\d.:-]*"?[,;\t|].*[,;\t|]')
_FREE_TEXT_NAME = re.compile(r".*\b(message|msg|note|comment|remark|description|event)s?")

HeaderTest = Callable[[list[Heading]], object]


@dataclass(frozen=True)
class Header:
    """The header row of a table."""

    title: str  # the lines above the file's first header
    headings: list[Heading]
    separator: str | None  # None for white space

    def is_free_text(self, column: int) -> bool:
        """Return whether a column's name, such as `Notes`, marks it as having no readings."""
        return _FREE_TEXT_NAME.fullmatch(self.headings[column].name) is not None


@dataclass
class Block:
    """Consecutive rows under one header, which are split into cells only on demand."""

    header: Header
    line_numbers: list[int] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    @cached_property
    def rows(self) -> list[list[str]]:
        """The cells of each line."""
        return [split_line(line, self.header.separator) for line in self.lines]

    def get_cells(self, column: int) -> list[str]:
        """Return one column's cells, with "" for a row that is too short."""
        return [cells[column] if column < len(cells) else "" for cells in self.rows]


def scan_blocks(file: BinaryIO, is_header: HeaderTest, max_bytes: int) -> Iterator[Block]:
    """Yield the rows under each line that `is_header`.

    Titles, comments, rules, blank rows, totals and repeats of the header are skipped. A row of
    units under the header is taken into the headings. Errors leave the path to the caller.
    """
    if file.seek(0, os.SEEK_END) > max_bytes:
        raise InputError(f"is larger than the limit of {max_bytes >> 20:,} MiB")
    file.seek(0)
    with decode_stream(file) as text:
        yield from _group_lines(_read_lines(text), is_header)


def split_line(line: str, separator: str | None) -> list[str]:
    """Return the cells of `line`, without their quotes."""
    if not separator or '"' not in line:
        return line.split(separator) if separator else line.replace('"', " ").split()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _read_lines(text: TextIO) -> Iterator[tuple[int, str]]:
    """Yield numbered lines. A quoted cell with line breaks is joined into one line."""
    lines = enumerate(iter(partial(text.readline, MAX_LINE_LENGTH + 1), ""), 1)
    for line_number, line in lines:
        if line_number == 1 and "\0" in line[:4]:
            raise InputError("is binary, or UTF-16 with no byte order mark; save it as UTF-8 CSV")
        if '"' in line and line.count('"') % 2 and _OPEN_QUOTE.search(line):
            line = line if _COMMENT.match(line) else _join_quoted(line, line_number, lines)
        if len(line) > MAX_LINE_LENGTH:
            raise InputError(
                f"line {line_number}: is longer than the limit of {MAX_LINE_LENGTH:,} characters"
            )
        yield line_number, line.rstrip("\n\x1a").lstrip("\ufeff")


def _join_quoted(line: str, line_number: int, lines: Iterator[tuple[int, str]]) -> str:
    for _, continuation in islice(lines, MAX_CELL_LINES):
        if _DATA_ROW.match(continuation):
            break
        line = f"{line.rstrip('\n')} {continuation}"
        if line.count('"') % 2 == 0:
            return line
    raise InputError(
        f"line {line_number}: a cell's opening quote is not closed; close or remove it"
    )


def _group_lines(lines: Iterator[tuple[int, str]], is_header: HeaderTest) -> Iterator[Block]:
    title_lines: list[str] = []
    for _, header_line in islice(lines, MAX_TITLE_LINES):
        if header := _parse_header(header_line, "\n".join(title_lines), is_header):
            break
        title_lines.append(header_line)
    else:
        return
    block, size, has_rows = Block(header), 0, False
    for line_number, line in lines:
        if line == header_line:
            continue
        if _HAS_DIGIT(line):
            if line[0].isdigit() or not (_COMMENT.match(line) or _SUMMARY.match(line)):
                if size >= BLOCK_CHARACTERS or len(block.lines) == BLOCK_ROWS:
                    yield block
                    block, size = Block(header), 0
                if header.separator and line.count(header.separator) >= len(header.headings):
                    _check_extra_cells(header, line, line_number)
                block.line_numbers.append(line_number)
                block.lines.append(line)
                size, has_rows = size + len(line), True
        elif not line.strip(' \t,;|"'):
            continue
        elif other := _parse_header(line, "", is_header):
            header_line = line
            if not _is_repeat(other, header):
                if block.lines:
                    yield block
                header = other
                block, size, has_rows = Block(header), 0, False
        elif not has_rows and not _COMMENT.match(line):
            _add_units(header, line)
    if block.lines:
        yield block


def _is_repeat(other: Header, header: Header) -> bool:
    """Return whether `other` repeats `header`. Different units start a new table."""
    return len(other.headings) == len(header.headings) and all(
        new.name == old.name and new.unit in ("", old.unit)
        for new, old in zip(other.headings, header.headings, strict=True)
    )


def _parse_header(line: str, title: str, is_header: HeaderTest) -> Header | None:
    line = line.lstrip("# ")
    for separator in (*(mark for mark in ";\t,|" if mark in line), None):
        names = split_line(line, separator) if separator else _WORD.findall(line)
        if len(names) > 1 and is_header(headings := [Heading.parse(name) for name in names]):
            return Header(title, headings, separator)
    return None


def _check_extra_cells(header: Header, line: str, line_number: int) -> None:
    """Reject extra cells in a comma-separated `line`, which may come from decimal commas.

    Other separators are not checked, since XFLR5 writes more columns than it names.
    """
    cells = split_line(line, header.separator)
    if header.separator != "," or not "".join(cells[len(header.headings) :]).strip():
        return
    # RCbenchmark does not quote its last column, `App message`, which may hold commas.
    last = max(index for index, heading in enumerate(header.headings) if heading.text)
    is_text = any(map(str.isalpha, cells[last]))
    if not (is_text and header.is_free_text(last)):
        raise InputError(
            f"line {line_number}: has more cells than the header ({len(cells)}, not "
            f"{len(header.headings)}); use a point for decimals"
        )


def _add_units(header: Header, line: str) -> None:
    cells = split_line(line, header.separator)
    for column, (heading, cell) in enumerate(zip(header.headings, cells, strict=False)):
        unit = heading.unit or normalize_unit(cell.strip(" ()[]-_=:"))
        header.headings[column] = heading._replace(unit=unit)
