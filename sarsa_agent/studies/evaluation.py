"""The one way that any learner's policy is played: deterministically, on envs of its own."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

from sarsa_agent.engine.chooser import mask_of
from sarsa_agent.studies.algorithms import is_ours
from sarsa_agent.studies.protocol import Heed
from sarsa_agent.studies.setups import Recipe
from sarsa_envs.analysis.model import time_limit_of

TIME_LIMIT = 10_000  # for envs that have none
_BATCH = 100


def evaluation_seed(seed: int, episode: int = 0) -> int:
    """Above every training seed, and the same for each learner and checkpoint."""
    return (seed + 1 << 32) + episode


class Evaluator(contextlib.AbstractContextManager["Evaluator"]):
    """Plays episodes side by side, so that a network sees them as one batch."""

    def __init__(self, recipe: Recipe, n_episodes: int, time_limit: int | None = None) -> None:
        self.n_episodes = n_episodes
        envs = [recipe.make_env(time_limit) for _ in range(min(n_episodes, _BATCH))]
        self.envs = [env if time_limit_of(env) else gym.wrappers.TimeLimit(env, TIME_LIMIT) for env in envs]

    def batches(self, model: Any, seed: int, heed: Heed = lambda: None) -> Iterator[np.ndarray]:
        """The episodes' returns, some at a time. `heed` is called before each step."""
        for first in range(0, self.n_episodes, _BATCH):
            seeds = [evaluation_seed(seed, k) for k in range(first, min(first + _BATCH, self.n_episodes))]
            yield play(model, self.envs[: len(seeds)], seeds, heed)

    def mean_return(self, model: Any, seed: int, heed: Heed = lambda: None) -> float:
        return float(np.concatenate(list(self.batches(model, seed, heed))).mean())

    def __exit__(self, *_: object) -> None:
        for env in self.envs:
            env.close()


def _mask_reader(model: Any) -> Callable[[gym.Env, dict[str, Any]], np.ndarray] | None:
    """For a model that learned with action masks: how it got them, from an env and its last info."""
    if is_ours(type(model)):
        if not model.action_masks:
            return None
        return lambda _, info: mask_of(info.get("action_mask"), model.action_space.n)
    if "action_masks" in inspect.signature(model.predict).parameters:  # as sb3-contrib's MaskablePPO
        return lambda env, _: np.array(env.get_wrapper_attr("action_masks")())
    return None


def play(model: Any, envs: Sequence[gym.Env], seeds: Sequence[int], heed: Heed) -> np.ndarray:
    """The return of one episode in each env. A learner of values draws from the policy that it evaluates."""
    space, normaliser = envs[0].observation_space, model.get_vec_normalize_env()
    firsts = [env.reset(seed=seed) for env, seed in zip(envs, seeds, strict=True)]
    observations, infos = map(list, zip(*firsts, strict=True))
    buffer: Any = create_empty_array(space, len(envs))
    totals, running = np.zeros(len(envs)), list(range(len(envs)))
    state, starts = None, np.ones(len(envs), bool)
    read_mask, is_greedy = _mask_reader(model), getattr(model, "is_control", True)
    masks = [read_mask(env, info) for env, info in zip(envs, infos, strict=True)] if read_mask else None
    while running:
        heed()
        batch = concatenate(space, observations, buffer)
        batch = normaliser.normalize_obs(batch) if normaliser else batch
        masking = {"action_masks": np.array(masks)} if masks else {}
        actions, state = model.predict(batch, state, starts, deterministic=is_greedy, **masking)
        starts = np.zeros(len(envs), bool)
        for i in running.copy():
            observations[i], reward, terminated, truncated, info = envs[i].step(actions[i])
            totals[i] += float(reward)
            if terminated or truncated:
                running.remove(i)
            elif read_mask and masks:
                masks[i] = read_mask(envs[i], info)
    return totals
