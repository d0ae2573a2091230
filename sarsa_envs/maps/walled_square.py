"""A text map stretched over the unit square, and moves in it that respect its walls."""

from typing import Any, NamedTuple

import numpy as np

from sarsa_envs.maps.layout import Layout
from sarsa_envs.portable import portable

Point = tuple[float, float]

GAP = 1e-6  # left between a walker and a wall: more than float32 rounds


@portable
def heading(action: int) -> Point:
    """The unit move of actions 0 to 3: up, right, down and left."""
    return 1.0 * (action == 1) - (action == 3), 1.0 * (action == 0) - (action == 2)


@portable
def in_unit_range(x: float) -> float:
    """Clipped, and rounded as an observation is, so that the observation is the whole state."""
    return float(np.float32(min(max(x, 0.0), 1.0))) + 0.0  # the sum widens it in compiled code


@portable
def _cell(x: float, count: int) -> int:
    return min(int(x * count), count - 1)


@portable
def _slide(walls: np.ndarray, x: float, target: float, y: float, other_y: float) -> float:
    """How far an edge from `y` to `other_y` gets on its way along the first axis of `walls`."""
    count, across = walls.shape
    target = in_unit_range(target)
    here, last = _cell(x, count), _cell(target, count)
    direction = min(max(last - here, -1), 1)
    low, high = _cell(min(y, other_y), across), _cell(max(y, other_y), across)
    while True:  # a short move takes one pass whatever it meets, which processors predict well
        ahead = here + direction
        is_blocked = walls[ahead, low]
        if high > low:
            for side in range(low + 1, high + 1):
                is_blocked |= walls[ahead, side]
        if min(abs(last - ahead), 0 if is_blocked else 1) == 0:
            face = in_unit_range(max(here, ahead) / count - direction * GAP)
            return face if is_blocked else target
        here = ahead


@portable
class Arena(NamedTuple):
    """x runs to the right and y upward, so the map's last row touches y = 0."""

    walls_xy: np.ndarray
    walls_yx: np.ndarray
    goals_xy: np.ndarray  # holes too, as both end the episode
    starts: np.ndarray  # the (x, y) index of each start cell

    def draw_start(self, rng: Any) -> Point:
        """Uniform over the start cells."""
        columns, rows = self.walls_xy.shape
        k = int(rng.random() * len(self.starts))
        x = self.starts[k, 0] / columns + GAP + rng.random() * (1 / columns - 2 * GAP)
        y = self.starts[k, 1] / rows + GAP + rng.random() * (1 / rows - 2 * GAP)
        return in_unit_range(x), in_unit_range(y)

    def move(self, x: float, y: float, dx: float, dy: float) -> Point:
        """Go along the longer axis until a wall, then along the other.

        The second leg sweeps all of the first sideways, so the rectangle between the two points
        holds no wall, and no line between them cuts a corner.
        """
        is_level = abs(dx) >= abs(dy)
        along, across = (self.walls_xy, self.walls_yx) if is_level else (self.walls_yx, self.walls_xy)
        u, v, du, dv = (x, y, dx, dy) if is_level else (y, x, dy, dx)
        new_u = _slide(along, u, u + du, v, v)
        new_v = _slide(across, v, v + dv, u, new_u) if dv else v
        return (new_u, new_v) if is_level else (new_v, new_u)

    def is_goal(self, x: float, y: float) -> bool:
        columns, rows = self.goals_xy.shape
        return self.goals_xy[_cell(x, columns), _cell(y, rows)]


def arena_of(layout: Layout) -> Arena:
    walls, goals, starts = (
        cells[::-1].T for cells in (layout.walls, layout.goals | layout.holes, layout.starts)
    )
    return Arena(walls.copy("C"), walls.T.copy("C"), goals.copy("C"), np.argwhere(starts).copy("C"))
