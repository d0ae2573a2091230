"""Learning by compiled parts, on either engine."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from sarsa_agent.engine.agent import Agent
from sarsa_agent.engine.batch import Batch
from sarsa_agent.engine.blueprint import Blueprint
from sarsa_agent.engine.rates import Rates
from sarsa_agent.engine.state import Arrays
from sarsa_agent.engine.stepper import Stepper
from sarsa_agent.parts.declaring import RUN
from sarsa_agent.sb3.compiled_engine import CompiledEngine
from sarsa_agent.sb3.feature_source import wrapper_digest
from sarsa_agent.sb3.guards import observation_check
from sarsa_agent.sb3.layers import Layers, feature_wrappers, known_layers
from sarsa_agent.sb3.linear_policy import LinearPolicy
from sarsa_agent.sb3.python_engine import PythonEngine
from sarsa_agent.sb3.trainer import Engine, Stage
from sarsa_envs.portable import NotPortable


class LinearTrainer:
    """`wrapper` is a digest of the feature wrapper that the env came with, if any."""

    def __init__(self, policy: LinearPolicy, wrapper: str | None) -> None:
        self.policy, self._wrapper = policy, wrapper
        self.values, self.act = policy.values, policy.act
        self.learned: Arrays = {}

    def configure(self, blueprint: Blueprint) -> None:
        """Take up changed settings. A part that stays keeps what it has learned."""
        learned = {}
        for name, slot in blueprint.slots.items():
            if slot.owner == RUN:
                is_kept = name in self.learned and self.learned[name].shape[1:] == slot.shape
                learned[name] = self.learned[name] if is_kept else slot.new(1)
        if learned["weights"] is not self.learned.get("weights"):
            learned["weights"][0] = blueprint.context.first_weights
        self.blueprint, self._sparse, self.learned = blueprint, blueprint, learned
        self._last_agent: tuple[Any, Any] = None, None
        self.policy.follow(blueprint, learned)

    def blueprint_in(self, env: VecEnv | None) -> tuple[Blueprint, Any]:
        """What to learn by, and each env's feature wrapper if it is the wrappers' own basis."""
        given = self.blueprint.given
        wrappers = feature_wrappers(env) if env and self._wrapper and not (given and given.has_code) else None
        if not wrappers:
            return self.blueprint, None
        if any(wrapper_digest(each.basis) != self._wrapper for each in wrappers[1:]):
            raise ValueError("The envs emit different features. Wrap them all with the same feature map.")
        if self._sparse.context.basis is not wrappers[0].basis:
            self._sparse = self.blueprint.over(wrappers[0].basis)
        return self._sparse, wrappers

    def episode_key(self, env: VecEnv | None) -> Any:
        return self.blueprint_in(env)[0].episode_key

    def new_memory(self, streams: np.ndarray, env: VecEnv | None) -> Batch:
        return Batch(self.blueprint_in(env)[0], streams)

    def compilable_layers(self, env: VecEnv) -> list[Layers]:
        all_layers, (blueprint, wrappers) = known_layers(env), self.blueprint_in(env)
        basis = blueprint.context.basis
        if basis.prepare:
            raise NotPortable("the features are a Python function")
        if blueprint.is_asked:
            raise NotPortable("a policy is Python code")
        if any(bool(layers.features) != bool(wrappers) for layers in all_layers):
            raise NotPortable("the env's feature wrapper is not the one that the model was made with")
        if basis.coordinates.space != all_layers[0].base.observation_space:
            raise NotPortable("the observation space has been changed")
        if basis.n_actions != all_layers[0].base.action_space.n:
            raise NotPortable("the action space has been changed")
        if blueprint.is_masked and blueprint.state_masks is None:
            raise NotPortable("action masks come from the env's infos")
        return all_layers

    def engine(self, memory: Batch, stage: Stage) -> Engine:
        blueprint, wrappers = self.blueprint_in(stage.env)
        if stage.layers:
            return CompiledEngine(self._agent(memory, blueprint, True), stage.layers, stage)
        return PythonEngine(self.stepper(memory, stage.rates, blueprint), stage, wrappers)

    def stepper(self, memory: Batch, rates: Rates, blueprint: Blueprint | None = None) -> Stepper:
        blueprint = blueprint or self.blueprint
        basis, is_wrapped = blueprint.context.basis, blueprint is not self.blueprint
        inputs, read = (np.zeros(basis.n_inputs), None) if is_wrapped else self.policy.reader.for_stepper()
        follow = blueprint.given.follow if blueprint.given and blueprint.is_asked else None
        check = None if is_wrapped or read else observation_check(basis.coordinates.space)
        return Stepper(self._agent(memory, blueprint, False), rates, inputs, read, follow, check)

    def _agent(self, batch: Batch, blueprint: Blueprint, is_compiled: bool) -> Agent:
        """Many short calls of `learn` share one."""
        if self._last_agent[0] != (key := (batch, blueprint, is_compiled)):
            self._last_agent = key, batch.agent([blueprint], self.learned, is_compiled)
        return self._last_agent[1]

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.learned["weights"]).all())

    def parameters(self) -> dict[str, np.ndarray]:
        self.blueprint.weights(self.learned, 0)
        return {name: rows[0] for name, rows in self.learned.items()}

    def write_parameters(self, arrays: dict[str, Any]) -> None:
        for name, array in arrays.items():
            if not self.blueprint.slots[name].admits(np.asarray(array)):
                raise ValueError(f"{name} holds an index past its limit. Use another copy of the parameters.")
        for name, array in arrays.items():
            self.learned[name][0] = array
