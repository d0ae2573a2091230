"""Users' own finite tasks, from arrays or from a Gymnasium-style `P` table."""

from typing import Any

from sarsa_envs import checks
from sarsa_envs.env import Published
from sarsa_envs.features import as_feature_map
from sarsa_envs.finite import tables
from sarsa_envs.finite.env import FiniteEnv

# Two battery levels (high, low) and three actions (search, wait, recharge).
RECYCLING_ROBOT = [
    [[(0.7, 0, 2.0, False), (0.3, 1, 2.0, False)], [(1.0, 0, 1.0, False)], [(1.0, 0, 0.0, False)]],
    [[(0.6, 1, 2.0, False), (0.4, 0, -3.0, False)], [(1.0, 1, 1.0, False)], [(1.0, 0, 0.0, False)]],
]


class FiniteMDP(FiniteEnv):
    """Your own finite task, from `transitions` and `rewards` or from `P`.

    With neither, it is a small example: a recycling robot with two battery levels and three actions.

    Observation: The state.

    Actions: Those of your arrays or table, counted from 0.

    Args:
        transitions: Probabilities with shape `(states, actions, states)`, a SciPy sparse matrix with a
            row for each `state * actions + action`, or a list of one sparse matrix for each action.
        rewards: Rewards with shape `(states,)`, `(states, actions)` or that of `transitions`. A reward of
            `-inf` forbids its action: learners mask it, and `info["action_mask"]` says so.
        terminal: The states whose entry ends the episode, as a list or a Boolean mask. Their own
            rows of `transitions` are ignored.
        P: In place of the arrays: `P[state][action]` lists
            `(probability, next_state, reward, terminated)`.
        start: The first state, or a probability for each state.
        gamma: The discount that learners and `analysis` default to.
        features: The feature map that they default to. None is one-hot.
        order: `"action_first"` reads arrays as `(actions, states, states)`, as the MDP toolboxes write them.

    Source: This suite. The example puts numbers to the recycling robot of Sutton and Barto,
    *Reinforcement Learning: An Introduction*, 2nd edition, Example 3.3.

    Differences: An episode's last observation repeats the state it left, if the table names no state there.
    """

    def __init__(
        self,
        transitions: Any = None,
        rewards: Any = None,
        terminal: Any = None,
        P: Any = None,
        start: Any = 0,
        gamma: float = 0.99,
        features: Any = None,
        render_mode: str | None = None,
        order: str | None = None,
    ) -> None:
        checks.one_of("order", order, [None, "state_first", "action_first"])
        if transitions is None and rewards is None and terminal is None:
            if order == "action_first":
                raise ValueError("A P table lists its states first. Leave out order.")
            table, allowed = tables.from_p(RECYCLING_ROBOT if P is None else P, start)
        elif transitions is None or rewards is None or P is not None:
            raise ValueError("Pass either transitions and rewards (and terminal, if any), or P alone.")
        else:
            table, allowed = tables.from_arrays(transitions, rewards, terminal, start, order)
        description = None if features is None else as_feature_map(features)
        uniform = None if allowed is None else allowed / allowed.sum(axis=1, keepdims=True)
        published = Published(
            checks.number("gamma", gamma, 0, 1),
            description,
            target_policy=uniform,
            behaviour_policy=uniform,
            allowed=allowed,
        )
        super().__init__(table, published, render_mode)
