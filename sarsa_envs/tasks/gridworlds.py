"""Gridworlds with one state for each cell."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sarsa_envs import checks
from sarsa_envs.finite.grid import KINGS_MOVES, MOVES, GridEnv
from sarsa_envs.maps import known as maps
from sarsa_envs.maps.layout import read_layout
from sarsa_envs.maps.text import MapSource

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas


class GridWorld(GridEnv):
    """Your own gridworld, from a text map. The start is uniform over its `S` cells.

    Observation: `row * columns + column`, counted from the top left.

    Actions: 0 up, 1 right, 2 down, 3 left. A move into a wall or off the map stays put.

    Args:
        layout: A text map or its file: `#` wall, `.` free, `S` start, `G` goal, `H` hole.
        step_reward: The reward of a step that does not enter a goal.
        goal_reward: The reward of the step that enters a goal and ends the episode. None is
            `step_reward`.
        slip: The chance that a move goes one of the three other ways, each as likely.
        gamma: The discount that learners and `analysis` default to.
        legend: What other symbols mean, as in `{"W": "wall", " ": "free"}`.
        start: A (row, column) or a list of them, in place of the map's starts.
        goal: The same for its goals.
        hole_reward: The reward of the step that enters a hole and ends the episode. None is
            `step_reward`.

    Source: This suite.

    Differences: Unlike in FrozenLake, there are walls, and a slip may go backward.
    """

    def __init__(
        self,
        layout: MapSource | None = None,
        step_reward: float = -1.0,
        goal_reward: float | None = None,
        slip: float = 0.0,
        gamma: float = 1.0,
        render_mode: str | None = None,
        *,
        legend: dict[Any, str] | None = None,
        start: Any = None,
        goal: Any = None,
        hole_reward: float | None = None,
    ) -> None:
        slip = checks.number("slip", slip, 0, 1)
        super().__init__(
            read_layout(maps.SMALL_ROOM if layout is None else layout, legend, start, goal),
            shifts=MOVES[None] if slip else None,
            probability=np.where(np.eye(4), 1 - slip, slip / 3) if slip else 1.0,
            step_reward=checks.number("step_reward", step_reward),
            goal_reward=checks.number("goal_reward", step_reward if goal_reward is None else goal_reward),
            hole_reward=checks.number("hole_reward", step_reward if hole_reward is None else hole_reward),
            gamma=checks.number("gamma", gamma, 0, 1),
            render_mode=render_mode,
        )


class DynaMaze(GridWorld):
    """A 6x9 maze in which entering the goal pays 1 and every other step 0.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, Example 8.1.

    Differences: This is the fixed maze. The book's blocking and shortcut mazes, whose walls move,
    are other tasks.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(maps.DYNA_MAZE, 0.0, 1.0, gamma=0.95, render_mode=render_mode)


class FourRooms(GridWorld):
    """Four rooms with 104 free cells. Entering the east doorway pays 1 and ends the episode.

    A move succeeds with probability 2/3, and goes each other way with 1/9.

    Source: Sutton, Precup and Singh (1999).

    Differences: The start (1, 1) and the goal (7, 9) are fixed, and the walker has no heading,
    unlike in Minigrid's task of this name. The observation counts wall cells too.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(maps.FOUR_ROOMS, 0.0, 1.0, slip=1 / 3, gamma=0.9, render_mode=render_mode)


class CliffWalking(GridEnv):
    """Walk along a cliff at -1 a step. A fall pays -100 and leads back to the start.

    A fall does not end the episode. The best return is -13.

    Observation: `row * 12 + column`, counted from the top left.

    Actions: 0 up, 1 right, 2 down, 3 left.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, Example 6.6.

    Differences: The states, actions and steps are those of Gymnasium's CliffWalking-v1, which has
    no time limit.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(read_layout(maps.CLIFF, {"C": "cliff"}), render_mode=render_mode)


class WindyGridWorld(GridEnv):
    """Cross a 7x10 grid at -1 a step, in a wind that blows upward.

    The wind by column is 0, 0, 0, 1, 1, 1, 2, 2, 1, 0. The best return is -15, or -7 with king's moves.

    Observation: `row * 10 + column`, counted from the top left.

    Actions: 0 up, 1 right, 2 down, 3 left. King's moves add 4 up-right, 5 down-right, 6 down-left
    and 7 up-left.

    Args:
        king_moves: Whether the four diagonal moves are allowed.
        stochastic_wind: Whether the wind of a windy column varies by -1, 0 or +1, each as likely.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, Example 6.5.

    Differences: The wind is that of the column being left. Move and wind are added before the
    one clip to the grid, and the last step costs 1 like the others.
    """

    wind = (0, 0, 0, 1, 1, 1, 2, 2, 1, 0)

    def __init__(
        self, king_moves: bool = False, stochastic_wind: bool = False, render_mode: str | None = None
    ) -> None:
        layout = read_layout(maps.WINDY)
        moves = KINGS_MOVES if checks.flag("king_moves", king_moves) else MOVES
        gusts = np.array([-1, 0, 1] if checks.flag("stochastic_wind", stochastic_wind) else [0])
        wind = np.tile(self.wind, layout.shape[0])[:, None, None]
        lift = wind + gusts * (wind > 0)
        shifts = moves[:, None] + lift[..., None] * MOVES[0]
        super().__init__(
            layout, moves=moves, shifts=shifts, probability=1 / len(gusts), render_mode=render_mode
        )

    def draw_scenery(self, canvas: "Canvas") -> None:
        super().draw_scenery(canvas)
        for row, column in np.argwhere(~self.layout.goals):
            for k in range(self.wind[column]):
                x = column + 0.3 * (k - (self.wind[column] - 1) / 2)
                canvas.arrow((x, row + 0.25), (x, row - 0.25), "muted")
