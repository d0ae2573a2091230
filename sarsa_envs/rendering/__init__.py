"""Rendering for tasks and games. pygame is loaded only when a picture is drawn."""

from sarsa_envs.rendering.rendered import Rendered
from sarsa_envs.rendering.view import View

__all__ = ["Rendered", "View"]
