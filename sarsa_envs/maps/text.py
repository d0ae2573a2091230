"""From a map's text to its rows of symbols. Where a blank could be a cell or only spacing, it refuses."""

import csv
import os
import re
import textwrap
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

MAX_SIDE = 1_024
MAX_FILE_BYTES = 8 * MAX_SIDE**2
MapSource = str | os.PathLike[str] | Sequence[Any] | np.ndarray
Lines = dict[int, str]  # by their numbers
_MOVING_AI = re.compile(r"\s*type\s+\w+\s+height\s+(\d+)\s+width\s+(\d+)\s+map\b", re.IGNORECASE)


class Drawing(NamedTuple):
    name: str  # what errors call the map
    rows: list[list[str]]
    line_numbers: list[int]
    is_moving_ai: bool = False


def read_drawing(source: MapSource, frees: Collection[str], named: Collection[str]) -> Drawing:
    """`frees` are the symbols of a free cell, and `named` those that the user has given a meaning."""
    if (rows := _listed_cells(source)) is not None:
        return _within_limit(Drawing("The map", rows, list(range(1, len(rows) + 1))))
    name, text = _text(source)
    if header := _MOVING_AI.match(text):
        text = "\n" * header[0].count("\n") + text[header.end() :]
    lines = dict(enumerate(text.split("\n"), 1))
    has_frees = any(symbol in text or symbol in text.upper() for symbol in frees)
    delimiter = next((mark for mark in ",;\t" if mark not in named and _separates(mark, text)), None)
    if delimiter:
        cells = _delimited(name, lines, delimiter, " " in named, has_frees)
    elif " " in named:
        cells = {number: list(line) for number, line in lines.items() if line}
    elif has_frees:
        cells = _spaced(name, lines, named)
    else:
        cells = _with_blank_cells(name, lines)
    drawing = Drawing(name, list(cells.values()), list(cells), bool(header))
    if header and (len(cells), *{len(row) for row in drawing.rows}) != (int(header[1]), int(header[2])):
        raise ValueError(f"{name} lacks the {header[1]} rows of {header[2]} in its header. Is it cut off?")
    return _within_limit(drawing)


def _separates(mark: str, text: str) -> bool:
    return bool(re.search(rf"[^\s,;][ {mark}]*{mark} *[^\s,;]", text))


def _delimited(
    name: str, lines: Lines, delimiter: str, blanks_are_named: bool, has_frees: bool
) -> dict[int, list[str]]:
    """Cells as a spreadsheet saves them. It pads rows with empty ones, which count only by the legend."""
    margin = "" if blanks_are_named else " \t,;"
    rows = {number: line.rstrip(margin).lstrip(margin[:2]) for number, line in lines.items()}
    cells = {number: _fields(name, row, delimiter) for number, row in rows.items() if row}
    for number, line in {} if blanks_are_named else lines.items():
        is_padded = line.strip(" ") != line.strip(" " + delimiter)
        if " " in cells.get(number, ()) or (is_padded and not has_frees):
            raise _ambiguous(name, number)
    return cells


def _fields(name: str, row: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() or " " for cell in next(csv.reader([row], delimiter=delimiter))]
    except csv.Error as error:
        raise ValueError(f"{name} cannot be read as cells: {error}.") from None


def _spaced(name: str, lines: Lines, named: Collection[str]) -> dict[int, list[str]]:
    """The rows of a map that has a symbol for free cells, so that blanks are only spacing."""
    padding = " \t" + "".join(mark for mark in ",;" if mark not in named)
    rows = {number: line.strip().rstrip(padding) for number, line in lines.items()}
    rows = {number: row for number, row in rows.items() if row}
    if not any(" " in row for row in rows.values()):
        return {number: list(row) for number, row in rows.items()}
    for number, row in rows.items():
        is_even = len(set(re.findall(r" +", row))) == 1 or any(len(symbol) > 1 for symbol in named)
        if not is_even or any(len(cell) > 1 and cell not in named for cell in row.split()):
            raise _ambiguous(name, number)
    return {number: row.split() for number, row in rows.items()}


