"""Where a run's logs go, and when."""

import sys

from stable_baselines3.common.logger import HumanOutputFormat, Logger
from stable_baselines3.common.utils import configure_logger

from sarsa_envs import checks

NEVER = 2**62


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
