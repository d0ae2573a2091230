"""The rule in which a trace and an optimizer meet."""

from typing import NamedTuple

import numpy as np

from sarsa_agent.parts.approximators import td_error
from sarsa_agent.parts.declaring import part
from sarsa_agent.parts.optimizers import SGD
from sarsa_agent.parts.protocols import Approximator, Optimizer, Stream, Trace, Transition
from sarsa_agent.parts.traces import Accumulating


@part
class SemiGradient(NamedTuple):
    """w ← w + α δ z, or the optimizer's own step (Sutton and Barto, sections 9.3, 10.1 and 12.2)."""

    trace: Trace = Accumulating()
    optimizer: Optimizer = SGD()

    def begin(self, stream: Stream) -> None:
        self.trace.begin(stream)

    def update(self, stream: Stream, approximator: Approximator, w: np.ndarray, t: Transition) -> float:
        delta = td_error(approximator, w, t)
        gradient = approximator.gradient(w, t.x, t.action)
        direction = self.trace.direction(stream, gradient, t)
        self.optimizer.apply(stream, w, direction, gradient, delta, stream.alpha)
        return delta
