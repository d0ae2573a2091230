"""Hu and Wellman's first grid game."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from sarsa_envs.env import Published
from sarsa_envs.finite.grid import MOVES
from sarsa_envs.games.board import COLOURS, NAMES, BoardGame, destinations
from sarsa_envs.portable import portable
from sarsa_envs.rendering.cells import cells_text

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

CELLS = 9
STARTS, GOALS = (6, 8), (2, 0)


@portable
class Crossing(NamedTuple):
    destinations: np.ndarray

    def start(self, position: Any, rng: Any) -> None:
        position[0], position[1] = STARTS

    def step(self, position: Any, actions: Any, rewards: Any, rng: Any) -> bool:
        a = int(self.destinations[position[0], actions[0]])
        b = int(self.destinations[position[1], actions[1]])
        if a == b and a != GOALS[0] and a != GOALS[1]:
            rewards[0] = rewards[1] = -1.0
            return False
        position[0], position[1] = a, b
        rewards[0], rewards[1] = 100.0 * (a == GOALS[0]), 100.0 * (b == GOALS[1])
        return a == GOALS[0] or b == GOALS[1]

    def has_left(self, position: Any, seat: int) -> bool:
        return False

    def observe(self, position: Any, seat: int) -> tuple[int]:
        return ((seat * CELLS + position[0]) * CELLS + position[1],)


class GridGame(BoardGame):
    """Hu and Wellman (2003), game 1. From a bottom corner to the opposite top corner, for 100.

    The first arrival ends the game. Aiming at the same cell, unless it is a goal, costs each 1 and
    bounces both back. Actions are 0 up, 1 right, 2 down and 3 left. The observation numbers the
    player's own seat and both cells.
    """

    shape = 3, 3

    def __init__(self, max_cycles: int = 100, render_mode: str | None = None) -> None:
        super().__init__(
            Crossing(destinations(self.shape, MOVES)),
            spaces.Box(0, CELLS - 1, (2,), np.int64),
            spaces.Discrete(2 * CELLS * CELLS),
            (4, 4),
            Published(gamma=0.99),
            max_cycles,
            render_mode,
        )

    def draw_scenery(self, canvas: "Canvas") -> None:
        super().draw_scenery(canvas)
        for goal, colour in zip(GOALS, COLOURS, strict=True):
            row, column = self.place(goal)
            canvas.box((column - 0.45, row - 0.45), (column + 0.45, row + 0.45), colour)
            canvas.box((column - 0.39, row - 0.39), (column + 0.39, row + 0.39), "paper")

    def describe(self) -> str:
        """Players are capital letters, and their goals small ones."""
        marks = zip(map(self.place, [*GOALS, *self.position]), NAMES.lower() + NAMES, strict=True)
        return cells_text(np.full(self.shape, "."), dict(marks))