def _with_blank_cells(name: str, lines: Lines) -> dict[int, list[str]]:
    """The rows of a map with no symbol for free cells, in which a blank is one."""
    drawn = {number: line for number, line in lines.items() if line.strip()}
    if not drawn:
        return {}
    trimmed = textwrap.dedent("\n".join(line.rstrip() for line in drawn.values())).split("\n")
    border = {*trimmed[0], *trimmed[-1], *(row[:1] for row in trimmed), *(row[-1:] for row in trimmed)}
    blanks = [number for number, line in lines.items() if " " in line]
    has_blank_row = any(min(drawn) < number < max(drawn) for number in set(blanks) - set(drawn))
    if len(border) == 1 and len(trimmed) > 2 and not has_blank_row:  # walled in: blanks outside are no cells
        return {number: list(row) for number, row in zip(drawn, trimmed, strict=True)}
    has_margin = any(lines[number] != row for number, row in zip(drawn, trimmed, strict=True))
    is_spaced = all(re.fullmatch(r"\S( \S)*", row) for row in trimmed)
    is_whole = len({len(line) for line in drawn.values()}) == 1 and all(
        any(line[side] != " " for line in drawn.values()) for side in (0, -1)
    )
    has_gap = set(blanks) - set(drawn) or len(drawn) <= max(drawn) - min(drawn)
    if blanks and (is_spaced or has_gap or (has_margin and not is_whole)):
        raise _ambiguous(name, blanks[0])
    return {number: list(line) for number, line in drawn.items()}


def _ambiguous(name: str, number: int) -> ValueError:
    return ValueError(
        f"{name}, line {number} is ambiguous: its blanks may be free cells, or only spacing. Write only "
        'the rows, with . for a free cell or, if every blank is one, pass legend={" ": "free"}.'
    )


def _within_limit(drawing: Drawing) -> Drawing:
    if max([len(drawing.rows), *map(len, drawing.rows)]) > MAX_SIDE:
        raise ValueError(f"{drawing.name} is past the limit of {MAX_SIDE:,} cells a side. Use a smaller map.")
    return drawing


def _listed_cells(source: Any) -> list[list[str]] | None:
    """The cells of an array or a list of lists, such as a grid of 0 and 1 or FrozenLake's `desc`."""
    rows = source.tolist() if isinstance(source, np.ndarray) else source
    if not (
        isinstance(rows, list | tuple) and all(isinstance(row, list | tuple | np.ndarray) for row in rows)
    ):
        return None
    return [[_symbol(cell) for cell in row] for row in rows]


def _symbol(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode()
    return f"{cell:g}" if isinstance(cell, int | float | np.number) else str(cell)


def _text(source: Any) -> tuple[str, str]:
    """What errors call the map, and its text with plain line ends."""
    name = "The map"
    if isinstance(source, str) and _is_file_name(source):
        source = Path(source)
    if isinstance(source, os.PathLike):
        name, source = str(source), _read(Path(source).expanduser())
    elif isinstance(source, list | tuple | np.ndarray) and all(isinstance(row, str) for row in source):
        source = "\n".join(row.rstrip("\r\n") for row in source)
    if not isinstance(source, str):
        raise ValueError(f"layout must be a text map, a list of its rows, or a file's path; got {source!r}.")
    if len(source) > MAX_FILE_BYTES:
        raise ValueError(f"{name} is past the limit of {MAX_SIDE:,} cells a side. Use a smaller map.")
    return name, "\n".join(source.removeprefix("\ufeff").replace("\xa0", " ").splitlines())


def _is_file_name(text: str) -> bool:
    is_one_line = len(text.splitlines()) == 1
    return is_one_line and (
        os.path.isfile(text) or bool(re.search(r"[/\\]|\w\.(?![SGFHXT01]+$)\w{2,4}$", text, re.IGNORECASE))
    )


def _read(path: Path) -> str:
    if not path.is_file():
        raise FileNotFoundError(f"There is no map file {path}. Check the path, or pass the map's text.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is too large for a map of up to {MAX_SIDE:,} cells a side.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save the map as plain text in UTF-8.") from None
