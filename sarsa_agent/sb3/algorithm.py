"""SB3's `BaseAlgorithm` around a trainer: its env, its `learn` and its logs."""

import functools
import time
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import safe_mean
from stable_baselines3.common.vec_env import VecEnv, unwrap_vec_normalize

from sarsa_agent import faults
from sarsa_agent.engine.batch import PREDICTING, new_streams, steps_taken
from sarsa_agent.engine.chooser import Chooser
from sarsa_agent.engine.rates import Rates
from sarsa_agent.faults import one_at_a_time
from sarsa_agent.sb3 import env_record, layers, vec_envs
from sarsa_agent.sb3.callbacks import CallbackPlan, LogTimer, new_logger
from sarsa_agent.sb3.episodes import Episodes
from sarsa_agent.sb3.guards import Guard
from sarsa_agent.sb3.settings import Configurable
from sarsa_agent.sb3.trainer import Engine, Stage, Trainer, compiled_or_none
from sarsa_envs import checks
from sarsa_envs.schedules import Timeline

PAUSE_SECONDS = 0.1  # between calls of idle callbacks, which keeps a progress bar moving


class Algorithm(Configurable, BaseAlgorithm):
    is_control: ClassVar[bool] = True
    # What a learner that lacks one of these settings behaves as.
    learning_rate: Any
    _last_obs: Any
    epsilon: Any = 0.0
    action_masks: Any = False
    engine: Any
    stats_window_size: int
    _is_stale: bool
    _state_masks: np.ndarray | None = None  # for an env that can tell each state's mask
    _allowed: np.ndarray | None = None  # for a task that forbids some actions
    _time_limit: int | None = None

    def __init__(self, policy: Any, env: Any = None, learning_rate: Any = None, **settings: Any) -> None:
        is_set_up = settings.pop("_init_setup_model", True)
        settings |= {} if learning_rate is None else {"learning_rate": learning_rate}
        for name in settings:
            self.check_setting_name(name)
        names = {kind: name for name, kind in reversed(self.policy_aliases.items())}
        self.policy_name = checks.one_of("policy", names.get(policy, policy), self.policy_aliases)
        values = {name: vars(self).get(name, getattr(type(self), name)) for name in self.declared} | settings
        shared = {"verbose": values["verbose"], "device": values.pop("device")}
        BaseAlgorithm.__init__(self, self.policy_name, None, 0.0, **shared)
        vars(self).update(values, _is_stale=True)
        self._logger = new_logger(self.verbose, None, "", True)
        self.engine_used: str | None = None
        self.env_id: str | None = None
        self.env_record: dict[str, Any] | None = None
        given = {name for name, value in settings.items() if value is not None}
        if env is not None:
            vec_env = self._wrap_env(env)
            self.observation_space, self.action_space = vec_envs.observed_space(vec_env), vec_env.action_space
            self._use_env(vec_env)
            self._fill_defaults(vec_env, given)
        elif is_set_up:
            raise ValueError(f"{type(self).__name__} needs an env: an id, a Gymnasium env or a VecEnv.")
        self._just_set = given
        if is_set_up:
            self._setup_model()
            self.set_random_seed(self.seed)

    # What a learner adds

    @abstractmethod
    def _fill_defaults(self, env: VecEnv, given: set[str]) -> None:
        """Replace each setting that was left to the env, so that a saved model needs no env."""

    @abstractmethod
    def _new_trainer(self) -> Trainer: ...

    @abstractmethod
    def _configure(self) -> None:
        """Hand the settings to the trainer and the chooser. Refuse those that make no sense together."""

    def _notice_edits(self, is_thorough: bool = False) -> None:
        """Mark the settings as stale if one was changed in place. Each `learn` takes a thorough look."""

    # Settings and envs

    def _setup_model(self) -> None:
        self.seed = self.declared["seed"].checked("seed", self.seed)
        self._episodes = Episodes(self.seed, self.n_envs)
        self._chooser = Chooser(int(self.action_space.start), self.seed)  # type: ignore[attr-defined]
        self._trainer = self._new_trainer()
        self.policy = self._trainer.policy
        self._refresh()

    def _refresh(self) -> None:
        """Take up the settings, if any has changed since the last time."""
        self._notice_edits()
        if not self._is_stale:
            return
        self._check_settings()
        Rates(self.learning_rate or 0.0, self.epsilon, Timeline(0, 1))
        if self.action_masks and self.env is not None and self._state_masks is None:
            self._state_masks = layers.state_masks(self.env)
        self._configure()
        self._stats_window_size = self.stats_window_size
        self._chooser.is_masked, self._chooser.state_masks = bool(self.action_masks), None
        if self._state_masks is not None and isinstance(self.observation_space, spaces.Discrete):
            self._chooser.state_masks = self._state_masks, int(self.observation_space.start)
        self._just_set.clear()
        self._is_stale = False

    def set_random_seed(self, seed: int | None = None) -> None:
        """Seed the model's own generators and its env. Global generators are neither read nor seeded."""
        if seed is not None:
            self.__dict__["seed"], self._chooser.streams = seed, new_streams([seed], PREDICTING)
            self._episodes.reseed(seed)
            if self.env is not None:
                self.env.seed(seed)

    @staticmethod
    def _wrap_env(env: Any, verbose: int = 0, monitor_wrapper: bool = True) -> VecEnv:
        return vec_envs.as_vec_env(env)

    def _use_env(self, env: VecEnv) -> None:
        self.env, self.n_envs, self._vec_normalize_env = env, env.num_envs, unwrap_vec_normalize(env)
        self.env_id = getattr(vec_envs.attribute(env, "spec"), "id", None)
        self.env_record = env_record.take(env)
        self._allowed, self._state_masks = vec_envs.published(env).allowed, None
        self._time_limit, self._is_stale = vec_envs.attribute(env, "_max_episode_steps"), True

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
        is_to_go_on = not force_reset and self.num_timesteps
        if is_to_go_on and not (self._episodes.were_saved_in(vec_env) or self._is_under_way(vec_env)):
            raise ValueError(
                "force_reset=False asks to go on with the episodes under way, but this env is not where they "
                "stand, and only an env that the compiled engine knows can be put there. Leave it out."
            )
        if force_reset or vec_env.num_envs != self.n_envs:
            self._last_obs = None
        self._use_env(vec_env)
        if self.seed is not None and self._last_obs is None:
            vec_env.seed(self.seed + self._n_updates)  # repeatable, yet not the episodes already seen

    def _is_under_way(self, env: VecEnv) -> bool:
        """Whether the episodes that the last call of `learn` left can go on in this env."""
        self._refresh()
        return self._last_obs is not None and self._episodes.are_in(env, self._trainer.episode_key(env))

    # Learning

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
            self._prepare(self.env, reset_num_timesteps)
            name, is_custom = tb_log_name or type(self).__name__, self._custom_logger
            try:
                if not is_custom:
                    self._logger = new_logger(self.verbose, self.tensorboard_log, name, reset_num_timesteps)
                self._custom_logger = True  # or SB3 would make one too
                with Guard(self.env):
                    set_up = self._setup_learn(asked, callback, reset_num_timesteps, name, progress_bar)
                total_timesteps, callback = set_up
                self.count(0, 0)  # as in SB3, progress is worked out anew for each call
                callback.on_training_start(locals(), globals())
                try:
                    callback.on_rollout_start()
                    self._train(self.env, callback, -(-asked // self.n_envs), log_interval)
                    callback.on_rollout_end()
                finally:
                    callback.on_training_end()  # also gives the terminal back from a progress bar
            except BaseException:
                self._last_obs = None  # a step may be half done, so the next call starts new episodes
                raise
            finally:
                self._custom_logger = is_custom
        return self

    def _prepare(self, env: VecEnv, is_new_run: bool) -> None:
        """Have the envs reset, unless their episodes can go on."""
        episodes = self._episodes
        self._notice_edits(is_thorough=True)
        if not self._is_under_way(env) or is_new_run:
            episodes.memory = self._last_obs = None
        if is_new_run and episodes.saved:
            episodes.saved["episodes"] = None
        if len(episodes.streams) != self.n_envs:
            self._episodes = Episodes(self.seed and self.seed + self._n_updates, self.n_envs)

    def _train(self, env: VecEnv, callback: BaseCallback, steps: int, log_interval: int | None) -> None:
        """Take that many steps of the VecEnv. The engine runs on to wherever a callback or a log is due."""
        plan, logs = CallbackPlan(callback), LogTimer(self.logger, log_interval, steps)
        timeline, streams, taken, is_stopped = self._timeline(), self._episodes.streams, 0, False
        while taken < steps and not is_stopped:  # once, unless a callback changes settings
            self._refresh()
            with faults.explained(lambda: self.num_timesteps):
                engine = self._engine(env, plan, Rates(self.learning_rate, self.epsilon, timeline), taken)
                uncounted = int(steps_taken(streams).sum()) - self.num_timesteps
                try:
                    while taken < steps and not is_stopped and not self._is_stale:
                        due, episodes = plan.next_due(self.num_timesteps, self.n_envs)
                        limits = min(due, steps - taken, logs.steps_left), min(episodes, logs.episodes_left)
                        more, ended = engine.advance(taken, *limits, time.perf_counter() + PAUSE_SECONDS)
                        taken += more
                        self.count(more * self.n_envs, ended)
                        if more > 1:
                            plan.skip(more - 1, ended - int(engine.locals["dones"].sum()), self.n_envs)
                        callback.update_locals(engine.locals)
                        is_stopped = not callback.on_step()
                        if plan.unknown:
                            self._notice_edits()
                        if logs.are_due_after(more, ended):
                            self.dump_logs()
                finally:  # an error or Ctrl-C can come between learning from steps and counting them
                    self.count(int(steps_taken(streams).sum()) - uncounted - self.num_timesteps, 0)
            if engine.locals:
                self._last_obs = engine.observations()
            self._episodes.note(env)
        self._chooser.epsilon = self.exploration_rate
        if not self._trainer.is_finite():
            raise faults.error(faults.DIVERGED, self.num_timesteps)

    def _engine(self, env: VecEnv, plan: CallbackPlan, rates: Rates, step: int) -> Engine:
        """An engine whose streams each have an action to take."""
        episodes, key = self._episodes, self._trainer.episode_key(env)
        obstacle = plan.unknown and f"the callback {plan.unknown} is called at every step"
        prepare = functools.partial(self._trainer.compilable_layers, env)
        known = compiled_or_none(self.engine, obstacle, prepare, self.verbose and not step)
        episodes.note(None)
        is_starting = not episodes.are_in(env, key)
        if is_starting:
            if episodes.memory is not None:  # a callback changed the rule
                self._last_obs = env.reset()
            is_starting = not episodes.begin(env, self._trainer.new_memory(episodes.streams, env), key)
        stage = Stage(env, known, rates, self.ep_info_buffer, self._update_info_buffer)  # type: ignore[arg-type]
        engine = self._trainer.engine(episodes.memory, stage)
        episodes.streams["alpha"], episodes.streams["epsilon"] = rates.block(step, 1)[0]
        self.engine_used = engine.name
        if is_starting:
            engine.start(self._last_obs)
        return engine

    def current_trainer(self) -> Trainer:
        """For a caller that steps the model itself, as a game does."""
        self._refresh()
        return self._trainer

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        self._refresh()
        if not deterministic:
            self._chooser.epsilon = self.exploration_rate
        return self._trainer.act(observation, deterministic, action_masks), state

    # Progress and logs

    @property
    def lifetime(self) -> int:
        """All the steps that the model has ever learned from."""
        return self._n_updates

    def _timeline(self) -> Timeline:
        """From now to the end of the current call of `learn`."""
        return Timeline(self.num_timesteps, self._total_timesteps, self.n_envs, self._n_updates)

    def count(self, timesteps: int, episodes: int, total: int | None = None) -> None:
        """Count steps that have been learned from, and ended episodes. `total` is where schedules end."""
        state = self.__dict__  # past __setattr__, since a user's callback brings us here at every step
        state["num_timesteps"] += timesteps
        state["_n_updates"] += timesteps
        state["_episode_num"] += episodes
        if total is not None:
            state["_total_timesteps"] = total
        remaining = 1 - self.num_timesteps / max(self._total_timesteps, 1)
        state["_current_progress_remaining"] = max(remaining, 0.0)

    def _current_rates(self) -> Sequence[float]:
        """Alpha and epsilon for the next step."""
        rates = Rates(self.learning_rate, self.epsilon, self._timeline())
        return (rates.learning_rate, rates.epsilon) if rates.is_constant else rates.block(0, 1)[0].tolist()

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
        if "epsilon" in self.declared:
            record("rollout/exploration_rate", epsilon)
        if "learning_rate" in self.declared:
            record("train/learning_rate", alpha)
        record("time/episodes", self._episode_num, exclude="tensorboard")
        record("time/fps", int((self.num_timesteps - self._num_timesteps_at_start) / seconds))
        record("time/time_elapsed", int(seconds), exclude="tensorboard")
        record("time/total_timesteps", self.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.num_timesteps)
