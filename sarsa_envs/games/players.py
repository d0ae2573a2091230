"""Players that do not learn."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import spaces

from sarsa_envs.finite.policies import policy_table
from sarsa_envs.portable import portable
from sarsa_envs.signatures import parameters_of

# Gives an action for an observation, the mask of legal actions or None, and a generator.
Chooser = Callable[[Any, np.ndarray | None, np.random.Generator], Any]


def fixed_player(policy: Any, player: Any, observation_space: Any, action_space: Any) -> Chooser:
    """`policy` is "random", an action, action probabilities, a function of the observation, or a model.

    A model is anything with SB3's `predict`, and plays deterministically.
    """
    if hasattr(policy, "predict"):
        return ModelPlayer(policy, player, observation_space, action_space)
    if callable(policy):
        return FunctionPlayer(policy)
    return MixedPlayer(policy, player, observation_space, action_space)


@portable
def pick(totals: Any, chance: float) -> int:
    """The action that a uniform `chance` selects, given the running totals of the actions' odds."""
    mark, action = chance * totals[-1], 0
    while totals[action] <= mark:
        action += 1
    return action


class MixedPlayer:
    """Plays by action probabilities, kept to the legal actions. Where none of those has a chance, all do."""

    def __init__(self, policy: Any, player: Any, observation_space: Any, action_space: Any) -> None:
        name, self.first_action = f"The fixed policy of {player}", int(action_space.start)
        if isinstance(policy, str):
            if policy != "random":
                raise ValueError(
                    f'{name} is {policy!r}. Pass "random", an action, action probabilities, a function of '
                    "the observation, or a trained model."
                )
            policy = None
        elif isinstance(policy, Integral):
            if not action_space.contains(policy):
                raise ValueError(f"{name} is action {policy}, which is not in {action_space}.")
            policy = np.arange(action_space.n) == int(policy) - self.first_action
        by_state = isinstance(observation_space, spaces.Discrete) and np.array(policy, object).ndim == 2
        self.first_state = int(observation_space.start) if by_state else None
        n_rows = int(observation_space.n) if by_state else 1
        self.probabilities = policy_table(policy, n_rows, int(action_space.n), name)
        self.totals = self.probabilities.cumsum(axis=1)
        self._totals = self.totals.tolist()  # lists index several times faster

    def __call__(self, observation: Any, mask: np.ndarray | None, rng: np.random.Generator) -> int:
        row = 0 if self.first_state is None else int(observation) - self.first_state
        if mask is None:
            return self.first_action + pick(self._totals[row], rng.random())
        odds = self.probabilities[row] * mask
        return self.first_action + pick((odds if odds.any() else mask).cumsum().tolist(), rng.random())


class FunctionPlayer:
    """Calls `function(observation)`, with `action_mask=` too if the function has that argument."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.takes_mask = function, _takes(function, "action_mask")

    def __call__(self, observation: Any, mask: np.ndarray | None, rng: np.random.Generator) -> Any:
        return self.function(observation, action_mask=mask) if self.takes_mask else self.function(observation)


class ModelPlayer:
    """A trained model. If its `predict` takes no masks, an illegal choice gives way to a random legal one."""

    def __init__(self, model: Any, player: Any, observation_space: Any, action_space: Any) -> None:
        self.model, self.takes_mask = model, _takes(model.predict, "action_masks")
        self.stand_in = MixedPlayer("random", player, observation_space, action_space)
        self.anything = np.ones(action_space.n, bool)
        trained_on = (
            getattr(model, "observation_space", observation_space),
            getattr(model, "action_space", action_space),
        )
        if trained_on != (observation_space, action_space):
            raise ValueError(
                f"The model for {player} was trained on the spaces {trained_on}, but that player has "
                f"{observation_space, action_space}. Train it on OnePlayer(game, {player!r})."
            )

    def __call__(self, observation: Any, mask: np.ndarray | None, rng: np.random.Generator) -> int:
        masks = {"action_masks": self.anything if mask is None else mask} if self.takes_mask else {}
        action = int(self.model.predict(observation, deterministic=True, **masks)[0])
        is_legal = mask is None or mask[action - self.stand_in.first_action]
        return action if is_legal else self.stand_in(observation, mask, rng)


def _takes(function: Callable[..., Any], argument: str) -> bool:
    try:
        return argument in parameters_of(function)
    except ValueError:  # some built-in functions have no signature
        return False
