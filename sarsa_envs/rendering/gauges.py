"""The picture of a task that has none of its own."""

import itertools
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from sarsa_envs.rendering.view import View

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

MAX_RULERS = 24


class Gauges:
    """A marker on a ruler for each number of an observation."""

    def __init__(self, low: ArrayLike, high: ArrayLike) -> None:
        self.ranges = list(zip(np.ravel(low).tolist(), np.ravel(high).tolist(), strict=True))[:MAX_RULERS]
        self.view = View(-0.1, 1.1, len(self.ranges) - 0.5, -0.5, 600, 96 * len(self.ranges))

    def draw_scenery(self, canvas: "Canvas") -> None:
        for row, (low, high) in enumerate(self.ranges):
            for k, (left, right) in enumerate(itertools.pairwise(np.linspace(0, 1, 11))):
                canvas.box((left, row - 0.06), (right, row + 0.06), "muted" if k % 2 else "faint")
            canvas.text((0, row + 0.28), f"{low:.7g}")
            canvas.text((1, row + 0.28), f"{high:.7g}")

    def draw_state(self, canvas: "Canvas", *values: float) -> None:
        for row, ((low, high), value) in enumerate(zip(self.ranges, values, strict=False)):
            share = min(max((value - low) / (high - low), 0), 1) if 0 < high - low < np.inf else 0.5
            canvas.disc((share, row), 11, "agent")
            canvas.text(
                (share, row - 0.28), f"{value:.7g}" if value % 1 == 0 else f"{value:.4g}", colour="agent"
            )
