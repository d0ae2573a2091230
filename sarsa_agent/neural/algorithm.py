"""The SB3 class of neural semi-gradient SARSA."""

import math
from typing import Any, ClassVar

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from sarsa_agent import stored, vec_envs
from sarsa_agent.base import SuiteAlgorithm
from sarsa_agent.engines import chooser, faults, lanes
from sarsa_agent.logs import LogTimer
from sarsa_agent.neural import options
from sarsa_agent.neural.acting import Actor
from sarsa_agent.neural.fitting import Fitter
from sarsa_agent.neural.network import CnnPolicy, MlpPolicy
from sarsa_agent.neural.rollout import Step, samples
from sarsa_agent.neural.stepper import Lanes, NetworkStepper
from sarsa_agent.rules.state import DIVERGED
from sarsa_agent.schedules import Rates
from sarsa_envs import checks
from sarsa_envs.schedules import Linear, Timeline

# What the settings that are left out become, with an adaptive optimiser and with plain SGD.
RELIABLE: dict[str, Any] = {
    "learning_rate": Linear(5e-4),
    "epsilon": Linear(0.5, 0.05),
    "trace_decay": 0.95,
    "rollout_steps": 256,
    "n_epochs": 8,
    "max_grad_norm": 1.0,
    "batch_size": 64,
}
TEXTBOOK = dict(zip(RELIABLE, (0.01, 0.1, 0.0, 1, 1, math.inf, 64), strict=True))
TEXTBOOK_LOOK_AHEAD = 32  # steps of each env that a λ-return spans, when SGD is given a λ


