"""Seeded random MDPs of any size."""

import numpy as np

from sarsa_envs import checks
from sarsa_envs.env import Published
from sarsa_envs.features import FeatureTable
from sarsa_envs.finite.env import MAX_STATES, FiniteEnv
from sarsa_envs.finite.outcomes import check_outcome_count, outcome_table

MAX_FEATURE_ENTRIES = 2**26


class RandomMDP(FiniteEnv):
    """A random task that never ends, with random features, for scaling studies and property tests.

    Each action leads to `branching` distinct states with random probabilities. One of them is always
    the next state around a ring, so every policy reaches every state. Each pair of a state and an
    action has a fixed reward, drawn from N(0, 1). The start is uniform.

    Observation: The state.

    Actions: `n_actions` of them, with no order.

    Args:
        n_states: How many states there are.
        n_actions: How many actions there are.
        branching: How many states an action can lead to. None is 3, or `n_states` if that is less.
        n_features: The length of the Gaussian feature vectors, whose mean squared norm is 1.
        seed: Draws the task. The seed of `reset` draws the walk through it.

    Source: This suite.

    Differences: It resembles the Garnet problems, with the ring added.
    """

    def __init__(
        self,
        n_states: int = 20,
        n_actions: int = 3,
        branching: int | None = None,
        n_features: int = 8,
        seed: int = 0,
        render_mode: str | None = None,
    ) -> None:
        n = checks.whole_number("n_states", n_states, high=MAX_STATES)
        n_actions = checks.whole_number("n_actions", n_actions)
        branching = checks.whole_number("branching", min(3, n) if branching is None else branching, high=n)
        n_features = checks.whole_number("n_features", n_features, high=MAX_FEATURE_ENTRIES // n)
        check_outcome_count(n * n_actions * branching)
        rng = np.random.default_rng(checks.whole_number("seed", seed, 0))

        state, action, branch = np.ogrid[:n, :n_actions, :branching]
        # Sorted gaps plus 1, 2, 3, ... are distinct distances around the ring, and the first is 1.
        gaps = rng.integers(n - branching + 1, size=(n, n_actions, branching)) * (branch > 0)
        table = outcome_table(
            n_actions,
            np.full(n, 1 / n),
            state=state,
            action=action,
            probability=rng.dirichlet(np.ones(branching), (n, n_actions)),
            next_state=(state + np.sort(gaps) + branch + 1) % n,
            reward=rng.standard_normal((n, n_actions, 1)),
        )
        features = FeatureTable(rng.standard_normal((n, n_features)) / np.sqrt(n_features))
        super().__init__(table, Published(0.9, features), render_mode)
