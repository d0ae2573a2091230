"""One model's episodes in progress: it picks the engine and runs it between callbacks and logs."""

import contextlib
import time
from typing import TYPE_CHECKING, Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from sarsa_agent import observations
from sarsa_agent.engines import faults, lanes, snapshot
from sarsa_agent.engines.callbacks import CallbackPlan
from sarsa_agent.engines.compiled import CompiledEngine
from sarsa_agent.engines.layers import Layers, feature_wrappers, known_layers
from sarsa_agent.engines.python import PythonEngine
from sarsa_agent.linear import seeing
from sarsa_agent.logs import LogTimer
from sarsa_agent.rules.agent import Agent
from sarsa_agent.rules.state import DIVERGED
from sarsa_agent.schedules import Rates
from sarsa_envs.features import Basis
from sarsa_envs.portable import NotPortable
from sarsa_envs.schedules import Timeline

if TYPE_CHECKING:
    from sarsa_agent.linear.algorithm import LinearAlgorithm

PAUSE_SECONDS = 0.1  # between calls of idle callbacks, which keeps a progress bar moving


class Training:
    def __init__(self, model: "LinearAlgorithm") -> None:
        self._model: Any = model
        self._lanes = lanes.new_lanes([model.seed] * model.n_envs)
        self._agent: Agent | None = None  # while it is in the middle of the env's episodes
        self._shape: Any = None  # what that agent was made for
        self._marks: list[Any] = []
        self.saved: dict[str, Any] | None = None  # from a file, until learning goes on

    def reseed(self, seed: int) -> None:
        self._lanes["random"] = lanes.new_lanes([seed] * len(self._lanes))["random"]
        self.saved = None

    def sparse_basis(self) -> tuple[Basis, Any]:
        """What to learn with: a feature wrapper's own basis, and each env's wrapper, if within reach."""
        model = self._model
        is_reachable = model._wrapper and not (model._given and model._given.has_code)
        wrappers = feature_wrappers(model.env) if is_reachable else None
        if wrappers and any(seeing.wrapper_digest(each.basis) != model._wrapper for each in wrappers[1:]):
            raise ValueError("The envs emit different features. Wrap them all with the same feature map.")
        return (wrappers[0].basis, wrappers) if wrappers else (model.basis, None)

    def compilable_layers(self) -> list[Layers]:
        """The envs as the compiled engine takes them, or `NotPortable` with the reason."""
        model = self._model
        if model.engine == "python":
            raise NotPortable('engine="python" was asked for')
        all_layers = known_layers(model.env)
        basis, wrappers = self.sparse_basis()
        if basis.prepare:
            raise NotPortable("the features are a Python function")
        if model._is_asked(basis):
            raise NotPortable("a policy is Python code")
        if any(bool(layers.features) != bool(wrappers) for layers in all_layers):
            raise NotPortable("the env's feature wrapper is not the one that the model was made with")
        if basis.coordinates.space != all_layers[0].base.observation_space:
            raise NotPortable("the observation space has been changed")
        if basis.n_actions != all_layers[0].base.action_space.n:
            raise NotPortable("the action space has been changed")
        if model.action_masks and model._state_masks is None:
            raise NotPortable("action masks come from the env's infos")
        return all_layers

    def prepare(self, is_new_run: bool) -> None:
        """Before `learn`: have the envs reset unless their episodes can go on."""
        model = self._model
        if is_new_run or model._last_obs is None or not self._can_go_on():
            self._agent = model._last_obs = None
        if is_new_run and self.saved:
            self.saved["episodes"] = None

    def run(self, callback: BaseCallback, timeline: Timeline, steps: int, logs: LogTimer) -> None:
        model, plan, taken = self._model, CallbackPlan(callback), 0
        n_envs, is_stopped = model.n_envs, False
        while taken < steps and not is_stopped:  # once, unless a callback changes settings
            model._refresh()
            rates = Rates(model.learning_rate, model.epsilon, timeline)
            engine = self._engine(plan, rates, taken)
            uncounted = int(lanes.steps_taken(self._lanes).sum()) - model.num_timesteps
            is_python = isinstance(engine, PythonEngine)
            try:
                with observations.guarded(model.env) if is_python else contextlib.nullcontext():
                    while taken < steps and not is_stopped and not model._settings_changed:
                        due, episodes = plan.next_due(model.num_timesteps, n_envs)
                        more, ended = engine.advance(
                            rates,
                            taken,
                            min(due, steps - taken, logs.steps_left),
                            min(episodes, logs.episodes_left),
                            time.perf_counter() + PAUSE_SECONDS,
                        )
                        taken += more
                        model._count(more * n_envs, ended)
                        if more > 1:
                            plan.skip(more - 1, ended - int(engine.locals["dones"].sum()), n_envs)
                        callback.update_locals(engine.locals)
                        is_stopped = not callback.on_step()
                        if plan.unknown and model._given:
                            model.notice_edits()
                        logs.passed(more, ended)
            finally:  # an error or Ctrl-C can come between learning from steps and counting them
                model._count(int(lanes.steps_taken(self._lanes).sum()) - uncounted - model.num_timesteps, 0)
            if engine.locals:
                model._last_obs = engine.observations()
            self._marks = snapshot.marks(model.env)
        if not np.isfinite(model._parameters["weights"]).all():
            raise faults.error(DIVERGED, model.num_timesteps)

    def to_data(self) -> dict[str, Any]:
        if self.saved:
            return self.saved
        model, episodes = self._model, None
        if self._agent is not None and model._last_obs is not None and self._shape == self._current_shape():
            envs = snapshot.take(model.env)
            is_in_step = envs and not (self._marks and self._marks != snapshot.marks(model.env))
            if is_in_step:
                episodes = {"envs": envs, "lanes": lanes.export(self._agent), "rule": self._rule_name()}
        return {"random": self._lanes["random"], "episodes": episodes}

    def _current_shape(self) -> tuple[Any, ...]:
        model = self._model
        return model.structure(), model.n_envs, self.sparse_basis()[0]

    def _rule_name(self) -> str:
        """Tells whether what the lanes remember suits the settings that a model was loaded with."""
        model, is_sparse = self._model, self.sparse_basis()[1] is not None
        rule: Any = self._agent and self._agent.rule
        return f"{type(rule).__name__} {model.n_steps} {getattr(rule, 'mask', 0)} {is_sparse}"

    def can_go_on_in(self, env: VecEnv) -> bool:
        if self.saved:
            return snapshot.suits(env, self.saved["episodes"])
        return (
            self._agent is not None
            and self._model._last_obs is not None
            and self._marks == snapshot.marks(env)
        )

    def _can_go_on(self) -> bool:
        is_same = self._agent is not None and self._shape == self._current_shape()
        return is_same and self._marks == snapshot.marks(self._model.env)

    def _engine(self, plan: CallbackPlan, rates: Rates, step: int) -> CompiledEngine | PythonEngine:
        """An engine whose lanes each have an action to take."""
        model, all_layers = self._model, None
        try:
            if plan.unknown:
                raise NotPortable(f"the callback {plan.unknown} is called at every step")
            all_layers, reason = self.compilable_layers(), "it knows every layer of the env"
        except NotPortable as error:
            reason = str(error)
            if model.engine == "compiled":
                raise ValueError(f'The compiled engine cannot serve: {error}. Use engine="auto".') from None
        if self._agent is not None and self._shape != self._current_shape():  # a callback changed the rule
            self._agent, model._last_obs = None, model.env.reset()
        basis, wrappers = self.sparse_basis()
        is_starting = self._renew_agent(basis, is_compiled=bool(all_layers))
        agent: Any = self._agent
        lanes.apply_settings(agent.lanes, model._checked_lane_settings)
        engine: CompiledEngine | PythonEngine
        if all_layers:
            engine = CompiledEngine(agent, all_layers, model.ep_info_buffer, model.num_timesteps)
        else:
            stepper = model.stepper_for(agent, rates.timeline, wrappers and basis)
            stepper.first_step += model.num_timesteps
            engine = PythonEngine(stepper, model.env, wrappers, model._update_info_buffer)
        agent.lanes["alpha"], agent.lanes["epsilon"] = rates.block(step, 1)[0]
        model.engine_used, self._marks = engine.name, []
        if model.verbose and not step:
            print(f"Using the {engine.name} engine, since {reason}.")
        if is_starting:
            engine.start(model._last_obs)
        return engine

    def _renew_agent(self, basis: Basis, is_compiled: bool) -> bool:
        """Make the agent suit the engine. True if its lanes have yet to begin their episodes."""
        model, old, saved = self._model, self._agent, self.saved
        if old is not None and not model.action_masks:
            return False
        if len(self._lanes) != model.n_envs:
            self._lanes = lanes.new_lanes([model.seed and model.seed + model._n_updates] * model.n_envs)
        self._agent = agent = model.new_agent(basis, self._lanes, model._parameters, is_compiled)
        self._shape, self.saved = self._current_shape(), None
        if old is not None:  # the engines differ only in where they find masks
            self._agent = old._replace(policy=agent.policy, by_state=agent.by_state)
            return False
        if saved is None or saved["random"].shape != self._lanes.shape:
            return True
        self._lanes["random"], episodes = saved["random"], saved["episodes"]
        if episodes is None or episodes["rule"] != self._rule_name():
            return True
        try:
            if not snapshot.put_back(model.env, episodes["envs"], episodes["lanes"]):
                return True
            lanes.restore(agent, episodes["lanes"], basis.size)
        except (LookupError, AttributeError, TypeError) as error:
            raise ValueError(f"The saved model is damaged ({error!r}). Use another copy.") from error
        return False
