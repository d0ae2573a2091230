"""What every learner is: some settings, and a `compose` that puts parts together from them."""

from abc import abstractmethod
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from sarsa_agent.engine.agent import Agent
from sarsa_agent.engine.blueprint import Blueprint, checked_agent
from sarsa_agent.engine.given_policies import GivenPolicies, edit_mark
from sarsa_agent.parts import Composition, Policy
from sarsa_agent.presets import preset
from sarsa_agent.sb3 import vec_envs
from sarsa_agent.sb3.feature_source import check_not_normalised, feature_source, wrapper_basis, wrapper_digest
from sarsa_agent.sb3.linear_policy import LinearPolicy
from sarsa_agent.sb3.linear_trainer import LinearTrainer
from sarsa_agent.sb3.saving import SavedAlgorithm
from sarsa_agent.sb3.trainer import Trainer
from sarsa_agent.storage import values
from sarsa_envs import checks, registry
from sarsa_envs.env import Published
from sarsa_envs.features import bind


@dataclass_transform(kw_only_default=True)  # so that editors, too, see each subclass's settings as keywords
class Composed(SavedAlgorithm):
    policy_aliases: ClassVar[dict[str, Any]] = {"LinearPolicy": LinearPolicy}
    fixed: ClassVar[tuple[str, ...]] = ("features", "initial_weights", "approximator", "policy_kwargs")
    has_true_online: ClassVar[bool] = False  # whether its target suits true online traces
    features: Any
    initial_weights: Any
    gamma: Any = 1.0
    scale_steps = False
    given: GivenPolicies | None = None  # the policies that it follows and learns about, if they are fixed

    _edit_marks: Any = None
    _wrapper: str | None = None  # a digest of the feature wrapper that the env came with
    _states: Any = None  # the space below that wrapper
    _squared_norm: float | None = None  # of that wrapper's features

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not registry.is_stock(cls):
            registry.register("learner", cls)

    @abstractmethod
    def compose(self) -> Composition:
        """The learner's parts. It is called whenever a setting changes, and must depend on those alone."""

    @abstractmethod
    def _given_policies(self) -> GivenPolicies | None: ...

    @abstractmethod
    def _policy_part(self) -> Policy: ...

    @classmethod
    def from_preset(cls, env_id: str, env: Any = None, **settings: Any) -> Self:
        """A model with the settings that were tuned for an id. Keywords replace single settings."""
        tuned = preset(env_id).for_learner(cls, settings)
        return cls("LinearPolicy", env_id if env is None else env, **tuned | settings)

    def _fill_defaults(self, env: VecEnv, given: set[str]) -> None:
        found, published = feature_source(env, self.features, self.is_control), vec_envs.published(env)
        self.basis, self.features = found.basis, found.basis.description
        self._states, self._squared_norm = found.source.coordinates.space, found.source.squared_norm
        self._wrapper = None if found.source is found.basis else wrapper_digest(found.source)
        if self.gamma is None:
            self.gamma = published.gamma
        if self.initial_weights is None:
            first: Any = published.initial_weights if found.has_published_features else None
            is_repeated = np.ndim(first) and self.is_control and not found.source.per_action
            first = np.repeat(first, found.source.n_actions) if is_repeated else first
            self.initial_weights = 0.0 if first is None else first
        self._fill_policies(published if found.is_task_space else Published())

    def _fill_policies(self, published: Published) -> None:
        """A learner of given policies takes the task's own from here."""

    def _new_trainer(self) -> Trainer:
        if "basis" not in vars(self):
            self.basis = bind(self.features, self.observation_space, int(self.action_space.n))  # type: ignore[attr-defined]
            self.features = self.basis.description
        return LinearTrainer(LinearPolicy(self.basis, self.action_space, self._chooser), self._wrapper)

    def _notice_edits(self, is_thorough: bool = False) -> None:
        """A given policy may be edited in place, be a model that goes on learning, or read changed values."""
        if self.given is not None:
            marks = self._policy_marks()
            if marks != self._edit_marks or (is_thorough and not all(is_sure for is_sure, _ in marks)):
                self._is_stale = True

    def _policy_marks(self) -> list[Any]:
        return [edit_mark(self.__dict__.get(name)) for name in ("behaviour_policy", "target_policy")]

    def _configure(self) -> None:
        self._keep_fixed_settings()
        given = self.given = self._given_policies()
        self._edit_marks = self._policy_marks()
        if given and self._allowed is not None:
            given.check_allowed(self._allowed)
        self._chooser.policy = self._policy_part()
        self._configure_trainer()

    def _keep_fixed_settings(self) -> None:
        now = {name: getattr(self, name) for name in Composed.fixed if name in self.declared}
        for name, then in vars(self).setdefault("_fixed_values", now).items():
            if now[name] is not then and not values.is_same(now[name], then):
                setattr(self, name, then)
                raise ValueError(f"{name} cannot change once set, so it was put back. Make a new model.")

    def _configure_trainer(self) -> None:
        if self.scale_steps and self.basis.step_scales is None and not self._wrapper:
            raise ValueError("scale_steps=True needs Fourier features, whose frequencies set the scales.")
        target, rule, approximator = self.compose()
        agent, context = checked_agent(
            Agent(approximator, self._chooser.policy, target, rule),
            basis=self.basis,
            is_control=self.is_control,
            is_off_policy=bool(self.given and self.given.is_off_policy),
            has_step_size="learning_rate" in self.declared,
            gamma=checks.number("gamma", self.gamma, 0, 1),
            scale_steps=self.scale_steps,
            time_limit=self._time_limit,
            is_wrapped=bool(self._wrapper),
            first_weights=self.initial_weights,
        )
        if np.ndim(self.initial_weights):
            _checked_weights("initial_weights", self.initial_weights, context.n_weights)
        else:
            checks.number("initial_weights", np.array(self.initial_weights).item())
        if self.learning_rate is None:
            share = 0.1  # of its TD error, which one step removes
            for part in context.parts:
                share = part.step_share(share, context) if hasattr(part, "step_share") else share
            self.learning_rate = share / (self._squared_norm or self.basis.squared_norm or 1.0)
        blueprint = Blueprint(agent, context, self.given, bool(self.action_masks), self._state_masks)
        self._linear.configure(blueprint)

    def _check_env(self, env: VecEnv) -> None:
        super()._check_env(env)
        if isinstance(self._trainer, LinearTrainer):
            check_not_normalised(env, self.features)
        if self._wrapper and wrapper_digest(wrapper_basis(env)) != self._wrapper:
            raise ValueError("The env emits other features than the model learned on. Wrap it with the same.")

    @property
    def _linear(self) -> LinearTrainer:
        if not isinstance(self._trainer, LinearTrainer):
            raise AttributeError("A network has no flat weights. Use get_parameters(), or model.policy.")
        return self._trainer

    @property
    def weights(self) -> np.ndarray:
        """Flat float64, in the order of the wrappers' features. It is live: copy it to keep it."""
        if self._linear.blueprint.settling:
            self._refresh()
        return self._linear.blueprint.weights(self._linear.learned, 0)

    @weights.setter
    def weights(self, weights: Any) -> None:
        own = self.weights  # or an answer that is still due would replace them
        own[:] = _checked_weights("weights", weights, len(own))

    def _stored_settings(self) -> dict[str, Any]:
        settings = super()._stored_settings()
        for name in ("behaviour", "target") if self.given else ():
            if settings.get(f"{name}_policy") is not None:  # code on a Discrete space is a table by now
                settings[f"{name}_policy"] = values.to_data(getattr(self.given, name))
        return settings

    def _state(self) -> dict[str, Any]:
        states = None if self._states is None else values.space_to_data(self._states)
        return super()._state() | {"wrapper": self._wrapper, "states": states}

    def _restore(self, state: dict[str, Any]) -> None:
        if state.get("states"):
            self._wrapper, self._states = state["wrapper"], values.space_from_data(state["states"])
        super()._restore(state)


def _checked_weights(name: str, weights: Any, n: int) -> np.ndarray:
    array = np.asarray(weights, float)
    if array.shape != (n,) or not np.isfinite(array).all():
        raise ValueError(f"{name} must be {n:,} finite numbers in a flat array; got shape {array.shape}.")
    return array