class NeuralSARSA(SuiteAlgorithm):
    """What `SARSA("MlpPolicy", env)` makes.

    After every `rollout_steps` steps, counted over all envs, it moves Q(S, A) toward their λ-returns
    for `n_epochs` passes in batches of `batch_size`, and forgets them.
    """

    policy_aliases: ClassVar[dict[str, Any]] = {
        "MlpPolicy": MlpPolicy,
        "MultiInputPolicy": MlpPolicy,
        "CnnPolicy": CnnPolicy,
    }
    defaults: ClassVar[dict[str, Any]] = (
        chooser.EXPLORATION
        | dict.fromkeys(RELIABLE)
        | {"gamma": None, "engine": "auto", "policy_kwargs": None}
    )
    policy: MlpPolicy
    gamma: Any
    trace_decay: float
    rollout_steps: int
    n_epochs: int
    batch_size: int
    max_grad_norm: float
    engine: str
    exploration: str
    temperature: float
    _fixed = ("policy_kwargs",)

    @classmethod
    def _check_setting_name(cls, name: str) -> None:
        ways_out = {
            "features": "Wrap the env in StateFeatures.",
            "n_steps": "Use trace_decay and rollout_steps.",
        }
        if name in ways_out:
            raise ValueError(f'{name} is a setting of "LinearPolicy". {ways_out[name]}')
        super()._check_setting_name(name)

    def _fill_defaults(self, env: VecEnv) -> None:
        is_textbook = options.uses_sgd(self.policy_kwargs)
        usual = (TEXTBOOK if is_textbook else RELIABLE) | {"gamma": vec_envs.published(env).gamma}
        if is_textbook and self.trace_decay:  # each step is still an update of its own
            usual |= {"rollout_steps": TEXTBOOK_LOOK_AHEAD * env.num_envs, "batch_size": 1}
        for name, value in usual.items():
            if getattr(self, name) is None:
                setattr(self, name, value)
        if is_textbook:
            self.policy_kwargs = {"dueling": False} | self.policy_kwargs

    def _setup_model(self) -> None:
        self._built_with = self.policy_kwargs
        self._check_settings()
        with torch.random.fork_rng([], enabled=self.seed is not None):
            if self.seed is not None:
                torch.default_generator.manual_seed(self.seed)
            keywords = options.with_classes(self.policy_kwargs)
            self.policy = self.policy_class(self.observation_space, self.action_space, **keywords).to(
                self.device
            )  # type: ignore[assignment]
        self.policy.set_training_mode(False)
        self._fitter = Fitter(self.policy, np.random.default_rng())
        self._actor, self._chooser = Actor(self), chooser.Chooser()
        self._predicting = lanes.new_lanes([self.seed], lanes.PREDICTING)

    def _check_settings(self) -> None:
        if checks.one_of("engine", self.engine, ["auto", "python", "compiled"]) == "compiled":
            raise ValueError('The compiled engine cannot serve: it runs no network. Use engine="auto".')
        if self.policy_kwargs is not self._built_with:
            self.policy_kwargs = self._built_with
            raise ValueError("policy_kwargs cannot change in a model, so it was put back. Make a new model.")
        chooser.check_exploration(self, self._just_set)
        self._check_masks()
        Rates(self.learning_rate, self.epsilon, Timeline(0, 1))
        for name in ("gamma", "trace_decay"):
            checks.number(name, getattr(self, name), 0, 1)
        for name in ("rollout_steps", "n_epochs", "batch_size"):
            setattr(self, name, checks.whole_number(name, getattr(self, name), high=2**24))
        if self.max_grad_norm != math.inf:
            checks.positive("max_grad_norm", self.max_grad_norm)
        if "trace_decay" in self._just_set and self.trace_decay and self.rollout_steps <= self.n_envs:
            raise ValueError(
                "trace_decay has no effect while a rollout holds one step of each env. Raise rollout_steps."
            )
        self._just_set.clear()
        self.__dict__["_settings_changed"] = False

    def set_random_seed(self, seed: int | None = None) -> None:
        """Seed the model's own generators and its env. Global generators are neither read nor seeded."""
        if seed is not None:
            self.seed, self._actor = seed, Actor(self)
            self._predicting = lanes.new_lanes([seed], lanes.PREDICTING)
            self._fitter.random = np.random.default_rng(
                np.random.SeedSequence(seed, spawn_key=(lanes.FITTING,))
            )
            if self.env is not None:
                self.env.seed(seed)

    def _before_learning(self, is_new_run: bool) -> None:
        self._check_settings()
        self._actor.prepare(is_new_run)

    def _can_go_on_in(self, env: VecEnv) -> bool:
        return self._actor.can_go_on_in(env)

    def _train(self, callback: BaseCallback, timeline: Timeline, steps: int, logs: LogTimer) -> None:
        actor, rates = self._actor, Rates(self.learning_rate, self.epsilon, timeline)
        self.engine_used = "python"
        with actor.episodes(rates.block(0, 1)[0, 1]):
            for step in range(steps):
                if self.__dict__["_settings_changed"]:
                    self._check_settings()
                    rates = Rates(self.learning_rate, self.epsilon, timeline)
                alpha, epsilon = rates.block(step, 1)[0].tolist()
                seen = actor.step(epsilon)
                ended = int(np.count_nonzero(seen["dones"]))
                self._count(self.n_envs, ended)
                if len(actor.steps) * self.n_envs >= self.rollout_steps:
                    streams, actor.steps = [actor.steps], []
                    self.fit(streams, alpha)
                if ended:
                    self._update_info_buffer(seen["infos"], seen["dones"])
                    actor.begin(seen["dones"])
                callback.update_locals(seen)
                goes_on = callback.on_step()
                logs.passed(1, ended)
                if not goes_on:
                    break

    def structure(self) -> Any:
        """No setting of a network changes what its episodes in progress hold."""
        return None

    def stepper(self, n_lanes: int) -> NetworkStepper:
        """Learn from transitions that the caller brings."""
        return self.stepper_for(Lanes(self.seed, n_lanes), self._timeline())

    def stepper_for(self, agent: Lanes, timeline: Timeline) -> NetworkStepper:
        self._check_settings()
        return NetworkStepper(self, agent, Rates(self.learning_rate, self.epsilon, timeline))

    def fit(self, streams: list[list[Step]], alpha: float) -> None:
        batch = samples(streams, self.gamma, self.trace_decay)
        loss = self._fitter.fit(batch, alpha, self.n_epochs, self.batch_size, self.max_grad_norm)
        if not math.isfinite(loss):
            raise faults.error(DIVERGED, self.num_timesteps)
        self.logger.record("train/loss", loss)

    def q_values(self, observation: Any) -> np.ndarray:
        """Q(s, ·), with shape `(n_actions,)` or `(batch, n_actions)`."""
        batch, is_batch = self.policy.inputs.read(observation)
        q = self.policy.q_values(batch)
        return q if is_batch else q[0]

    def explore(
        self, its_lanes: np.ndarray, q: np.ndarray, masks: np.ndarray | None, epsilon: float
    ) -> np.ndarray:
        """An action, counted from 0, for each row of `q`."""
        its_lanes["epsilon"], its_lanes["temperature"] = epsilon, self.temperature
        return self._chooser.draw(
            chooser.explorer(self.exploration, chooser.on_offer(q, masks)), its_lanes, q
        )

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[np.ndarray, Any]:
        values = self.q_values(observation)
        q = np.atleast_2d(values)
        if self.__dict__["_settings_changed"]:
            self._check_settings()
        masks = self.masks_at(observation, action_masks, len(q))
        if deterministic:
            chosen = chooser.greedy(q, masks)
        else:
            chosen = self.explore(self._predicting, q, masks, self.exploration_rate)
        return (chosen + self.action_space.start).reshape(values.shape[:-1]), state  # type: ignore[attr-defined]

    def _parameter_arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.policy.state_dict().items()}

    def _write_parameters(self, arrays: dict[str, Any]) -> None:
        tensors = {name: torch.tensor(np.asarray(array)) for name, array in arrays.items()}
        self.policy.load_state_dict(tensors, strict=False)

    def _stored_settings(self) -> dict[str, Any]:
        return super()._stored_settings() | {
            "policy_kwargs": stored.to_data(options.with_names(self.policy_kwargs))
        }

    def _state(self) -> dict[str, Any]:
        return {
            "fitter": self._fitter.state(),
            "actor": self._actor.to_data(),
            "predicting": self._predicting["random"],
            "masks": self._state_masks,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self._fitter.restore(state["fitter"])
        self._restore_masks(state.get("masks"))
        self._actor.saved, self._predicting["random"] = state["actor"], state["predicting"]
