"""What all our SB3 algorithms share: settings, envs, schedules and logs."""

import time
from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import safe_mean
from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

from sarsa_agent import env_record, observations, vec_envs
from sarsa_agent.engines import chooser, layers
from sarsa_agent.errors import UnknownSetting, one_at_a_time
from sarsa_agent.logs import LogTimer, new_logger
from sarsa_agent.saving import Saving
from sarsa_agent.schedules import Rates
from sarsa_envs import checks
from sarsa_envs.origins import OUR_PACKAGES, package_of
from sarsa_envs.schedules import Timeline

_SETTINGS = {"lr_schedule"}  # of any learner


class SuiteAlgorithm(Saving, BaseAlgorithm):
    """Each key of a subclass's `defaults` is a keyword argument and an attribute that may be set later."""

    defaults: ClassVar[dict[str, Any]] = {}
    is_control: ClassVar[bool] = True
    has_true_online: ClassVar[bool] = False  # whether its target suits true online traces
    learning_rate: Any
    epsilon: Any = 0.0
    action_masks: Any = False
    _state_masks: np.ndarray | None = None  # for an env that can tell each state's mask
    _allowed: np.ndarray | None = None  # for a task that forbids some actions
    _fixed: ClassVar[tuple[str, ...]] = ()  # settings that `load` may not replace

    def __init_subclass__(cls) -> None:
        if package_of(cls) in OUR_PACKAGES:
            _SETTINGS.update(cls.defaults)

    def __init__(
        self,
        policy: Any,
        env: Any = None,
        learning_rate: Any = None,
        *,
        stats_window_size: int = 100,
        tensorboard_log: str | None = None,
        verbose: int = 0,
        seed: int | None = None,
        device: Any = "auto",
        _init_setup_model: bool = True,
        **settings: Any,
    ) -> None:
        settings |= {} if learning_rate is None else {"learning_rate": learning_rate}
        for name in settings:
            self._check_setting_name(name)
        names = {kind: name for name, kind in reversed(self.policy_aliases.items())}
        self.policy_name = checks.one_of("policy", names.get(policy, policy), self.policy_aliases)
        seed = None if seed is None else checks.whole_number("seed", seed, 0)
        BaseAlgorithm.__init__(
            self,
            self.policy_name,
            None,
            0.0,
            None,
            stats_window_size,
            tensorboard_log,
            verbose,
            device,
            seed=seed,
        )
        for name, value in (self.defaults | settings).items():
            setattr(self, name, value)
        self._logger = new_logger(verbose, None, "", True)
        self.engine_used: str | None = None
        self.env_id: str | None = None
        self.env_record: dict[str, Any] | None = None
        if env is not None:
            vec_env = self._wrap_env(env)
            self.observation_space = vec_envs.observed_space(vec_env)
            self.action_space = vec_env.action_space
            self._use_env(vec_env)
            if self.action_masks is None:
                self.action_masks = self._allowed is not None and settings.get("behaviour_policy") is None
            self._fill_defaults(vec_env)
        elif _init_setup_model:
            raise ValueError(f"{type(self).__name__} needs an env: an id, a Gymnasium env or a VecEnv.")
        self._just_set = {name for name, value in settings.items() if value is not None}
        if _init_setup_model:
            self._setup_model()
            self.set_random_seed(seed)

    @classmethod
    def from_preset(cls, env_id: str, env: Any = None, **settings: Any) -> Self:
        """A model with the settings that were tuned for an id. Keywords replace single settings."""
        from sarsa_agent.presets import preset

        return cls(
            "LinearPolicy",
            env_id if env is None else env,
            **preset(env_id).for_learner(cls, settings) | settings,
        )

    @classmethod
    def _check_setting_name(cls, name: str) -> None:
        common = ("seed", "verbose", "tensorboard_log", "stats_window_size", "device")
        try:
            checks.one_of(f"argument of {cls.__name__}", name, [*cls.defaults, *common])
        except ValueError as error:
            raise UnknownSetting(str(error)) from None

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.defaults:
            self.__dict__["_settings_changed"] = True  # for a loop to notice what a callback sets
            self.__dict__.get("_just_set", set()).add(name)
        elif name in _SETTINGS and "_just_set" in self.__dict__ and package_of(type(self)) in OUR_PACKAGES:
            raise UnknownSetting(f"{type(self).__name__} has no {name}. It has: {', '.join(self.defaults)}.")
        object.__setattr__(self, name, value)

    @abstractmethod
    def _fill_defaults(self, env: VecEnv) -> None:
        """Replace each setting that was left to the env, so that a saved model needs no env."""

    @abstractmethod
    def _train(self, callback: BaseCallback, timeline: Timeline, steps: int, logs: LogTimer) -> None:
        """Take `steps` steps of the VecEnv, and tell `_count` of them."""

    @staticmethod
    def _wrap_env(env: Any, verbose: int = 0, monitor_wrapper: bool = True) -> VecEnv:
        return vec_envs.as_vec_env(env)

    def _use_env(self, env: VecEnv) -> None:
        self.env, self.n_envs, self._vec_normalize_env = env, env.num_envs, unwrap_vec_normalize(env)
        self.env_id = getattr(vec_envs.attribute(env, "spec"), "id", None)
        self.env_record = env_record.take(env)
        self._allowed, self._state_masks = vec_envs.published(env).allowed, None
        self.__dict__["_settings_changed"] = True

    def _check_masks(self) -> None:
        """Take up the env's masks, after a change of the settings or of the env."""
        if self.action_masks and self.env is not None and self._state_masks is None:
            self._state_masks = layers.state_masks(self.env)
        is_free = self.is_control and getattr(self, "behaviour_policy", None) is None
        if self._allowed is not None and is_free and not self.action_masks:
            raise ValueError("This task forbids some actions. Pass action_masks=True.")

    def masks_at(self, states: Any, given: Any, n_rows: int) -> np.ndarray | None:
        """The masks for `predict`: those given, else the states' own. A masked model never goes without."""
        if given is not None:
            return chooser.checked_masks(given, n_rows, int(self.action_space.n))  # type: ignore[attr-defined]
        if not self.action_masks:
            return None
        if self._state_masks is None or not isinstance(self.observation_space, spaces.Discrete):
            raise ValueError(
                "This model learned with action masks, so predict needs action_masks=. SB3's evaluate_policy "
                "and EvalCallback pass none: use sb3-contrib's maskable ones, compare, or your own loop."
            )
        return self._state_masks[np.ravel(states).astype(int) - self.observation_space.start]

    def _restore_masks(self, saved: np.ndarray | None) -> None:
        if saved is not None:
            self._state_masks = (saved != 0).astype(np.uint8, "C").reshape(-1, self.action_space.n)  # type: ignore[attr-defined]

    @abstractmethod
    def _can_go_on_in(self, env: VecEnv) -> bool:
        """Whether the episodes under way can go on in this env."""

    def _check_env(self, env: VecEnv) -> None:
        given = (vec_envs.observed_space(env), env.action_space)
        if given != (self.observation_space, self.action_space):
            raise ValueError(
                f"The env does not fit: it has observations {given[0]} and actions {given[1]}, but the model "
                f"has {self.observation_space} and {self.action_space}. Pass an env like the one it learned "
                f"on ({self.env_id or 'which had no id'}), with the same wrappers."
            )

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        vec_env = self._wrap_env(env)
        self._check_env(vec_env)
        if not force_reset and self.num_timesteps and not self._can_go_on_in(vec_env):
            raise ValueError(
                "force_reset=False asks to go on with the episodes under way, but this env is not where they "
                "stand, and only an env that the compiled engine knows can be put there. Leave it out."
            )
        if force_reset or vec_env.num_envs != self.n_envs:
            self._last_obs = None
        self._use_env(vec_env)
        if self.seed is not None and self._last_obs is None:
            vec_env.seed(self.seed + self._n_updates)  # repeatable, yet not the episodes already seen

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | None = None,
        tb_log_name: str | None = None,
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """Learn for this many steps, counted over all envs. `log_interval` is in episodes."""
        asked = checks.whole_number("total_timesteps", total_timesteps, 0)
        if self.env is None:
            raise ValueError("The model has no env. Pass env= to load, or call set_env(env).")
        with one_at_a_time(self):
            name = tb_log_name or type(self).__name__
            self._learn(asked, callback, log_interval, name, reset_num_timesteps, progress_bar)
        return self

    def _learn(
        self,
        asked: int,
        callback: MaybeCallback,
        log_interval: int | None,
        tb_log_name: str,
        reset_num_timesteps: bool,
        progress_bar: bool,
    ) -> None:
        self._before_learning(reset_num_timesteps)
        is_custom, self._custom_logger = self._custom_logger, True
        try:
            if not is_custom:
                self._logger = new_logger(
                    self.verbose, self.tensorboard_log, tb_log_name, reset_num_timesteps
                )
            with observations.guarded(self.env):  # type: ignore[arg-type]
                total_timesteps, callback = self._setup_learn(
                    asked, callback, reset_num_timesteps, tb_log_name, progress_bar
                )
            self._count(0, 0)  # as in SB3, progress is worked out anew for each call
            steps = -(-asked // self.n_envs)
            logs = LogTimer(self, log_interval, steps)
            callback.on_training_start(locals(), globals())
            try:
                callback.on_rollout_start()
                self._train(callback, self._timeline(), steps, logs)
                callback.on_rollout_end()
            finally:
                callback.on_training_end()  # also gives the terminal back from a progress bar
        except BaseException:
            self._last_obs = None  # a step may be half done, so the next call starts new episodes
            raise
        finally:
            self._custom_logger = is_custom

    def _before_learning(self, is_new_run: bool) -> None:
        """Take up changed settings. Setting `_last_obs` to None here resets the envs."""

    def _timeline(self) -> Timeline:
        """From now to the end of the current call of `learn`."""
        return Timeline(self.num_timesteps, self._total_timesteps, self.n_envs, self._n_updates)

    def _count(self, timesteps: int, episodes: int) -> None:
        state = self.__dict__  # past __setattr__, since a user's callback brings us here at every step
        state["num_timesteps"] += timesteps
        state["_n_updates"] += timesteps
        state["_episode_num"] += episodes
        remaining = 1 - self.num_timesteps / max(self._total_timesteps, 1)
        state["_current_progress_remaining"] = max(remaining, 0.0)

    def _current_rates(self) -> tuple[float, float]:
        """Alpha and epsilon for the next step."""
        rates = Rates(self.learning_rate, self.epsilon, self._timeline())
        return (
            (rates.learning_rate, rates.epsilon)
            if rates.is_constant
            else tuple(rates.block(0, 1)[0].tolist())
        )

    @property
    def exploration_rate(self) -> float:
        return self._current_rates()[1]

    def lr_schedule(self, progress_remaining: float) -> float:
        timeline = Timeline(1 - progress_remaining, 1, lifetime=self._n_updates)
        return float(Rates(self.learning_rate, 0.0, timeline).block(0, 1)[0, 0])

    def dump_logs(self) -> None:
        seconds = max((time.time_ns() - self.start_time) / 1e9, 1e-9)
        record = self.logger.record
        if self.ep_info_buffer:
            record("rollout/ep_rew_mean", safe_mean([episode["r"] for episode in self.ep_info_buffer]))
            record("rollout/ep_len_mean", safe_mean([episode["l"] for episode in self.ep_info_buffer]))
        if self.ep_success_buffer:
            record("rollout/success_rate", safe_mean(self.ep_success_buffer))
        alpha, epsilon = self._current_rates()
        if "epsilon" in self.defaults:
            record("rollout/exploration_rate", epsilon)
        if "learning_rate" in self.defaults:
            record("train/learning_rate", alpha)
        record("time/episodes", self._episode_num, exclude="tensorboard")
        record("time/fps", int((self.num_timesteps - self._num_timesteps_at_start) / seconds))
        record("time/time_elapsed", int(seconds), exclude="tensorboard")
        record("time/total_timesteps", self.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.num_timesteps)
