"""Scoring runs at a checkpoint."""

import functools
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np

from sarsa_agent.parts.approximators import is_linear
from sarsa_agent.storage.values import digest
from sarsa_agent.studies.evaluation import Evaluator
from sarsa_agent.studies.protocol import Heed
from sarsa_agent.studies.setups import Setup, Shared
from sarsa_envs.portable.fingerprint import Fingerprint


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
