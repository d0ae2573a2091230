"""The policies that are torch networks, and the settings that only they have."""

import math
from typing import Any, ClassVar

from stable_baselines3.common.vec_env import VecEnv

from sarsa_agent.learners.keywords import SemiGradientLearner
from sarsa_agent.parts import setting
from sarsa_agent.sb3 import vec_envs
from sarsa_agent.sb3.linear_policy import LinearPolicy
from sarsa_agent.sb3.trainer import Trainer
from sarsa_agent.storage import values
from sarsa_agent.torch_network.fitting import Fitting
from sarsa_agent.torch_network.network import CnnPolicy, MlpPolicy, uses_sgd, with_classes, with_names
from sarsa_agent.torch_network.trainer import NetworkTrainer
from sarsa_envs import checks
from sarsa_envs.schedules import Linear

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

_FOR_NETWORKS = "rollout_steps", "n_epochs", "batch_size", "max_grad_norm", "policy_kwargs"
_FOR_LINEAR = "initial_weights", "trace", "scale_steps", "rule", "target", "approximator", "behaviour_policy"
_WAYS_OUT = {  # for the other settings that only a linear learner has
    "features": "Wrap the env in StateFeatures.",
    "n_steps": "Use trace_decay and rollout_steps.",
    "optimizer": "Pass optimizer_class in policy_kwargs.",
}


class WithNetworks(SemiGradientLearner):
    policy_aliases: ClassVar[dict[str, Any]] = {
        "LinearPolicy": LinearPolicy,
        "MlpPolicy": MlpPolicy,
        "MultiInputPolicy": MlpPolicy,
        "CnnPolicy": CnnPolicy,
    }
    rollout_steps: int | None = setting(None, "The steps between a network's fits.", low=1, high=2**24)
    n_epochs: int | None = setting(None, "A network's passes over each rollout.", low=1, high=2**24)
    batch_size: int | None = setting(None, "The steps in each of a network's updates.", low=1, high=2**24)
    max_grad_norm: Any = setting(None, "A network's gradient is clipped to this length.")
    policy_kwargs: dict[str, Any] | None = setting(None, "A network's shape and optimiser, as in SB3.")  # type: ignore[assignment]

    @property
    def has_network(self) -> bool:
        return self.policy_name != "LinearPolicy"

    def _fill_defaults(self, env: VecEnv, given: set[str]) -> None:
        if not self.has_network:
            return super()._fill_defaults(env, given)
        is_textbook = uses_sgd(self.policy_kwargs)
        usual = (TEXTBOOK if is_textbook else RELIABLE) | {"gamma": vec_envs.published(env).gamma}
        if is_textbook and self.trace_decay:  # each step is still an update of its own
            usual |= {"rollout_steps": TEXTBOOK_LOOK_AHEAD * env.num_envs, "batch_size": 1}
        for name, value in usual.items():
            if name not in given and getattr(self, name) in (None, self.declared[name].default):
                setattr(self, name, value)
        if is_textbook:
            self.policy_kwargs = {"dueling": False} | (self.policy_kwargs or {})

    def _check_settings(self) -> None:
        super()._check_settings()
        for name in (*_WAYS_OUT, *_FOR_LINEAR) if self.has_network else _FOR_NETWORKS:
            value, default = getattr(self, name), self.declared[name].default
            if value is not None and not (isinstance(value, str | int) and value == default):
                way_out = _WAYS_OUT.get(name, "Leave it out.")
                raise ValueError(f'{name} is no setting of "{self.policy_name}". {way_out}')
        if self.has_network and type(self).compose.__module__ != "sarsa_agent.learners.control":
            raise ValueError(f'A torch network runs no parts, so {type(self).__name__} needs "LinearPolicy".')

    def _new_trainer(self) -> Trainer:
        if not self.has_network:
            return super()._new_trainer()
        spaces, given = (self.observation_space, self.action_space), with_classes(self.policy_kwargs)
        self._network = NetworkTrainer(
            lambda: self.policy_class(*spaces, **given).to(self.device), self._chooser, self.seed
        )
        return self._network

    def _configure_trainer(self) -> None:
        if not self.has_network:
            return super()._configure_trainer()
        if self.engine == "compiled":
            raise ValueError('The compiled engine cannot serve: it runs no network. Use engine="auto".')
        fitting = Fitting(*(getattr(self, name) for name in Fitting._fields))
        for name, value in fitting._asdict().items():
            if value is None or (name == "max_grad_norm" and value != math.inf):
                checks.positive(name, value)
        if "trace_decay" in self._just_set and self.trace_decay and fitting.rollout_steps <= self.n_envs:
            raise ValueError("trace_decay needs more than one step of each env. Raise rollout_steps.")
        self._network.fitter.settings = fitting

    def set_random_seed(self, seed: int | None = None) -> None:
        super().set_random_seed(seed)
        if self.has_network and seed is not None:
            self._network.fitter.reseed(seed)

    def dump_logs(self) -> None:
        if self.has_network and self._network.fitter.loss is not None:
            self.logger.record("train/loss", self._network.fitter.loss)
        super().dump_logs()

    def _stored_settings(self) -> dict[str, Any]:
        named = values.to_data(with_names(self.policy_kwargs)) if self.has_network else None
        return super()._stored_settings() | {"policy_kwargs": named}

    def _state(self) -> dict[str, Any]:
        return super()._state() | ({"fitter": self._network.fitter.state()} if self.has_network else {})

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if self.has_network:
            self._network.fitter.restore(state["fitter"])
