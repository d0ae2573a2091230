"""Finite tasks on a text map."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sarsa_envs.env import Published
from sarsa_envs.features import OneHot
from sarsa_envs.finite.env import FiniteEnv
from sarsa_envs.finite.outcomes import outcome_table
from sarsa_envs.maps.layout import Layout
from sarsa_envs.rendering import View
from sarsa_envs.rendering.cells import cell_pixels, cell_view, cells_text, draw_layout, draw_rulings

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

# (row, column) steps: up, right, down, left, then the diagonals clockwise from up and right.
KINGS_MOVES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)])
MOVES = KINGS_MOVES[:4]

CLIFF_REWARD = -100.0


class GridEnv(FiniteEnv):
    """The observation is `row * columns + column`, and `moves[action]` is the intended step.

    `shifts` broadcasts to `(states, actions, outcomes, 2)` and `probability` to its first three
    axes. A shift is clipped to the grid, and cancelled if it ends in a wall. A cliff leads back
    to the first start. In walls, cliffs, holes and goals, where no step begins, every action ends for 0.
    """

    def __init__(
        self,
        layout: Layout,
        *,
        moves: np.ndarray = MOVES,
        shifts: np.ndarray | None = None,
        probability: ArrayLike = 1.0,
        step_reward: float = -1.0,
        goal_reward: float = -1.0,
        hole_reward: float = -1.0,
        gamma: float = 1.0,
        render_mode: str | None = None,
    ) -> None:
        self.layout, self.moves = layout, moves
        walls, cliffs, holes, goals, starts = (
            cells.ravel()
            for cells in (layout.walls, layout.cliffs, layout.holes, layout.goals, layout.starts)
        )
        shifts = moves[:, None] if shifts is None else shifts
        state = np.arange(walls.size)[:, None, None]
        row, column = np.divmod(state, layout.shape[1])
        reached = np.ravel_multi_index((row + shifts[..., 0], column + shifts[..., 1]), layout.shape, "clip")
        is_idle = (walls | cliffs | holes | goals)[state]
        reached = np.where(walls[reached] | is_idle, state, reached)
        falls = cliffs[reached] & ~is_idle
        table = outcome_table(
            len(moves),
            starts / starts.sum(),
            state=state,
            action=np.arange(len(moves))[:, None],
            probability=probability,
            next_state=np.where(falls, starts.argmax(), reached),
            reward=np.select(
                [is_idle, falls, goals[reached], holes[reached]],
                [0.0, CLIFF_REWARD, goal_reward, hole_reward],
                step_reward,
            ),
            terminated=is_idle | (goals | holes)[reached],
        )
        super().__init__(table, Published(gamma, OneHot()), render_mode)

    def view(self) -> View:
        return cell_view(self.layout.shape)

    def draw_scenery(self, canvas: "Canvas") -> None:
        draw_layout(canvas, self.layout)
        draw_rulings(canvas, self.layout.shape)

    def draw_state(self, canvas: "Canvas") -> None:
        row, column = divmod(self.state[0], self.layout.shape[1])
        canvas.disc((column, row), max(0.32 * cell_pixels(self.layout.shape), 4), "agent")

    def describe(self) -> str:
        return cells_text(self.layout.cells, {divmod(self.state[0], self.layout.shape[1]): "@"})
