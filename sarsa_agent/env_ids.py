"""From an id, as a user typed it, to an env."""

from dataclasses import replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from sarsa_envs import checks
from sarsa_envs.games.ids import is_game
from sarsa_envs.signatures import parameters_of

EnvLike = str | EnvSpec | gym.Env


def find_env(env: str | EnvSpec) -> EnvSpec:
    """The spec, which unlike an id also means something in a worker that never registered it.

    A game's id stands for its first player against random others.
    """
    if isinstance(env, str):
        module, _, name = env.strip().rpartition(":")
        if module:
            __import__(module)
        spelled = {known.lower(): known for known in gym.registry}.get(name.lower(), name)
        if spelled not in gym.registry and is_game(name):
            return EnvSpec(name, "sarsa_envs.games.single:OnePlayer", kwargs={"game": name})
        try:
            return gym.spec(spelled)
        except gym.error.Error as error:
            raise ValueError(f"Unknown env {env!r}. {error} `sarsa list` shows the suite's ids.") from None
    if not isinstance(env, EnvSpec):
        raise ValueError(f"Expected a Gymnasium env, its id or its spec; got {env!r}.")
    return env


def make_env(spec: EnvSpec, arguments: dict[str, Any]) -> gym.Env:
    """`gym.make`, with the nearest valid name for an unknown argument."""
    limit, given = arguments.get("max_episode_steps"), dict(arguments)
    given.pop("max_episode_steps", None)
    steps = spec.max_episode_steps
    if limit is not None:  # -1 lifts the limit, as in gym.make
        steps = None if limit == -1 else checks.whole_number("max_episode_steps", limit)
    changed = replace(spec, kwargs=spec.kwargs | given, max_episode_steps=steps, disable_env_checker=True)
    listed: Any = parameters_of(creator_of(spec)) if given else {}
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in listed.values()):
        for name in given:
            checks.one_of(f"argument of {spec.id}", name, [*listed, "max_episode_steps"])
    return gym.make(changed)


def creator_of(spec: EnvSpec) -> Any:
    return load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
