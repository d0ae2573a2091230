"""Pictures and text of grids."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from sarsa_envs.rendering.view import View

if TYPE_CHECKING:
    from sarsa_envs.maps.layout import Layout
    from sarsa_envs.rendering.canvas import Canvas

LONGEST_SIDE = 480
LARGEST_CELL = 64
SMALLEST_RULED_CELL = 8


def cell_pixels(shape: tuple[int, int]) -> int:
    """An even number where there is room, since video encoders want even sizes."""
    return min(max(LONGEST_SIDE // max(shape) // 2 * 2, 2), LARGEST_CELL)


def cell_view(shape: tuple[int, int]) -> View:
    """A view in which the point (column, row) is the centre of that cell."""
    (rows, columns), side = shape, cell_pixels(shape)
    return View(-0.5, columns - 0.5, rows - 0.5, -0.5, columns * side, rows * side)


def draw_layout(canvas: "Canvas", layout: "Layout") -> None:
    """Fill the picture with a map. A start that covers most of the map is left plain."""
    starts = layout.starts & (layout.starts.mean() < 0.5)
    choices = np.select([layout.walls, starts, layout.goals, layout.cliffs | layout.holes], [1, 2, 3, 4])
    canvas.mosaic(choices, ["paper", "wall", "start", "goal", "hazard"])


def draw_rulings(canvas: "Canvas", shape: tuple[int, int]) -> None:
    """Draw the lines between the cells of a `cell_view`."""
    if cell_pixels(shape) >= SMALLEST_RULED_CELL:
        rows, columns = shape
        for y in np.arange(rows - 1) + 0.5:
            canvas.line([(-0.5, y), (columns, y)], "faint")
        for x in np.arange(columns - 1) + 0.5:
            canvas.line([(x, -0.5), (x, rows)], "faint")


def cells_text(cells: np.ndarray, marks: Mapping[tuple[int, int], str]) -> str:
    """A grid of characters, with a mark in each of some (row, column) cells."""
    marked = cells.copy()
    for place, mark in marks.items():
        marked[place] = mark
    return "".join("".join(row) + "\n" for row in marked.tolist())
