"""When callbacks and logs are due. SB3's own do nothing at most steps, so an engine may run ahead."""

import sys
from collections.abc import Iterator
from typing import Any

from stable_baselines3.common import callbacks as stock
from stable_baselines3.common.logger import HumanOutputFormat, Logger
from stable_baselines3.common.utils import configure_logger

from sarsa_envs import checks
from sarsa_envs.classics import full_name
from sarsa_envs.portable.origins import replaced_methods

NEVER = 2**62
_PERIODS: dict[type, str] = {stock.EvalCallback: "eval_freq", stock.CheckpointCallback: "save_freq"}
# RL Zoo's, by name: one acts only at evaluations, the other only on a VecNormalize, which is never compiled.
_ZOO_TRIAL, _ZOO_SAVER = "rl_zoo3.callbacks.TrialEvalCallback", "rl_zoo3.callbacks.SaveVecNormalizeCallback"
_TIMED = (stock.EveryNTimesteps, stock.LogEveryNTimesteps)
_IDLE = stock.CallbackList, stock.ConvertCallback, stock.ProgressBarCallback, stock.StopTrainingOnMaxEpisodes
_AFTER_EVALUATION = (stock.StopTrainingOnRewardThreshold, stock.StopTrainingOnNoModelImprovement)


class Punctual(stock.BaseCallback):
    """A callback of our own, which tells when it next needs a call."""

    def next_timestep(self) -> int | None:
        """None if it must see every step."""


class CallbackPlan:
    def __init__(self, root: stock.BaseCallback) -> None:
        self.unknown = _first_unknown(root)  # the name of a callback that must see every step
        self._stepped = list(_called_each_step(root))

    def next_due(self, timesteps: int, n_envs: int) -> tuple[int, int]:
        """How many steps, or else ended episodes, may pass until a callback acts."""
        if self.unknown:
            return 1, NEVER
        steps = episodes = NEVER
        for callback in self._stepped:
            kind = _kind(callback)
            if kind in _PERIODS:
                if (period := getattr(callback, _PERIODS[kind])) > 0:
                    steps = min(steps, max(int(period - callback.n_calls % period), 1))
            elif isinstance(callback, Punctual):
                steps = min(steps, -((timesteps - (callback.next_timestep() or 0)) // n_envs))
            elif kind in _TIMED:
                due = callback.last_time_trigger + callback.n_steps
                steps = min(steps, int(-((timesteps - due) // n_envs)))
            elif kind is stock.StopTrainingOnMaxEpisodes:
                left = callback._total_max_episodes - callback.n_episodes
                steps, episodes = (steps, min(episodes, int(-(-left // 1)))) if left > 0 else (1, episodes)
            elif kind in _AFTER_EVALUATION:
                steps = 1
        return max(steps, 1), episodes

    def skip(self, steps: int, episodes: int, n_envs: int) -> None:
        """Leave the callbacks as that many idle calls of `on_step` would have."""
        for callback in self._stepped:
            callback.n_calls += steps
            if type(callback) is stock.StopTrainingOnMaxEpisodes:
                callback.n_episodes += episodes
            elif type(callback) is stock.ProgressBarCallback:
                callback.pbar.update(steps * n_envs)


def _kind(callback: Any) -> type:
    return stock.EvalCallback if full_name(type(callback)) == _ZOO_TRIAL else type(callback)


def _called_each_step(callback: Any) -> Iterator[Any]:
    yield callback
    if type(callback) is stock.CallbackList:
        for child in callback.callbacks:
            yield from _called_each_step(child)


def _first_unknown(callback: Any) -> str | None:
    kind = _kind(callback)
    if isinstance(callback, Punctual) and callback.next_timestep() is not None:
        return None
    is_patched = replaced_methods(kind) or {"on_step", "_on_step"} & set(vars(callback))
    if is_patched or kind not in (*_PERIODS, *_TIMED, *_IDLE, *_AFTER_EVALUATION):
        return kind.__name__
    if kind is stock.ConvertCallback:
        return callback.callback and getattr(callback.callback, "__name__", "function")
    if kind is stock.LogEveryNTimesteps:
        return None
    children = [getattr(callback, name, None) for name in ("callback", "callback_on_new_best")]
    children = [child for child in children if child and full_name(type(child)) != _ZOO_SAVER]
    names = map(_first_unknown, [*children, *getattr(callback, "callbacks", ())])
    return next(filter(None, names), None)


def new_logger(verbose: int, tensorboard_log: str | None, name: str, is_new_run: bool) -> Logger:
    """As SB3 makes it, but with no empty folder left behind when nothing is written."""
    if tensorboard_log is not None:
        return configure_logger(verbose, str(tensorboard_log), name, is_new_run)
    return Logger(None, [HumanOutputFormat(sys.stdout)] if verbose else [])


class LogTimer:
    """Logs are due every `log_interval` episodes. Without one, ten times a run on screen, or 100 in files."""

    def __init__(self, logger: Logger, log_interval: int | None, steps: int) -> None:
        outputs = logger.output_formats
        self._step_period = self._episode_period = NEVER
        if outputs and log_interval is None:
            is_screen = all(isinstance(output, HumanOutputFormat) for output in outputs)
            self._step_period = max(steps // (10 if is_screen else 100), 1)
        elif outputs:
            self._episode_period = checks.whole_number("log_interval", log_interval)
        self.steps_left, self.episodes_left = self._step_period, self._episode_period

    def are_due_after(self, steps: int, episodes: int) -> bool:
        """Count steps of the VecEnv and ended episodes."""
        self.steps_left -= steps
        self.episodes_left -= episodes
        if are_due := self.steps_left <= 0 or self.episodes_left <= 0:
            self.steps_left = (self.steps_left - 1) % self._step_period + 1
            self.episodes_left = (self.episodes_left - 1) % self._episode_period + 1
        return are_due
