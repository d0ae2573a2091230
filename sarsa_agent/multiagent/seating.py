"""Who plays each seat: a learner made for it, one shared with like players, or a fixed policy."""

from typing import Any

import numpy as np

from sarsa_agent.learners.base import Composed
from sarsa_envs import registry
from sarsa_envs.games.single import OnePlayer
from sarsa_envs.games.turns import Turns
from sarsa_envs.games.wrappers import PlayerFeatures


def new_learners(turns: Turns, settings: dict[Any, Any], shared: bool, seed: int | None) -> dict[Any, Any]:
    """A model for each player in `settings`. Players with equal spaces and settings share one if asked to."""
    game, has_masks = turns.env, turns.has_masks()
    learners: dict[Any, Any] = {}
    for player, own in settings.items():
        alike = [p for p in learners if shared and turns.spaces(p) == turns.spaces(player)]
        if twins := [p for p in alike if _is_same(settings[p], own)]:
            learners[player] = learners[twins[0]]
            continue
        arguments = dict(own)
        kind, policy = _algorithm(arguments.pop("algorithm")), arguments.pop("policy")
        if has_masks and not kind.is_control:
            raise ValueError(f"{kind.__name__} follows a fixed policy, which knows no masks. Use SARSA.")
        view = game.views[player] if isinstance(game, PlayerFeatures) else OnePlayer(game, player)
        usual = {"seed": own_seed(seed, len(learners))} | ({"action_masks": True} if has_masks else {})
        learners[player] = kind(policy, view, **usual | arguments)
        learners[player].env = None  # the view only told it the spaces and the published settings
    return learners


def own_seed(seed: int | None, number: int) -> int | None:
    """The first is the seed itself, so that a lone player learns as it would on a Gymnasium env."""
    if seed is None or not number:
        return seed
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0])


def _is_same(first: dict[str, Any], second: dict[str, Any]) -> bool:
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def _algorithm(algorithm: Any) -> Any:
    if isinstance(algorithm, type) and issubclass(algorithm, Composed):
        return algorithm
    try:
        return registry.find("learner", getattr(algorithm, "__name__", str(algorithm)))
    except ValueError as error:
        raise ValueError(f"{error} Train other algorithms on OnePlayer, and pass them in frozen=.") from None
