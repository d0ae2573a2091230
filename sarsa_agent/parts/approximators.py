"""Values that are linear in the features."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sarsa_agent.parts.declaring import part, supplied
from sarsa_agent.parts.protocols import Approximator, Context, Transition, Vector
from sarsa_envs.declared import declaration_of
from sarsa_envs.features.encoding import Encoding, FeatureVector, Phi
from sarsa_envs.portable import portable


@part
class Linear(NamedTuple):
    """w·φ. With `scale_steps`, each entry of the gradient is times its feature's share of the step size."""

    encoding: Encoding = supplied()

    def encode(self, observation: Sequence[float], x: Phi) -> bool:
        return self.encoding.encode(observation, x)

    def values(self, w: np.ndarray, x: Phi, out: np.ndarray) -> None:
        self.encoding.dots(x, w, out)

    def value(self, w: np.ndarray, x: Phi, action: int) -> float:
        return self.encoding.dot(x, action, w)

    def gradient(self, w: np.ndarray, x: Phi, action: int) -> Vector:
        return FeatureVector(self.encoding, x, action, True)

    def features(self, x: Phi, action: int) -> Vector:
        """φ itself, for the rules that hold only for linear values."""
        return FeatureVector(self.encoding, x, action, False)


def is_linear(context: Context) -> bool:
    return all(type(each) is Linear for each in context.parts if declaration_of(each).role == "approximator")


@portable
def td_error(approximator: Approximator, w: np.ndarray, t: Transition) -> float:
    """δ = R + γ × the target's value of S′ − the value of S and A."""
    return t.reward + t.discount * t.next_value - approximator.value(w, t.x, t.action)
