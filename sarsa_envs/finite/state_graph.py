"""Pictures of finite tasks that have no map: states as discs, and transitions as arrows."""

from typing import TYPE_CHECKING

import numpy as np

from sarsa_envs.finite.outcomes import OutcomeTable
from sarsa_envs.rendering import View

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

MAX_DISCS = 24
MAX_ARROWS = 60  # with more, only those from the current state are drawn
RADIUS = 15


class StateGraph:
    """States in a row if all transitions are between neighbours, else in a ring.

    A state from which the episode can end has a green rim.
    """

    def __init__(self, table: OutcomeTable) -> None:
        n = table.n_states
        last = table.first[n * table.n_actions]
        sources = np.repeat(np.arange(n), np.diff(table.first[:: table.n_actions][: n + 1]))
        targets, ends = table.next_state[:last].astype(int), table.terminated[:last]
        self.exits = set(sources[ends].tolist())
        self.arrows = sorted(set(zip(sources.tolist(), targets.tolist(), strict=True)))
        if abs(targets - sources).max() <= 1:
            self.view = View(-0.75, n - 0.25, -1, 1, max(64 * n + 32, 260), 104)
            self.places = np.column_stack([np.arange(n), np.zeros(n)])
        else:
            self.view = View(-1.15, 1.15, -1.15, 1.15)
            angles = np.linspace(0, 2 * np.pi, n, endpoint=False)
            self.places = np.column_stack([np.sin(angles), np.cos(angles)])

    def draw_scenery(self, canvas: "Canvas") -> None:
        for source, target in self.arrows if len(self.arrows) <= MAX_ARROWS else []:
            canvas.arrow(self.places[source], self.places[target], "muted", RADIUS + 3)
        for state, place in enumerate(self.places):
            canvas.disc(place, RADIUS + 2, "goal" if state in self.exits else "muted")
            self._draw_disc(canvas, state, "paper", "ink")

    def draw_state(self, canvas: "Canvas", state: int) -> None:
        for source, target in self.arrows:
            if source == state:
                canvas.arrow(self.places[source], self.places[target], "agent", RADIUS + 3)
        self._draw_disc(canvas, state, "agent", "paper")

    def _draw_disc(self, canvas: "Canvas", state: int, fill: str, lettering: str) -> None:
        canvas.disc(self.places[state], RADIUS - 1, fill)
        canvas.text(self.places[state], str(state), colour=lettering)
