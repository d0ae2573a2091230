"""The env for any outcome table."""

import functools
from typing import Any

import numpy as np
from gymnasium import spaces

from sarsa_envs.env import Published, TaskEnv
from sarsa_envs.finite.outcomes import OutcomeTable
from sarsa_envs.finite.state_graph import MAX_DISCS, StateGraph
from sarsa_envs.rendering.gauges import Gauges

MAX_STATES = 2_000_000


class FiniteEnv(TaskEnv):
    dynamics: OutcomeTable

    def __init__(
        self, table: OutcomeTable, published: Published | None = None, render_mode: str | None = None
    ) -> None:
        super().__init__(table, spaces.Discrete(table.n_states), table.n_actions, published, render_mode)

    def _for_interpreter(self, dynamics: OutcomeTable) -> OutcomeTable:
        # A memoryview copies nothing and yields Python's numbers, which are much faster than NumPy's.
        fields: list[Any] = [field.data if isinstance(field, np.ndarray) else field for field in dynamics]
        return OutcomeTable(*fields)

    @functools.cached_property
    def diagram(self) -> Gauges | StateGraph:
        table = self.dynamics
        return StateGraph(table) if table.n_states <= MAX_DISCS else Gauges(0, table.n_states - 1)

    def describe(self) -> str:
        (state,), n = self.state, self.dynamics.n_states
        if n > MAX_DISCS:
            return f"state {state} of {n}\n"
        return "".join(f"[{other}]" if other == state else f" {other} " for other in range(n)) + "\n"
