"""A picture to draw on, and a window to show it in. Only this module uses pygame."""

import copy
import functools
from collections.abc import Sequence

import numpy as np
import pygame

from sarsa_envs.rendering.view import View

Point = Sequence[float]

# Chosen to stay distinct under the common kinds of colour blindness.
PALETTE = {
    "paper": "#fafaf7",
    "faint": "#dcdcd6",
    "muted": "#9a9ea6",
    "ink": "#22262e",
    "wall": "#474d59",
    "start": "#fbe9b7",
    "goal": "#2aa876",
    "hazard": "#d9643a",
    "water": "#b5dcf2",
    "agent": "#1769c2",
    "other": "#e69f00",
}


class Canvas:
    """Points are in the view's coordinates, and radii, widths and text sizes in pixels.

    A colour is a name in `PALETTE`, or anything that `pygame.Color` takes, such as "#ff8800".
    """

    def __init__(self, view: View) -> None:
        self.view = view
        self.surface = pygame.Surface((view.width, view.height), depth=32)
        self.surface.fill(_colour("paper"))

    def copy(self) -> Canvas:
        twin = copy.copy(self)
        twin.surface = self.surface.copy()
        return twin

    def pixels(self) -> np.ndarray:
        """A new `(height, width, 3)` array."""
        data = bytearray(pygame.image.tobytes(self.surface, "RGB"))
        return np.frombuffer(data, np.uint8).reshape(self.view.height, self.view.width, 3)

    def disc(self, centre: Point, radius: float, colour: str) -> None:
        pygame.draw.aacircle(self.surface, _colour(colour), self._pixel(centre), radius)

    def box(self, corner: Point, opposite: Point, colour: str) -> None:
        (x0, y0), (x1, y1) = corner, opposite
        self.polygon([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], colour)

    def polygon(self, points: Sequence[Point], colour: str) -> None:
        self._fill([self._pixel(point) for point in points], colour)

    def line(self, points: Sequence[Point], colour: str, width: int = 1) -> None:
        corners = [self._pixel(point) for point in points]
        if width == 1:
            pygame.draw.aalines(self.surface, _colour(colour), False, corners)
        else:
            pygame.draw.lines(self.surface, _colour(colour), False, corners, width)

    def arrow(self, tail: Point, tip: Point, colour: str, margin: float = 0) -> None:
        """An arrow that keeps `margin` pixels clear of both points."""
        first, last = self._pixel(tail), self._pixel(tip)
        if first.distance_to(last) > 2 * margin:
            unit = (last - first).normalize()
            first, last = first + unit * margin, last - unit * margin
            pygame.draw.aaline(self.surface, _colour(colour), first, last)
            self._fill([last, last - 8 * unit.rotate(25), last - 8 * unit.rotate(-25)], colour)

    def text(self, centre: Point, text: str, size: int = 20, colour: str = "ink") -> None:
        lettering = _lettering(text, size, colour)
        self.surface.blit(lettering, lettering.get_rect(center=self._pixel(centre)))

    def mosaic(self, choices: np.ndarray, colours: Sequence[str]) -> None:
        """Cover the picture with equal cells, of colour `colours[choices[row, column]]`; row 0 is on top."""
        table = np.array([tuple(_colour(colour))[:3] for colour in colours], np.uint8)
        cells = pygame.surfarray.make_surface(table[choices.T])
        self.surface.blit(pygame.transform.scale(cells, self.surface.get_size()), (0, 0))

    def _fill(self, corners: list[pygame.Vector2], colour: str) -> None:
        pygame.draw.polygon(self.surface, _colour(colour), corners)
        pygame.draw.aalines(self.surface, _colour(colour), True, corners)

    def _pixel(self, point: Point) -> pygame.Vector2:
        left, right, bottom, top, width, height = self.view
        x, y = float(point[0]), float(point[1])
        return pygame.Vector2((x - left) / (right - left) * width, (y - top) / (bottom - top) * height)


class Window:
    """Draws on pygame's one display, which is opened anew if another env has closed or resized it."""

    def __init__(self, title: str, canvas: Canvas) -> None:
        self._title, self._size = title, canvas.surface.get_size()
        self._clock = pygame.time.Clock()

    def show(self, canvas: Canvas, frames_per_second: float) -> None:
        pygame.display.init()
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != self._size:
            screen = pygame.display.set_mode(self._size)
            pygame.display.set_caption(self._title)
        screen.blit(canvas.surface, (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(frames_per_second)

    def close(self) -> None:
        pygame.display.quit()


def _colour(name: str) -> pygame.Color:
    return pygame.Color(PALETTE.get(name, name))


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: int, colour: str) -> pygame.Surface:
    # The picture is kept and the font is not: a font dies when any env calls pygame.quit().
    pygame.font.init()
    return pygame.font.Font(None, size).render(text, True, _colour(colour))
