"""Boyan's chain, whose values its features can represent exactly."""

import numpy as np

from sarsa_envs.env import Published
from sarsa_envs.features import FeatureTable
from sarsa_envs.finite.env import FiniteEnv
from sarsa_envs.finite.outcomes import outcome_table


class BoyanChain(FiniteEnv):
    """Count down from state 12 to 0, by one or two with equal chance, at -3 a step.

    The step from state 1 pays -2. Four hat features peak at 12, 8, 4 and 0, and the weights
    (-24, -16, -8, 0) give the true values.

    Observation: The state less 1, so the start is 11. An episode's last observation repeats the
    state it left.

    Actions: One, 0.

    Source: Boyan (1999), on least-squares TD. The definition is second-hand and was not checked against
    the paper.

    Differences: This is the version with 13 states and 4 features. Longer ones are also in use.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        state, hop = np.ogrid[:12, 1:3]
        table = outcome_table(
            1,
            np.arange(12) == 11,
            state=state,
            action=0,
            probability=0.5,
            next_state=np.where(state < hop, state, state - hop),
            reward=np.where(state == 0, -2.0, -3.0),
            terminated=state < hop,
        )
        hats = np.maximum(1 - abs(state + 1 - np.array([12, 8, 4, 0])) / 4, 0)
        super().__init__(table, Published(1.0, FeatureTable(hats)), render_mode)
