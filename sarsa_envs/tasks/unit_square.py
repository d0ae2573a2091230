"""What the tasks on the unit square share."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from sarsa_envs.env import Published, TaskEnv
from sarsa_envs.features import TileCoding
from sarsa_envs.rendering import View

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas


class SquareEnv(TaskEnv):
    """A walker at (x, y), with y upward, four moves and no discount."""

    metadata = TaskEnv.metadata | {"render_fps": 20}

    def __init__(self, dynamics: Any, tiles: int, render_mode: str | None) -> None:
        published = Published(gamma=1.0, features=TileCoding(tilings=8, tiles=tiles))
        super().__init__(dynamics, spaces.Box(0.0, 1.0, (2,), np.float32), 4, published, render_mode)

    def view(self) -> View:
        return View()

    def draw_state(self, canvas: "Canvas") -> None:
        canvas.disc(self.state, 8, "agent")
