"""The mountain car, whose dynamics also stand in for Gymnasium's."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from sarsa_envs import checks
from sarsa_envs.env import Published, TaskEnv, dynamics
from sarsa_envs.features import TileCoding
from sarsa_envs.portable.cosine import cosine
from sarsa_envs.rendering import View

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

State = tuple[float, float]

_BODY = np.array([(-8, 2), (8, 2), (8, 5.5), (4, 6), (2.5, 9), (-5, 9), (-6.5, 6), (-8, 6)]) / 100
_WHEELS = np.array([(-4.5, 2), (4.5, 2)]) / 100


@dynamics
class Car(NamedTuple):
    min_position: float = -1.2
    max_position: float = 0.5
    max_speed: float = 0.07
    goal_position: float = 0.5
    goal_velocity: float = -math.inf
    force: float = 0.001
    gravity: float = 0.0025

    def start(self, rng: Any) -> State:
        return rng.uniform(-0.6, -0.4), 0.0

    def step(self, state: State, action: int, rng: Any) -> tuple[State, float, bool]:
        x, v = state
        v += (action - 1) * self.force - self.gravity * cosine(3 * x)
        v = min(max(v, -self.max_speed), self.max_speed)
        x = min(max(x + v, self.min_position), self.max_position)
        if x == self.min_position and v < 0:
            v = 0.0
        return (x, v), -1.0, x >= self.goal_position and v >= self.goal_velocity


class MountainCar(TaskEnv):
    """Rock an underpowered car out of a valley, at -1 a step.

    Velocity gains 0.001 times the push, less 0.0025 cos(3x), within ±0.07. The left wall stops the
    car, and the goal is x = 0.5. It starts at rest, uniformly from -0.6 to -0.4, or between the
    options `low` and `high` of `reset`.

    Observation: (position, velocity).

    Actions: 0 push left, 1 coast, 2 push right.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, Example 10.1.

    Differences: Gymnasium's MountainCar-v0 has the same forces, but cuts episodes at 200 steps and
    lets the position reach 0.6. A learner's first episodes take thousands of steps.
    """

    dynamics: Car
    metadata = TaskEnv.metadata | {"render_fps": 30}

    def __init__(self, render_mode: str | None = None) -> None:
        car = Car()
        low = np.array([car.min_position, -car.max_speed], np.float32)
        high = np.array([car.max_position, car.max_speed], np.float32)
        published = Published(gamma=1.0, features=TileCoding(tilings=8, tiles=8))
        super().__init__(car, spaces.Box(low, high), 3, published, render_mode)

    def start_with(self, options: dict[str, Any]) -> State:
        for name in options if type(self).reset is TaskEnv.reset else ():
            checks.one_of("option of reset", name, ["low", "high"])
        car = self.dynamics
        low = checks.number("low", options.get("low", -0.6), car.min_position, car.max_position)
        high = checks.number("high", options.get("high", -0.4), low, car.max_position)
        return self.np_random.uniform(low, high), 0.0

    def view(self) -> View:
        return View(-1.3, 0.6, -0.55, 0.65, 570, 360)

    def draw_scenery(self, canvas: "Canvas") -> None:
        road = [(x, _height(x)) for x in np.linspace(-1.3, 0.6, 96)]
        canvas.polygon([*road, (0.6, -1), (-1.3, -1)], "faint")
        canvas.line(road, "wall")
        x = self.dynamics.goal_position
        top = _height(x) + 0.18
        canvas.line([(x, _height(x)), (x, top)], "wall", 2)
        canvas.polygon([(x, top), (x + 0.08, top - 0.035), (x, top - 0.07)], "goal")

    def draw_state(self, canvas: "Canvas") -> None:
        x = self.state[0]
        along = np.array([1, 1.2 * math.cos(3 * x)])  # the road's slope
        along /= np.hypot(*along)
        axes, base = np.array([along, (-along[1], along[0])]), (x, _height(x))
        canvas.polygon(base + _BODY @ axes, "agent")
        for wheel in base + _WHEELS @ axes:
            canvas.disc(wheel, 6, "ink")


def _height(x: float) -> float:
    return 0.4 * math.sin(3 * x)
