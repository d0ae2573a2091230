"""Gridworlds with continuous coordinates."""

from typing import TYPE_CHECKING, Any, NamedTuple

from sarsa_envs import checks
from sarsa_envs.env import dynamics
from sarsa_envs.maps.known import FOUR_ROOMS, MAZE, OPEN_SQUARE
from sarsa_envs.maps.layout import read_layout
from sarsa_envs.maps.text import MapSource
from sarsa_envs.maps.walled_square import Arena, Point, arena_of, heading
from sarsa_envs.rendering.cells import draw_layout
from sarsa_envs.tasks.unit_square import SquareEnv

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

STEP_SIZE = 0.05
MAX_TILES = 100


@dynamics
class Walk(NamedTuple):
    arena: Arena
    step_size: float
    noise: float

    def start(self, rng: Any) -> Point:
        return self.arena.draw_start(rng)

    def step(self, state: Point, action: int, rng: Any) -> tuple[Point, float, bool]:
        dx, dy = heading(action)
        dx, dy = dx * self.step_size, dy * self.step_size
        if self.noise:
            dx += self.noise * rng.standard_normal()
            dy += self.noise * rng.standard_normal()
        x, y = self.arena.move(state[0], state[1], dx, dy)
        return (x, y), -1.0, self.arena.is_goal(x, y)


class ContinuousGridWorld(SquareEnv):
    """Walk across the unit square to a goal, at -1 a step.

    By default there are no walls, the goal is where both coordinates exceed 0.9, and the start is
    uniform outside it. With `layout`, a text map is stretched over the square and the start is
    uniform over its `S` cells. A move stops at a wall, and never passes through one or its corner.

    Observation: (x, y), with x to the right and y upward.

    Actions: 0 up, 1 right, 2 down, 3 left.

    Args:
        layout: A text map or its file: `#` wall, `.` free, `S` start, `G` goal, `H` hole.
        step_size: The length of a move. None is 0.05, or a cell's side if that is shorter.
        noise: The standard deviation of Gaussian noise on each axis of a move.
        legend: What other symbols mean, as in `{"W": "wall", " ": "free"}`.
        start: A (row, column) or a list of them, in place of the map's starts.
        goal: The same for its goals.

    Source: After Boyan and Moore (1995). The definition is second-hand and was not checked against the
    paper.

    Differences: Text maps, walls and noise are this suite's additions.
    """

    dynamics: Walk

    def __init__(
        self,
        layout: MapSource | None = None,
        step_size: float | None = None,
        noise: float = 0.0,
        render_mode: str | None = None,
        *,
        legend: dict[Any, str] | None = None,
        start: Any = None,
        goal: Any = None,
    ) -> None:
        self.layout = read_layout(OPEN_SQUARE if layout is None else layout, legend, start, goal)
        if self.layout.cliffs.any():
            raise ValueError("A continuous gridworld has no cliffs. Make them holes, or use GridWorld-v0.")
        if step_size is None:
            step_size = min(STEP_SIZE, 1 / max(self.layout.shape))
        walk = Walk(
            arena_of(self.layout), checks.positive("step_size", step_size), checks.number("noise", noise, 0)
        )
        # Tiles wider than a cell would blur the two sides of a wall.
        tiles = min(max(8, *self.layout.shape), MAX_TILES) if self.layout.walls.any() else 8
        super().__init__(walk, tiles, render_mode)

    def draw_scenery(self, canvas: "Canvas") -> None:
        draw_layout(canvas, self.layout)


class ContinuousFourRooms(ContinuousGridWorld):
    """ContinuousGridWorld on the map of FourRooms: from the top left cell to the east doorway.

    Source: This suite, on the map of Sutton, Precup and Singh (1999).

    Differences: Unlike FourRooms, moves do not slip, every step costs 1, and there is no discount.
    """

    def __init__(
        self, step_size: float = STEP_SIZE, noise: float = 0.0, render_mode: str | None = None
    ) -> None:
        super().__init__(FOUR_ROOMS, step_size, noise, render_mode)


class ContinuousMaze(ContinuousGridWorld):
    """ContinuousGridWorld on a maze whose way out winds away from the goal, past dead ends.

    Source: This suite.

    Differences: The walker has no momentum, unlike a point-mass maze's.
    """

    def __init__(
        self, step_size: float = STEP_SIZE, noise: float = 0.0, render_mode: str | None = None
    ) -> None:
        super().__init__(MAZE, step_size, noise, render_mode)
