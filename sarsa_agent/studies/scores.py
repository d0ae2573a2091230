"""Scoring a trained run: by playing its policy on envs of its own, by its weights, or as the user says."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

from sarsa_agent.engine.chooser import mask_of
from sarsa_agent.parts.approximators import is_linear
from sarsa_agent.storage.values import digest
from sarsa_agent.studies.algorithms import is_ours
from sarsa_agent.studies.protocol import Heed
from sarsa_agent.studies.setups import Recipe, Setup, Shared
from sarsa_envs.analysis.model import time_limit_of
from sarsa_envs.portable.fingerprint import Fingerprint
from sarsa_envs.signatures import parameters_of

TIME_LIMIT = 10_000  # for envs that have none
_BATCH = 100


def scorer(setup: Setup, model: Any, cleanup: ExitStack, heed: Heed) -> Callable[[Any, int], float]:
    """A function from a run like the model's, and its seed, to its score. It serves all but online scores."""
    protocol, score = setup.protocol, setup.protocol.score
    if callable(score):
        return lambda trained, _: _users_score(score, trained)
    if score == "return":
        evaluator = Evaluator(setup.recipe, protocol.eval_episodes, protocol.eval_limit)
        return functools.partial(cleanup.enter_context(evaluator).mean_return, heed=heed)
    of_weights = weight_score(score, model, setup)
    return lambda trained, _: of_weights(trained.weights[None])[0]


def _users_score(score: Any, model: Any) -> float:
    """A network has no weights to pass."""
    answer = score(model, model.weights.copy() if hasattr(model, "basis") else None)
    if np.size(answer) != 1:
        raise ValueError(f"The score function gets one run, and must return one number; got {answer!r}.")
    return float(np.ravel(answer)[0])


def weight_score(score: str, model: Any, setup: Setup) -> Callable[[np.ndarray], Any]:
    """A function from `weights[run]` to each run's score."""
    if not (hasattr(model, "basis") and is_linear(model.current_trainer().blueprint.context)):
        raise ValueError(f"{score} needs a linear learner, and {type(model).__name__} is not one.")
    given = model.given
    if given is None and model.is_control:
        raise ValueError(f"{score} needs the true values of a fixed policy. Pass behaviour_policy=.")
    if given.has_code:
        raise ValueError(f"{score} needs policies that are tables, or code on a Discrete space.")
    question = model.basis.description, given.target, given.behaviour, model.gamma, model.is_control
    key = digest([setup.study, setup.task, Fingerprint(question).digest])
    error = getattr(_exact(Shared(key, setup, question)), score)

    def of_finite(weights: np.ndarray) -> np.ndarray:
        is_finite = np.isfinite(weights).all(axis=1)
        return np.where(is_finite, error(np.where(is_finite[:, None], weights, 0.0)), np.nan)

    return of_finite


@functools.lru_cache(maxsize=4)
def _exact(question: Shared) -> Any:
    """The candidates of a sweep mostly share it, and it may take longer than their runs."""
    from sarsa_envs import analysis

    return analysis.evaluate(question.setup.recipe.make_env(), *question.arguments)


def evaluation_seed(seed: int, episode: int = 0) -> int:
    """Above every training seed, and the same for each learner and checkpoint."""
    return (seed + 1 << 32) + episode


class Evaluator(AbstractContextManager["Evaluator"]):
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
    if "action_masks" in parameters_of(model.predict):  # as sb3-contrib's MaskablePPO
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
