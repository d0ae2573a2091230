"""What happened in training, summed over spans of steps so that its size is bounded."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

SPANS = 512
MAX_JOINT_ACTIONS = 256


class Tally(NamedTuple):
    """Sums for one span, or with a leading axis for all. The engines add to them."""

    counts: np.ndarray  # steps, and games that ended
    returns: np.ndarray  # of those games, by player
    joint_actions: np.ndarray  # steps on which each was played; empty unless they are counted


STEPS, GAMES = range(2)


class History:
    """When training outgrows the spans, neighbours merge and each span covers twice the steps."""

    def __init__(self, players: list[Any], joint_shape: tuple[int, ...] = ()) -> None:
        self.players = players
        self.joint_shape = joint_shape if math.prod(joint_shape) <= MAX_JOINT_ACTIONS else ()
        self.width = 1
        self.sums = Tally(
            np.zeros((SPANS, 2), np.int64),
            np.zeros((SPANS, len(players))),
            np.zeros((SPANS, math.prod(self.joint_shape) if self.joint_shape else 0), np.int64),
        )

    def make_room(self, steps: int) -> None:
        while steps > SPANS * self.width:
            self.width *= 2
            for sums in self.sums:
                sums[: SPANS // 2] = sums[::2] + sums[1::2]
                sums[SPANS // 2 :] = 0

    def span_at(self, step: int) -> tuple[Tally, int]:
        """The sums that this step adds to, and how many steps are left in their span."""
        self.make_room(step + 1)
        span, used = divmod(step, self.width)
        return Tally(*(sums[span] for sums in self.sums)), self.width - used

    def frame(self, max_rows: int = SPANS) -> pd.DataFrame:
        """A row for each span: its last `step`, the `games` that ended in it, and each player's mean return.

        For matrix games, columns such as "(0, 2)" hold each joint action's share of the steps.
        """
        used = int(np.count_nonzero(self.sums.counts[:, STEPS]))
        starts = np.arange(0, used, max(math.ceil(used / max_rows), 1))
        counts, returns, joint_actions = (np.add.reduceat(sums, starts) for sums in self.sums)
        games = np.where(counts[:, GAMES], counts[:, GAMES], np.nan)
        columns = {"step": counts[:, STEPS].cumsum(), "games": counts[:, GAMES]}
        columns |= {str(player): total / games for player, total in zip(self.players, returns.T, strict=True)}
        shares = joint_actions.T / counts[:, STEPS]
        return pd.DataFrame(columns | dict(zip(self.joint_names, shares, strict=True)))

    @property
    def joint_names(self) -> list[str]:
        return [str(joint) for joint in np.ndindex(self.joint_shape)] if self.joint_shape else []
