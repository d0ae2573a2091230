"""Littman's soccer."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from sarsa_envs.env import Published
from sarsa_envs.finite.grid import MOVES
from sarsa_envs.games.board import COLOURS, BoardGame, destinations
from sarsa_envs.portable import portable
from sarsa_envs.rendering.cells import cells_text

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

ROWS, COLUMNS, CELLS = 4, 5, 20
NORTH, SOUTH, EAST, WEST, STAND = range(5)
BALL = 2  # the position is A's cell, B's cell, and the seat that has the ball


@portable
class Pitch(NamedTuple):
    destinations: np.ndarray

    def start(self, position: Any, rng: Any) -> None:
        position[0], position[1], position[BALL] = 1 * COLUMNS + 3, 2 * COLUMNS + 1, int(rng.random() < 0.5)

    def step(self, position: Any, actions: Any, rewards: Any, rng: Any) -> bool:
        first = int(rng.random() < 0.5)
        for seat in (first, 1 - first):
            cell, action = position[seat], actions[seat]
            if position[BALL] == seat and action == (EAST if seat else WEST):
                is_at_end = cell % COLUMNS == (COLUMNS - 1 if seat else 0)
                if is_at_end and 1 <= cell // COLUMNS <= 2:
                    rewards[seat], rewards[1 - seat] = 1.0, -1.0
                    return True
            aim = int(self.destinations[cell, action])
            if aim == position[1 - seat]:
                position[BALL] = 1 - seat
            else:
                position[seat] = aim
        return False

    def has_left(self, position: Any, seat: int) -> bool:
        return False

    def observe(self, position: Any, seat: int) -> tuple[int]:
        return (((seat * CELLS + position[0]) * CELLS + position[1]) * 2 + position[BALL],)


class Soccer(BoardGame):
    """Littman (1994). A, who is player_0, scores on the left and B on the right, for +1 and -1.

    The two moves run in random order. Moving into the other player cancels the move and gives it the ball.
    Actions are 0 north, 1 south, 2 east, 3 west and 4 stand. The observation numbers the player's own
    seat, both cells and who has the ball. The goal mouths (rows 1 and 2) and the starts are second-hand
    and were not checked against the paper.
    """

    shape = ROWS, COLUMNS

    def __init__(self, max_cycles: int = 100, render_mode: str | None = None) -> None:
        up, right, down, left = MOVES
        super().__init__(
            Pitch(destinations(self.shape, np.array([up, down, right, left, (0, 0)]))),
            spaces.Box(0, np.array([CELLS - 1, CELLS - 1, 1]), dtype=np.int64),
            spaces.Discrete(2 * CELLS * CELLS * 2),
            (5, 5),
            Published(gamma=0.9),
            max_cycles,
            render_mode,
        )

    def draw_scenery(self, canvas: "Canvas") -> None:
        super().draw_scenery(canvas)
        for x, colour in zip((-0.5, COLUMNS - 0.5), COLOURS, strict=True):
            canvas.box((x - 0.1, 0.5), (x + 0.1, 2.5), colour)

    def draw_state(self, canvas: "Canvas") -> None:
        super().draw_state(canvas)
        holder = self.position[BALL]
        row, column = self.place(self.position[holder])
        canvas.disc((column + (0.3 if holder else -0.3), row + 0.25), 8, "ink")

    def describe(self) -> str:
        """The player with the ball is a capital letter."""
        names = "aB" if self.position[BALL] else "Ab"
        return cells_text(
            np.full(self.shape, "."), dict(zip(map(self.place, self.position), names, strict=False))
        )
