"""Small tasks that mislead a greedy learner."""

import numpy as np

from sarsa_envs.env import Published
from sarsa_envs.features import FeatureTable, OneHot
from sarsa_envs.finite.env import FiniteEnv
from sarsa_envs.finite.outcomes import listed_table, outcome_table


class MaximizationBias(FiniteEnv):
    """From A, right ends with 0. Left leads to B, where ten actions end with a reward from N(-0.1, 1).

    Right is better, but the largest of ten noisy estimates draws Q-learning to the left.

    Observation: 0 is A and 1 is B. An episode's last observation repeats the state it left.

    Actions: Ten. In A, 0 to 4 go left and 5 to 9 go right.

    Source: Sutton and Barto, *Reinforcement Learning: An Introduction*, 2nd edition, Example 6.7.

    Differences: A Gymnasium env has the same actions in every state, so A has five copies of each
    of its two. The published features give the copies one weight, which makes a learner the book's.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        state, action = np.ogrid[:2, :10]
        goes_left = (state == 0) & (action < 5)
        table = outcome_table(
            10,
            [1, 0],
            state=state,
            action=action,
            probability=1.0,
            next_state=state + goes_left,
            reward=-0.1 * state,
            spread=state,
            terminated=~goes_left,
        )
        features = np.eye(12)[np.where(state == 0, action // 5, action + 2)]
        super().__init__(table, Published(1.0, FeatureTable(features)), render_mode)


class Chattering(FiniteEnv):
    """Choose one of two branches for free. Their forced second steps cost 2 and 1.

    The two middle states share one weight, so each branch looks better while it is rarely taken,
    and SARSA's greedy action never settles.

    Observation: 0 is the start, and 1 and 2 are the middle states. An episode's last observation
    repeats the state it left.

    Actions: At the start, 0 takes the branch that costs 2 and 1 the other. After that both act alike.

    Source: Gordon (1996). The definition is second-hand and was not checked against the paper.

    Differences: The published features are over state-action pairs: one for each first action, and
    one for all second steps.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        choices = [(0, action, 1.0, action + 1, 0.0, False) for action in (0, 1)]
        forced = [(state, action, 1.0, state, state - 3.0, True) for state in (1, 2) for action in (0, 1)]
        features = FeatureTable(np.eye(3)[[[0, 1], [2, 2], [2, 2]]])
        super().__init__(listed_table(2, [1, 0, 0], choices + forced), Published(1.0, features), render_mode)


class RiverSwim(FiniteEnv):
    """Six states in a river, with a small sure reward downstream and a large one far upstream.

    Left always works, and pays 5 in state 0. Right goes forward, stays or goes back with
    probabilities 0.3, 0.6 and 0.1. In state 5 it stays with 0.3, which pays 10,000, and else goes
    back. The start is state 1 or 2, and the task never ends.

    Observation: The state, from 0 at the left.

    Actions: 0 left, 1 right.

    Source: Strehl and Littman (2008). The definition is second-hand and was not checked against the
    paper.

    Differences: Later papers use other probabilities, and rewards of 0.005 and 1.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        outcomes = [(state, 0, 1.0, max(state - 1, 0), 5.0 * (state == 0), False) for state in range(6)]
        for state in range(5):
            for chance, move in ((0.3, 1), (0.6, 0), (0.1, -1)):
                outcomes.append((state, 1, chance, max(state + move, 0), 0.0, False))
        outcomes += [(5, 1, 0.3, 5, 10_000.0, False), (5, 1, 0.7, 4, 0.0, False)]
        table = listed_table(2, [0, 0.5, 0.5, 0, 0, 0], outcomes)
        super().__init__(table, Published(0.95, OneHot()), render_mode)
