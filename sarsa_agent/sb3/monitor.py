"""The Monitor of an env that came without one."""

from array import array
from typing import Any

import gymnasium as gym
from stable_baselines3.common.monitor import Monitor

MAX_EPISODES = 1_000_000


class CompactMonitor(Monitor[Any, Any]):
    """It keeps every episode in 24 bytes, up to `MAX_EPISODES`. Past that, it refuses to list them."""

    episode_returns: Any
    episode_lengths: Any
    episode_times: Any

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self.is_full = False
        self.episode_returns, self.episode_lengths, self.episode_times = array("d"), array("q"), array("d")

    def reset(self, **arguments: Any) -> Any:
        self.keep_within_limit()
        return super().reset(**arguments)

    def keep_within_limit(self) -> None:
        if self.is_full or len(self.episode_returns) > MAX_EPISODES:
            self.is_full = True
            del self.episode_returns[:], self.episode_lengths[:], self.episode_times[:]

    def get_episode_rewards(self) -> list[float]:
        return self._listed(self.episode_returns)

    def get_episode_lengths(self) -> list[int]:
        return self._listed(self.episode_lengths)

    def get_episode_times(self) -> list[float]:
        return self._listed(self.episode_times)

    def _listed(self, column: Any) -> list[Any]:
        if self.is_full:
            raise ValueError(
                f"The run has had over {MAX_EPISODES:,} episodes, which is more than the model's own Monitor "
                "keeps. To keep them all, wrap the env in SB3's Monitor before you make the model."
            )
        return column.tolist()
