"""A prediction problem: a task, two policies, a discount and features."""

from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from scipy import sparse

from sarsa_envs.analysis.chain import Chain
from sarsa_envs.analysis.labels import label
from sarsa_envs.analysis.model import (
    discount_of,
    model_of,
    observation_wrappers,
    published_of,
    table_of,
)
from sarsa_envs.analysis.span import Span, span_of, weighted_product
from sarsa_envs.features import Basis, bind_to_env
from sarsa_envs.finite.policies import check_allowed, policy_table
from sarsa_envs.wrappers import FeatureWrapper

MAX_ENTRIES = 2**27  # of Φ


class Problem:
    """Arrays have a row for each state or, with `action_values`, at `state * n_actions + action`."""

    def __init__(
        self,
        env: gym.Env[Any, Any],
        features: Any,
        target_policy: Any,
        behaviour_policy: Any,
        gamma: float | None,
        action_values: bool,
        distribution: Any,
    ) -> None:
        self.env, self.table, self.action_values = env, table_of(env), bool(action_values)
        self.model, self.gamma = model_of(self.table), discount_of(env, gamma)
        self.label = label(self.gamma)
        self.target_policy = self._policy("target_policy", target_policy)
        self.behaviour_policy = self._policy("behaviour_policy", behaviour_policy)
        self.basis = _basis(env, features, self.action_values)
        self.n_weights = self.basis.n_weights(self.action_values)
        self.n_rows = self.model.n_states * self.basis.n_heads(self.action_values)
        if self.n_rows * self.basis.width > MAX_ENTRIES:
            raise ValueError(
                f"Φ would have {self.n_rows * self.basis.width:,} entries, and the limit is "
                f"{MAX_ENTRIES:,}. Use fewer or sparser features."
            )
        if distribution is not None:
            self.distribution = self._checked_distribution(distribution)

    @cached_property
    def values(self) -> np.ndarray:
        """The target policy's true values."""
        values = self.target.values(self.gamma)
        if not self.action_values:
            return values
        with np.errstate(invalid="ignore"):
            values = self.model.backup(values, self.gamma).ravel()
        if np.isnan(values).any():
            raise ValueError("An action may lead to endless gains or endless losses. Pass a gamma below 1.")
        allowed = published_of(self.env).allowed
        return values if allowed is None else np.where(allowed.ravel(), values, -np.inf)

    @cached_property
    def distribution(self) -> np.ndarray:
        """The behaviour's long-run share of steps: the diagonal of D."""
        shares = Chain(self.model, self.behaviour_policy).distribution
        return (shares[:, None] * self.behaviour_policy).ravel() if self.action_values else shares

    @cached_property
    def features(self) -> Any:
        """Φ: a NumPy array if most entries are used, else a SciPy CSR array."""
        states = np.arange(self.model.n_states)
        if 2 * self.basis.width < self.n_weights:
            return self.basis.matrix(states, self.action_values)
        return self.basis.expand(self.basis.inputs(states)[0], self.action_values).reshape(self.n_rows, -1)

    @cached_property
    def initial_weights(self) -> np.ndarray:
        """The task's published first weights if these are its published features, else zeros."""
        published = published_of(self.env)
        if published.initial_weights is None or self.basis.description != published.features:
            return np.zeros(self.n_weights)
        weights = np.asarray(published.initial_weights, float).ravel()
        return np.repeat(weights, self.n_weights // len(weights))

    @cached_property
    def target(self) -> Chain:
        return Chain(self.model, self.target_policy)

    @property
    def rewards(self) -> np.ndarray:
        return self.model.rewards if self.action_values else self.target.rewards

    @property
    def transitions(self) -> sparse.csr_array:
        """From rows to next states. P is this matrix followed by `by_state`."""
        return self.model.transitions if self.action_values else self.target.transitions

    def by_state(self, rows: Any) -> Any:
        """The target policy's average over each state's rows."""
        return self.target.averaging @ rows if self.action_values else rows

    @cached_property
    def covariance(self) -> Any:
        """ΦᵀDΦ."""
        return weighted_product(self.features, self.distribution, self.features)

    @cached_property
    def span(self) -> Span:
        return span_of(self.covariance)

    def checked_weights(self, weights: Any, allow_batch: bool = False) -> np.ndarray:
        """`weights` as an array. A number stands for every weight, and None for `initial_weights`."""
        given = self.initial_weights if weights is None else np.asarray(weights, float)
        given = given if given.ndim else np.full(self.n_weights, given)
        if given.shape[-1] != self.n_weights or (given.ndim > 1 and not allow_batch):
            raise ValueError(
                f"Expected {self.n_weights} weights; got shape {given.shape}. Pass evaluate the learner's "
                "features, and action_values=True for a control learner."
            )
        if not np.isfinite(given).all():
            raise ValueError("The weights hold NaN or infinity. Pass those from before the run diverged.")
        return given

    def _policy(self, name: str, given: Any) -> np.ndarray:
        policy = getattr(published_of(self.env), name) if given is None else given
        table = policy_table(policy, self.model.n_states, self.model.n_actions, name)
        check_allowed(table, published_of(self.env).allowed, name)
        return table

    def _checked_distribution(self, given: Any) -> np.ndarray:
        shares = np.asarray(given, float).ravel()
        if len(shares) != self.n_rows or not ((shares >= 0).all() and 0 < shares.sum() < np.inf):
            rows = "state-action pair" if self.action_values else "state"
            raise ValueError(
                f"distribution must be {self.n_rows} numbers, one for each {rows}: 0 or more, and not all 0."
            )
        return shares / shares.sum()


def _basis(env: gym.Env[Any, Any], features: Any, action_values: bool) -> Basis:
    if isinstance(features, Basis):
        return features
    layers = observation_wrappers(env)
    if not layers:
        return bind_to_env(features, env, action_values)
    if len(layers) == 1 and isinstance(layers[0], FeatureWrapper) and features is None:
        return layers[0].basis
    raise ValueError(
        f"{type(layers[0]).__name__} changes the observations. Give the features once: by one "
        "StateFeatures or StateActionFeatures wrapper, or as features= with env.unwrapped."
    )
