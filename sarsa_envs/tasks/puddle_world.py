"""The unit square with two costly puddles."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

from sarsa_envs import checks
from sarsa_envs.env import dynamics
from sarsa_envs.maps.walled_square import Point, heading, in_unit_range
from sarsa_envs.tasks.unit_square import SquareEnv

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

Segment = tuple[float, float, float, float]


@dynamics
class Puddles(NamedTuple):
    step_size: float = 0.05
    noise: float = 0.01
    # Each puddle surrounds a level or upright segment (x0, y0, x1, y1), with x0 <= x1 and y0 <= y1.
    segments: tuple[Segment, ...] = ((0.1, 0.75, 0.45, 0.75), (0.45, 0.4, 0.45, 0.8))
    radius: float = 0.1
    cost: float = 400.0  # for each unit of depth
    goal_sum: float = 1.9

    def depth(self, x: float, y: float) -> float:
        """How far a point lies inside the puddle that it is deepest in, or 0."""
        nearest = math.inf
        for x0, y0, x1, y1 in self.segments:
            dx, dy = x - min(max(x, x0), x1), y - min(max(y, y0), y1)
            nearest = min(nearest, dx * dx + dy * dy)
        return max(self.radius - math.sqrt(nearest), 0.0)

    def is_goal(self, x: float, y: float) -> bool:
        return x + y > self.goal_sum

    def start(self, rng: Any) -> Point:
        while True:
            x, y = in_unit_range(rng.random()), in_unit_range(rng.random())
            if not self.is_goal(x, y):
                return x, y

    def step(self, state: Point, action: int, rng: Any) -> tuple[Point, float, bool]:
        drift = rng.standard_normal(), rng.standard_normal()  # first, as these need not wait for the action
        dx, dy = heading(action)
        x = in_unit_range(state[0] + dx * self.step_size + self.noise * drift[0])
        y = in_unit_range(state[1] + dy * self.step_size + self.noise * drift[1])
        return (x, y), -1.0 - self.cost * self.depth(x, y), self.is_goal(x, y)


class PuddleWorld(SquareEnv):
    """Reach the top right corner of the unit square, around two puddles.

    A step pays -1, less 400 times the depth of its end point in a puddle (the deeper one, where they
    overlap). The puddles have radius 0.1 around the segments (0.1, 0.75)-(0.45, 0.75) and
    (0.45, 0.4)-(0.45, 0.8). The goal is x + y > 1.9, and the start is uniform outside it.

    Observation: (x, y), with x to the right and y upward.

    Actions: Moves of 0.05: 0 up, 1 right, 2 down, 3 left.

    Args:
        noise: The standard deviation of Gaussian noise on each axis of a move.

    Source: Sutton (1996). The definition is second-hand and was not checked against the paper.

    Differences: Versions of this task differ in the start, the goal's shape, the noise and whether
    overlapping puddles add up, so their returns cannot be set beside these.
    """

    dynamics: Puddles

    def __init__(self, noise: float = 0.01, render_mode: str | None = None) -> None:
        super().__init__(Puddles(noise=checks.number("noise", noise, 0)), 8, render_mode)

    def draw_scenery(self, canvas: "Canvas") -> None:
        for share, colour in ((1.0, "water"), (0.6, "#8cc4e8"), (0.25, "#62a9da")):
            radius = share * self.dynamics.radius
            for x0, y0, x1, y1 in self.dynamics.segments:
                dx, dy = (0, radius) if y0 == y1 else (radius, 0)
                canvas.box((x0 - dx, y0 - dy), (x1 + dx, y1 + dy), colour)
                for end in ((x0, y0), (x1, y1)):
                    canvas.disc(end, radius * canvas.view.width, colour)
        edge = self.dynamics.goal_sum - 1
        canvas.polygon([(edge, 1), (1, 1), (1, edge)], "goal")
