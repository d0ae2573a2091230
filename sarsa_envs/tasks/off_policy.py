"""Small tasks that show what off-policy updates do to linear learners."""

import numpy as np

from sarsa_envs import checks
from sarsa_envs.env import Published
from sarsa_envs.features import FeatureTable
from sarsa_envs.finite.env import FiniteEnv
from sarsa_envs.finite.outcomes import listed_table, outcome_table


class Baird(FiniteEnv):
    """Baird's counterexample: off-policy TD diverges, though every reward and true value is 0.

    The behaviour policy takes the solid action with probability 1/7, and the target policy always
    does. State i of the first six is worth 2wᵢ + w₈, and the seventh w₇ + 2w₈. The task never ends.
    The uniform start is the behaviour's stationary distribution, so the time limit changes no
    state's share of the updates.

    Observation: The book's state less 1.

    Actions: 0 dashed, to one of the first six states; 1 solid, to the seventh.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, Figure 11.1.

    Differences: This is the book's version, with seven states and eight weights. On-policy learners
    stay bounded on it.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        state, reached = np.ogrid[:7, :7]
        table = outcome_table(
            2,
            np.full(7, 1 / 7),
            state=state,
            action=reached == 6,
            probability=np.where(reached == 6, 1, 1 / 6),
            next_state=reached,
            reward=0.0,
        )
        features = np.column_stack([np.diag([2] * 6 + [1]), [1] * 6 + [2]])
        published = Published(
            gamma=0.99,
            features=FeatureTable(features),
            initial_weights=np.array([1.0, 1, 1, 1, 1, 1, 10, 1]),
            target_policy=np.array([0.0, 1.0]),
            behaviour_policy=np.array([6 / 7, 1 / 7]),
        )
        super().__init__(table, published, render_mode)


class ThetaTwoTheta(FiniteEnv):
    """Two states worth w and 2w, with all rewards 0. The first leads to the second, which loops.

    Updating the first transition alone multiplies w by 1 + α(2γ - 1), so w grows when γ > 1/2.
    Following whole episodes is stable. `max_episode_steps=1` gives the first transition alone.

    Observation: 0 or 1.

    Actions: One, 0.

    Args:
        end_probability: The chance that a step from the second state ends the episode.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, section 11.2.

    Differences: The book leaves the discount and the chance of ending open. Their defaults are this
    suite's.
    """

    def __init__(self, end_probability: float = 0.01, render_mode: str | None = None) -> None:
        end = checks.number("end_probability", end_probability, 0, 1)
        outcomes = [(0, 0, 1.0, 1, 0.0, False), (1, 0, 1 - end, 1, 0.0, False), (1, 0, end, 1, 0.0, True)]
        published = Published(0.99, FeatureTable([[1.0], [2.0]]), initial_weights=10.0)
        super().__init__(listed_table(1, [1, 0], outcomes), published, render_mode)


class Collision(FiniteEnv):
    """Drive along eight states toward a wall, from one of the first four. Hitting it pays 1.

    Turning away ends the episode for 0. The target policy always goes forward. The behaviour policy
    does so in the first four states, and flips a coin in the rest.

    Observation: The state, from 0. An episode's last observation repeats the state it left.

    Actions: 0 forward, 1 turn away.

    Args:
        feature_seed: Draws the six binary features, of which each state has three. They are often
            linearly dependent.

    Source: Ghiassian and Sutton (2021).

    Differences: Turning away is possible in every state, though neither published policy does so in
    the first four. A seed's features are not those of any run in the paper.
    """

    def __init__(self, feature_seed: int = 0, render_mode: str | None = None) -> None:
        rng = np.random.default_rng(checks.whole_number("feature_seed", feature_seed, 0))
        state, action = np.ogrid[:8, :2]
        ends = (action == 1) | (state == 7)
        table = outcome_table(
            2,
            (np.arange(8) < 4) / 4,
            state=state,
            action=action,
            probability=1.0,
            next_state=np.where(ends, state, state + 1),
            reward=(action == 0) & (state == 7),
            terminated=ends,
        )
        published = Published(
            gamma=0.9,
            features=FeatureTable(rng.random((8, 6)).argsort(axis=1) < 3),
            target_policy=np.array([1.0, 0.0]),
            behaviour_policy=np.where(state < 4, [1.0, 0.0], 0.5),
        )
        super().__init__(table, published, render_mode)
