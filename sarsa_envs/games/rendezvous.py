"""A team of walkers in a continuous gridworld."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from sarsa_envs import checks
from sarsa_envs.games.game import Game
from sarsa_envs.maps.text import MapSource
from sarsa_envs.portable import portable
from sarsa_envs.rendering import View
from sarsa_envs.tasks.continuous_grid import ContinuousGridWorld, Walk

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

MAX_WALKERS = 1000
COLOURS = ("agent", "other", "hazard", "ink", "muted")


@portable
class Walkers(NamedTuple):
    """The position is x and y of each walker in turn."""

    walk: Walk

    def start(self, position: Any, rng: Any) -> None:
        for j in range(0, len(position), 2):
            position[j], position[j + 1] = self.walk.start(rng)

    def step(self, position: Any, actions: Any, rewards: Any, rng: Any) -> bool:
        all_there = True
        for seat in range(len(actions)):
            if not self.has_left(position, seat):
                here, rewards[seat], is_there = self.walk.step(
                    self.observe(position, seat), actions[seat], rng
                )
                position[2 * seat], position[2 * seat + 1] = here
                all_there = all_there and is_there
        return all_there

    def has_left(self, position: Any, seat: int) -> bool:
        return self.walk.arena.is_goal(position[2 * seat], position[2 * seat + 1])

    def observe(self, position: Any, seat: int) -> tuple[float, float]:
        return position[2 * seat], position[2 * seat + 1]


class ContinuousRendezvous(Game):
    """Each walker pays 1 a step until it leaves at the goal. The game ends when all have arrived.

    Each sees only its own (x, y), and they pass through each other. `layout`, `step_size` and
    `noise` are those of ContinuousGridWorld.
    """

    players_leave = True

    def __init__(
        self,
        n_walkers: int = 2,
        layout: MapSource | None = None,
        step_size: float | None = None,
        noise: float = 0.0,
        max_cycles: int = 1000,
        render_mode: str | None = None,
    ) -> None:
        n_walkers = checks.whole_number("n_walkers", n_walkers, high=MAX_WALKERS)
        self.world = ContinuousGridWorld(layout, step_size, noise)
        super().__init__(
            Walkers(self.world.dynamics),
            spaces.Box(0.0, 1.0, (2 * n_walkers,), np.float32),
            self.world.observation_space,
            (self.world.n_actions,) * n_walkers,
            self.world.published,
            max_cycles,
            render_mode,
        )

    def view(self) -> View:
        return self.world.view()

    def draw_scenery(self, canvas: "Canvas") -> None:
        self.world.draw_scenery(canvas)

    def draw_state(self, canvas: "Canvas") -> None:
        for seat, point in enumerate(self.state().reshape(-1, 2)):
            canvas.disc(point.tolist(), 7, COLOURS[seat % len(COLOURS)])

    def describe(self) -> str:
        points = zip(self.possible_agents, self.state().reshape(-1, 2), strict=True)
        return "".join(f"{player} at ({x:.3f}, {y:.3f})\n" for player, (x, y) in points)
