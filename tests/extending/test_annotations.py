"""Users' annotations are worked out only when they are read, and some of them never can be."""

from typing import TYPE_CHECKING, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.classic_control import MountainCarEnv
from helpers import make

from sarsa_agent import SARSA
from sarsa_agent.parts import part, per_weight, setting
from sarsa_agent.studies import sweep
from sarsa_envs.portable.fingerprint import Fingerprint

if TYPE_CHECKING:
    from numpy.typing import NDArray


def test_an_annotated_class_has_a_steady_digest_that_follows_its_values():
    def digest(value):
        class Config:
            rate: float = value
            table: NDArray

        return Fingerprint(Config).digest

    assert digest(0.5) == digest(0.5) != digest(0.25)


def test_parts_may_name_types_that_are_not_imported():
    @part
    class Scaled(NamedTuple):
        scale: float = setting(1.0)
        spare: NDArray = per_weight()

        def apply(self, stream, w: NDArray, direction, gradient, delta, alpha):
            for k in range(direction.size()):
                i, z = direction.entry(k)
                w[i] += self.scale * alpha * delta * z

    @part
    class Bias(NamedTuple):
        def sizes(self, n_inputs):
            return 1, 1

        def fill(self, observation: NDArray, values: NDArray):
            values[0] = 1.0

    def weights(**settings):
        return (
            SARSA("LinearPolicy", make("MountainCar"), features=Bias(), seed=0, **settings).learn(50).weights
        )

    scaled = weights(optimizer=Scaled(0.5), learning_rate=0.2)
    assert scaled.any()
    np.testing.assert_allclose(scaled, weights(learning_rate=0.1))


def test_a_learner_and_an_env_may_name_types_that_are_not_imported():
    class Annotated(SARSA):
        period: int = setting(3)
        table: NDArray

        def __init__(self, policy, env=None, prior: NDArray | None = None, **settings):
            super().__init__(policy, env, **settings)
            self.prior = prior

        def predict(self, observation: NDArray, *arguments, **keywords):
            return super().predict(observation, *arguments, **keywords)

    class Car(MountainCarEnv):
        def __init__(self, goal_velocity=0, hills: NDArray | None = None):
            super().__init__(goal_velocity=goal_velocity)

    gym.register("AnnotatedCar-v0", Car, max_episode_steps=10)
    grid = {"period": [1, 2], "env.goal_velocity": [0.01]}
    runs = sweep(Annotated, "AnnotatedCar-v0", grid, seeds=1, steps=20, eval_episodes=1).runs
    assert len(runs) == 2
