"""A map of cells, for the discrete and the continuous grids alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sarsa_envs import checks
from sarsa_envs.maps import known as maps
from sarsa_envs.maps.text import Drawing, MapSource, read_drawing

WALL, FREE, START, GOAL, HOLE, CLIFF = "#.SGHC"
MEANINGS = {WALL: "wall", FREE: "free", START: "start", GOAL: "goal", HOLE: "hole", CLIFF: "cliff"}
USUAL = dict.fromkeys("#%X@T1", WALL) | dict.fromkeys(".F0", FREE) | {"S": START, "G": GOAL, "H": HOLE}
# In the MovingAI benchmarks, G is ground and S is swamp.
MOVING_AI = dict.fromkeys(".GS", FREE) | dict.fromkeys("@OTW", WALL)


@dataclass(frozen=True, eq=False)
class Layout:
    """`cells[row, column]` is a symbol, with row 0 at the top."""

    cells: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.cells.shape

    @property
    def walls(self) -> np.ndarray:
        return self.cells == WALL

    @property
    def starts(self) -> np.ndarray:
        return self.cells == START

    @property
    def goals(self) -> np.ndarray:
        return self.cells == GOAL

    @property
    def cliffs(self) -> np.ndarray:
        return self.cells == CLIFF

    @property
    def holes(self) -> np.ndarray:
        return self.cells == HOLE

    def __str__(self) -> str:
        return "\n".join(map("".join, self.cells))


def read_layout(source: MapSource, legend: Any = None, start: Any = None, goal: Any = None) -> Layout:
    """A checked map, from its text, a list of its rows, or the path of its file.

    `legend` gives symbols their meanings, as in `{"W": "wall"}`. `start` and `goal` are a (row, column) or a
    list of them, and replace those that are drawn.
    """
    named = _named_symbols(legend)
    frees = {symbol for symbol, meaning in (USUAL | named).items() if meaning == FREE}
    drawing = read_drawing(source, frees, named)
    cells = _cells(drawing, named)
    for symbol, places in ((START, start), (GOAL, goal)):
        if places is not None:
            cells[cells == symbol] = FREE
    for symbol, places in ((START, start), (GOAL, goal)):
        if places is not None:
            _mark(cells, symbol, places)
    layout = Layout(cells)
    is_tested = any(source is own for own in vars(maps).values()) and start is None and goal is None
    if not is_tested:
        _check_paths(layout, drawing)
    return layout


def _named_symbols(legend: Any) -> dict[str, str]:
    """The user's symbols, each with the symbol that the suite has for its meaning."""
    if not isinstance(legend, Mapping | None):
        raise ValueError(f'legend must give each symbol its meaning, as in {{"W": "wall"}}; got {legend!r}.')
    own = {meaning: symbol for symbol, meaning in MEANINGS.items()}
    named = {}
    for symbol, meaning in (legend or {}).items():
        word = MEANINGS.get(str(meaning), str(meaning).lower())
        named[str(symbol)] = own[checks.one_of(f"meaning of {symbol!r} in legend", word, own)]
    return named


def _cells(drawing: Drawing, named: dict[str, str]) -> np.ndarray:
    usual = MOVING_AI if drawing.is_moving_ai else USUAL
    known = usual | {" ": FREE} | {symbol.upper(): own for symbol, own in named.items()}
    drawn = set().union(*drawing.rows)
    meanings = {symbol: named.get(symbol) or known.get(symbol.upper()) for symbol in drawn}
    for number, row in zip(drawing.line_numbers, drawing.rows, strict=True):
        if None in meanings.values() and (strange := [k for k, s in enumerate(row) if not meanings[s]]):
            raise ValueError(
                f"{drawing.name}, line {number}, character {strange[0] + 1}: {row[strange[0]]!r} is no map "
                "symbol. Write only the map's rows, with # wall, . free, S start, G goal and H hole, or name "
                f"it, as in legend={{{row[strange[0]]!r}: 'wall'}}."
            )
    for number, row in zip(drawing.line_numbers, drawing.rows, strict=True):
        if len(row) != len(drawing.rows[0]):
            raise ValueError(
                f"{drawing.name}, line {number}: this row has {len(row)} cells, but line "
                f"{drawing.line_numbers[0]} has {len(drawing.rows[0])}. Make all rows equally long."
            )
    guessed = {symbol.upper() for symbol in drawn} - {symbol.upper() for symbol in named}
    for kind in () if drawing.is_moving_ai else (WALL, FREE):
        # Beside #, others draw a goal as X and a player as @. Trees come with @.
        alike = sorted(symbol for symbol in guessed if usual.get(symbol) == kind)
        if (len(alike) > 1 and alike != ["@", "T"]) or alike == ["T"]:
            raise ValueError(
                f"{drawing.name} is ambiguous: {' and '.join(alike)} may or may not mean {MEANINGS[kind]}. "
                f"Say what each means, as in legend={{{alike[-1]!r}: {MEANINGS[kind]!r}}}."
            )
    return np.array([[meanings[symbol] for symbol in row] for row in drawing.rows], "U1", ndmin=2)


def _mark(cells: np.ndarray, symbol: str, places: Any) -> None:
    name, listed = MEANINGS[symbol], np.array(places, object, ndmin=2)
    if listed.ndim != 2 or listed.shape[1] != 2:
        raise ValueError(
            f"{name} must be a (row, column), counted from 0, or a list of them; got {places!r}."
        )
    for given_row, given_column in listed:
        row = checks.whole_number(f"The {name}'s row", given_row, 0, cells.shape[0] - 1)
        column = checks.whole_number(f"The {name}'s column", given_column, 0, cells.shape[1] - 1)
        if cells[row, column] not in (FREE, symbol):
            raise ValueError(
                f"The {name} {row, column} is a {MEANINGS[cells[row, column]]}. Choose a free cell."
            )
        cells[row, column] = symbol


def _check_paths(layout: Layout, drawing: Drawing) -> None:
    from scipy import ndimage  # it takes a quarter of a second

    for symbol in (START, GOAL):
        if not (layout.cells == symbol).any():
            raise ValueError(
                f"{drawing.name} has no {MEANINGS[symbol]}. Mark a cell with {symbol}, or pass "
                f"{MEANINGS[symbol]}=(row, column)."
            )
    regions, _ = ndimage.label(~layout.walls & ~layout.cliffs & ~layout.holes)
    for cells, others, problem in (
        (layout.goals, layout.starts, "this goal cannot be reached from any start"),
        (layout.starts, layout.goals, "no goal can be reached from this start"),
    ):
        for row, column in np.argwhere(cells & ~np.isin(regions, regions[others]))[:1]:
            raise ValueError(
                f"{drawing.name}, line {drawing.line_numbers[row]}, cell {column + 1}: {problem}. "
                "Open a path of free cells that share sides."
            )
