"""The three render modes, for any env that can draw and describe itself."""

import os
from typing import TYPE_CHECKING, Any

from gymnasium import logger

from sarsa_envs.rendering.view import View

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas, Window


class Rendered:
    """Gives `render` and `close` to a Gymnasium or PettingZoo env. List it before the library's class."""

    metadata: dict[str, Any] = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 8}  # noqa: RUF012
    render_mode: str | None = None
    _scenery: "Canvas | None" = None
    _window: "Window | None" = None

    def view(self) -> View:
        return View()

    def draw_scenery(self, canvas: "Canvas") -> None:
        """Draw what never changes. It is drawn once and kept."""

    def draw_state(self, canvas: "Canvas") -> None:
        raise NotImplementedError

    def describe(self) -> str:
        """The text of the `ansi` mode."""
        raise NotImplementedError

    def render(self) -> Any:
        if self.render_mode is None:
            logger.warn('Nothing is rendered, since the env was made without render_mode="rgb_array".')
            return None
        if self.render_mode == "ansi":
            return self.describe()
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        from sarsa_envs.rendering.canvas import Canvas, Window

        if self._scenery is None:
            self._scenery = Canvas(self.view())
            self.draw_scenery(self._scenery)
        canvas = self._scenery.copy()
        self.draw_state(canvas)
        if self.render_mode == "rgb_array":
            return canvas.pixels()
        self._window = self._window or Window(type(self).__name__, canvas)
        self._window.show(canvas, self.metadata["render_fps"])
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_scenery", "_window")}
