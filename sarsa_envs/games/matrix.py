"""Repeated games in normal form."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces

from sarsa_envs import checks
from sarsa_envs.env import Published
from sarsa_envs.games.game import Game
from sarsa_envs.portable import portable
from sarsa_envs.rendering import View
from sarsa_envs.rendering.cells import draw_rulings

if TYPE_CHECKING:
    from sarsa_envs.rendering.canvas import Canvas

PRISONERS_DILEMMA = (((3, 3), (0, 5)), ((5, 0), (1, 1)))
CLIMBING = ((11, -30, 0), (-30, 7, 6), (0, 0, 5))
NOT_YET = -1  # each player's last action before the first round
MAX_DRAWN = 10  # actions on each side of a table that is drawn


@portable
class Payoffs(NamedTuple):
    """The position is each player's last action."""

    n_actions: tuple[int, ...]
    table: np.ndarray  # a row for each joint action, a column for each player
    memory: bool

    def start(self, position: Any, rng: Any) -> None:
        for seat in range(len(position)):
            position[seat] = NOT_YET

    def step(self, position: Any, actions: Any, rewards: Any, rng: Any) -> bool:
        row = self.joint_action(actions)
        for seat in range(len(position)):
            position[seat], rewards[seat] = actions[seat], float(self.table[row, seat])
        return False

    def has_left(self, position: Any, seat: int) -> bool:
        return False

    def observe(self, position: Any, seat: int) -> tuple[int]:
        return (1 + self.joint_action(position) if self.memory and position[0] != NOT_YET else 0,)

    def joint_action(self, actions: Any) -> int:
        row = 0
        for seat in range(len(actions)):
            row = row * self.n_actions[seat] + actions[seat]
        return row


class MatrixGame(Game):
    """`payoffs[a][b]` is the payoff that two players share, or a pair with each one's own.

    For n players, `payoffs[a][b][c]...` lists n payoffs. Players observe nothing (always 0), or
    with `memory` one more than the index of the last joint action.
    """

    def __init__(
        self,
        payoffs: Any = PRISONERS_DILEMMA,
        memory: bool = False,
        max_cycles: int = 25,
        render_mode: str | None = None,
    ) -> None:
        self.payoffs = _payoff_array(payoffs)
        memory = bool(checks.one_of("value of memory", memory, [False, True]))
        n_actions = self.payoffs.shape[:-1]
        table = self.payoffs.reshape(-1, len(n_actions))
        super().__init__(
            Payoffs(n_actions, table, memory),
            spaces.Box(NOT_YET, np.array(n_actions) - 1, dtype=np.int64),
            spaces.Discrete(1 + len(table) if memory else 1),
            n_actions,
            Published(gamma=0.9 if memory else 0.0),  # without memory no action changes what follows
            max_cycles,
            render_mode,
        )
        self._is_drawn = len(n_actions) == 2 and max(n_actions) <= MAX_DRAWN

    def view(self) -> View:
        """The table of a small two-player game. A larger one is shown as text."""
        rows, columns = self.payoffs.shape[:2] if self._is_drawn else (1, 6)
        return View(-0.5, columns - 0.5, rows - 0.5, -0.5, 96 * columns, 64 * rows)

    def draw_state(self, canvas: "Canvas") -> None:
        if not self._is_drawn:
            canvas.text((2.5, 0), self.describe().strip())
            return
        row, column = self.position
        if row != NOT_YET:
            canvas.box((column - 0.5, row - 0.5), (column + 0.5, row + 0.5), "water")
        draw_rulings(canvas, self.payoffs.shape[:2])
        is_shared = np.array_equal(self.payoffs[..., 0], self.payoffs[..., 1])
        for cell in np.ndindex(self.payoffs.shape[:2]):
            canvas.text(cell[::-1], _listed(self.payoffs[cell][: 1 if is_shared else 2]), 24)

    def describe(self) -> str:
        if self.position[0] == NOT_YET:
            return "No round yet\n"
        paid = self.payoffs[*self.position]
        return f"Round {self.cycles}: actions {_listed(self.position)} pay {_listed(paid)}\n"


class Climbing(MatrixGame):
    """Claus and Boutilier (1998). (0, 0) is best, but action 0 is ruinous beside a partner who explores.

    The payoffs are second-hand and were not checked against the paper.
    """

    def __init__(self, memory: bool = False, max_cycles: int = 25, render_mode: str | None = None) -> None:
        super().__init__(CLIMBING, memory, max_cycles, render_mode)


class Penalty(MatrixGame):
    """Claus and Boutilier (1998). (0, 0) and (2, 2) pay 10, mixing them pays `k`, and (1, 1) is a safe 2.

    The payoffs are second-hand and were not checked against the paper.
    """

    def __init__(
        self, k: float = -100, memory: bool = False, max_cycles: int = 25, render_mode: str | None = None
    ) -> None:
        k = checks.number("k", k, high=0)
        super().__init__(((10, 0, k), (0, 2, 0), (k, 0, 10)), memory, max_cycles, render_mode)


def _listed(numbers: Any) -> str:
    return ", ".join(f"{number:g}" for number in numbers)


def _payoff_array(payoffs: Any) -> np.ndarray:
    """A new array with an axis for each player's action, and a last axis for whose payoff it is."""
    wanted = (
        "payoffs must have the shape (rows, columns) for a shared payoff, (rows, columns, 2) for each "
        "player's own, or (actions of each of n players..., n)"
    )
    try:
        array = np.array(payoffs, float, order="C")
    except TypeError, ValueError:
        raise ValueError(f"{wanted}, with only numbers and with rows of equal length.") from None
    if array.ndim == 2:
        array = np.stack([array, array], axis=-1)
    if array.ndim < 3 or array.shape[-1] != array.ndim - 1 or not array.size:
        raise ValueError(
            f"{wanted}; got {np.shape(payoffs)}. Join players' matrices with numpy.stack([A, B], axis=-1)."
        )
    if not np.isfinite(array).all():
        cell = np.argwhere(~np.isfinite(array))[0, :-1].tolist()
        raise ValueError(f"payoffs must be finite, but the joint action {cell} pays {array[*cell].tolist()}.")
    return array
