"""A queue whose customers are accepted or turned away."""

import math
from typing import TYPE_CHECKING

import numpy as np

from sarsa_envs.env import Published
from sarsa_envs.features import OneHot
from sarsa_envs.finite.env import FiniteEnv
from sarsa_envs.finite.outcomes import outcome_table
from sarsa_envs.rendering import View

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

FREEING_CHANCE = 0.06


class AccessControl(FiniteEnv):
    """Accept or reject customers for ten servers, to earn the most reward per step.

    A customer has priority 1, 2, 4 or 8, each as likely, and pays it on being accepted. With no
    server free the customer is rejected. After the decision each busy server, the new one included,
    frees with probability 0.06. All servers start free, and the task never ends. Restarting at the
    time limit adds under 0.1% to the reward per step.

    Observation: `free_servers * 4 + k`, where the waiting customer's priority is 2ᵏ.

    Actions: 0 reject, 1 accept.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, Example 10.2.

    Differences: The book's 2.31 is one run's estimate of the reward per step, not the optimum.
    Versions that free servers before the decision, or never the new one, earn other amounts.
    """

    n_servers = 10
    priorities = (1, 2, 4, 8)

    def __init__(self, render_mode: str | None = None) -> None:
        servers, kinds = self.n_servers, len(self.priorities)
        free, kind, action, freed, next_kind = np.ogrid[: servers + 1, :kinds, :2, : servers + 1, :kinds]
        accepted = action * (free > 0)
        busy = servers - free + accepted
        ways = np.vectorize(math.comb)(busy, freed)
        table = outcome_table(
            2,
            np.repeat(np.arange(servers + 1) == servers, kinds) / kinds,
            state=free * kinds + kind,
            action=action,
            probability=ways * FREEING_CHANCE**freed * (1 - FREEING_CHANCE) ** (busy - freed) / kinds,
            next_state=np.minimum(servers - busy + freed, servers) * kinds + next_kind,
            reward=accepted * np.array(self.priorities)[kind],
        )
        super().__init__(table, Published(features=OneHot(), average_reward=True), render_mode)

    def view(self) -> View:
        return View(-3.5, self.n_servers, -1.4, 1.0, 540, 96)

    def draw_scenery(self, canvas: "Canvas") -> None:
        canvas.text((-2.3, -0.95), "customer")
        canvas.text((4.5, -0.95), "servers (dark when busy)")
        canvas.arrow((-1.6, 0), (-0.6, 0), "muted")

    def draw_state(self, canvas: "Canvas") -> None:
        busy, priority = self._queue()
        for server in range(self.n_servers):
            canvas.box((server - 0.4, -0.4), (server + 0.4, 0.4), "wall" if server < busy else "faint")
        canvas.disc((-2.3, 0), 18, "agent")
        canvas.text((-2.3, 0), str(priority), 26, "paper")

    def describe(self) -> str:
        busy, priority = self._queue()
        return f"priority {priority} -> {'#' * busy:.<{self.n_servers}}\n"

    def _queue(self) -> tuple[int, int]:
        free, kind = divmod(self.state[0], len(self.priorities))
        return self.n_servers - free, self.priorities[kind]
