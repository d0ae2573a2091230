"""The frame of a picture."""

from typing import NamedTuple


class View(NamedTuple):
    """The coordinates at a picture's edges, and its size in pixels."""

    left: float = 0.0
    right: float = 1.0
    bottom: float = 0.0
    top: float = 1.0
    width: int = 400
    height: int = 400
