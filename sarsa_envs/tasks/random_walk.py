"""Random walks on a chain."""

import numpy as np

from sarsa_envs import checks
from sarsa_envs.env import Published
from sarsa_envs.features import FeatureTable, OneHot, StateAggregation
from sarsa_envs.finite.env import MAX_STATES, FiniteEnv
from sarsa_envs.finite.outcomes import OutcomeTable, outcome_table

MAX_TABULATED_STATES = 2_000


def walk_table(n_states: int, left_reward: float, longest_jump: int = 1) -> OutcomeTable:
    state, action, jump = np.ogrid[:n_states, :2, 1 : longest_jump + 1]
    reached = state + (2 * action - 1) * jump
    ends = (reached < 0) | (reached >= n_states)
    return outcome_table(
        2,
        np.arange(n_states) == (n_states - 1) // 2,
        state=state,
        action=action,
        probability=1 / longest_jump,
        next_state=np.where(ends, state, reached),
        reward=np.select([reached < 0, reached >= n_states], [left_reward, 1.0]),
        terminated=ends,
    )


def _overlapping_features(kind: str, n_states: int) -> FeatureTable:
    n = checks.whole_number(f"With {kind} features, n_states", n_states, 2, MAX_TABULATED_STATES)
    if kind == "inverted":
        active = ~np.eye(n, dtype=bool)
    else:
        state, feature = np.ogrid[:n, : n // 2 + 1]
        active = (feature <= state) & (state <= feature + (n - 1) // 2)
    return FeatureTable(active / np.sqrt(active.sum(axis=1, keepdims=True)))


class RandomWalk(FiniteEnv):
    """Step left or right from the middle of a chain. The right exit pays 1, and all else 0.

    Under the published, uniform policy the five states are worth 1/6 to 5/6.

    Observation: The state, from 0 at the left. An episode's last observation repeats the state it left.

    Actions: 0 left, 1 right.

    Args:
        n_states: The length of the chain.
        features: The published features. `"tabular"` is one-hot. `"inverted"` is 0 at the state's
            index and equal elsewhere. `"dependent"` has three overlapping features for five states.
            All have length 1.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, Example 6.2.

    Differences: The book's walk has no actions; here the uniform policy supplies the chance. The
    exits are not states. The inverted and dependent features follow Sutton et al. (2009) at second hand.
    """

    def __init__(self, n_states: int = 5, features: str = "tabular", render_mode: str | None = None) -> None:
        n = checks.whole_number("n_states", n_states, high=MAX_STATES)
        if checks.one_of("features", features, ["tabular", "inverted", "dependent"]) == "tabular":
            published = Published(1.0, OneHot(), initial_weights=0.5)
        else:
            published = Published(1.0, _overlapping_features(features, n))
        super().__init__(walk_table(n, 0.0), published, render_mode)


class RandomWalk19(FiniteEnv):
    """A random walk on 19 states, whose exits pay -1 and +1. It is the test bed of n-step and λ methods.

    Observation: The state, from 0 at the left. An episode's last observation repeats the state it left.

    Actions: 0 left, 1 right.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, Example 7.1.

    Differences: The book's walk has no actions; here the uniform policy supplies the chance.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(walk_table(19, -1.0), Published(1.0, OneHot()), render_mode)


class RandomWalk1000(FiniteEnv):
    """A walk on 1,000 states in jumps of 1 to 100, each as likely. Passing an end pays -1 or +1.

    The published features are ten groups of 100 states.

    Observation: The book's state less 1, so the start is 499. An episode's last observation repeats
    the state it left.

    Actions: The side of the jump: 0 left, 1 right.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, Example 9.1.

    Differences: The book's walk has no actions; here the uniform policy picks the side.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(walk_table(1000, -1.0, 100), Published(1.0, StateAggregation(10)), render_mode)
