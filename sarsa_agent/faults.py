"""What stops a run, and the errors that say so."""

import contextlib
from collections.abc import Callable, Iterator

_DAMAGE: tuple[type[Exception], ...] = LookupError, AttributeError, TypeError, MemoryError
_learning: dict[int, object] = {}  # by the id of each model that is inside `learn`


class DivergenceError(FloatingPointError, ValueError):
    """Learning met a number that is not finite: from the env, or from weights that blew up."""


class UnknownSetting(TypeError, ValueError):
    """A keyword that the learner does not take."""


@contextlib.contextmanager
def damage_explained(*others: type[Exception]) -> Iterator[None]:
    """Around the use of a saved model's data. Any other ValueError is about what the user gave."""
    try:
        yield
    except UnknownSetting:
        raise
    except _DAMAGE + others as error:
        raise ValueError(f"The saved model is damaged ({error!r}). Use another copy.") from error


@contextlib.contextmanager
def one_at_a_time(model: object) -> Iterator[None]:
    """A lock in the model itself would keep it from being copied."""
    ticket = object()
    if _learning.setdefault(id(model), ticket) is not ticket:
        raise ValueError("This model is already learning. Wait for it, or give each thread its own model.")
    try:
        yield
    finally:
        del _learning[id(model)]


# They are negative, so that one number can carry an action or a fault.
BAD_OBSERVATION, BAD_REWARD, DIVERGED, EPISODE_TOO_LONG, NOT_CONTINUING, ENDLESS = range(-1, -7, -1)

_CAUSES = {
    BAD_OBSERVATION: "the observation holds NaN or infinity, or lies outside its finite space. "
    "Check what the env returns.",
    BAD_REWARD: "the reward is NaN, infinite or too large for float32. Check what the env returns.",
    DIVERGED: "the weights diverged and are no longer finite. Lower learning_rate; off-policy, "
    "TDC, GTD2 and TDRC converge where TD does not.",
    EPISODE_TOO_LONG: "the episode is longer than MonteCarlo has room for. Give the env a time limit "
    "with gymnasium.wrappers.TimeLimit, or use TD.",
    NOT_CONTINUING: "the episode terminated, but the average reward is for tasks that go on for ever. "
    "Use SARSA.",
    ENDLESS: "the episode may never end, so a budget in episodes may never be spent. Give the "
    "budget in steps, or give the env a time limit with max_episode_steps.",
}


class Stopped(Exception):
    """Carries a fault from an engine to whoever counts the steps."""


def error(fault: int, steps_learned: int) -> ValueError:
    step = steps_learned + (fault in (BAD_OBSERVATION, BAD_REWARD))  # these two come before the update
    kind = DivergenceError if fault >= DIVERGED else ValueError
    return kind(f"Learning stopped at step {step:,}: {_CAUSES[fault]}")


@contextlib.contextmanager
def explained(steps_learned: Callable[[], int]) -> Iterator[None]:
    try:
        yield
    except Stopped as stop:
        raise error(stop.args[0], steps_learned()) from None
