"""One batch of streams, which is what `learn`, a sweep and a game each step."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sarsa_agent.engine import state
from sarsa_agent.engine.agent import Agent
from sarsa_agent.engine.blueprint import Blueprint
from sarsa_agent.engine.users_parts import with_checks
from sarsa_agent.parts import Actions
from sarsa_agent.parts.declaring import RUN, STREAM
from sarsa_envs.declared import walk
from sarsa_envs.portable import Fixed, unrolled


class Batch:
    """The streams, and all that their parts remember of the episodes under way."""

    def __init__(self, blueprint: Blueprint, streams: np.ndarray) -> None:
        self.streams, self._blueprint = streams, blueprint
        slots = blueprint.slots.items()
        self.arrays = {name: slot.new(len(streams)) for name, slot in slots if slot.owner != RUN}
        self._saved = {name: slot for name, slot in slots if slot.owner == STREAM}

    def agent(self, runs: Sequence[Blueprint], learned: state.Arrays, is_compiled: bool) -> Agent:
        """The parts of each run over these streams. A compiled loop looks masks up by state."""
        first, n = runs[0], len(self.streams)
        context, given = first.context, first.given
        if context.scale_steps and context.basis.step_scales is None:
            raise ValueError(
                "scale_steps=True needs Fourier features. Pass features=Fourier(), with no wrapper."
            )
        masks = first.state_masks if is_compiled and first.is_masked else None
        by_state = masks is not None or bool(given and given.lists_states and not first.is_asked)
        masks = np.ones((n, context.n_actions), np.uint8) if masks is None else masks
        encoding = context.basis.encoding(context.is_control, context.scale_steps)
        n_actions = encoding.heads if context.is_control else unrolled(context.n_actions)
        supplies = {
            "streams": self.streams,
            "encoding": encoding,
            "actions": Actions(n_actions, Fixed(first.is_masked), masks),
            "n_values": encoding.heads,
            "is_control": Fixed(context.is_control),
            "by_state": Fixed(by_state),
            "first_state": given.first_state if given else 0,
        }
        if given:
            supplies["probabilities"], supplies["ratios"] = given.tables(n)
        self.streams["gamma"], self.streams["row"] = [run.context.gamma for run in runs], np.arange(n)
        return with_checks(state.stacked([run.agent for run in runs], learned | self.arrays, supplies))

    def to_data(self) -> dict[str, Any]:
        arrays = {name: state.trimmed(self.arrays[name]) for name in self._saved}
        return {"arrays": arrays, "counts": self._blueprint.counts}

    def fits(self, saved: dict[str, Any]) -> bool:
        """Whether it was saved by the same parts. A model may be loaded with others."""
        shapes = {name: array.shape[2:] for name, array in saved["arrays"].items()}
        is_alike = shapes == {name: slot.shape[1:] for name, slot in self._saved.items()}
        return is_alike and saved["counts"] == self._blueprint.counts

    def restore(self, saved: dict[str, Any]) -> None:
        for name, rows in saved["arrays"].items():
            own, slot = self.arrays[name], self._saved[name]
            if rows.dtype != own.dtype or len(rows) != len(own) or rows.shape[1] > own.shape[1]:
                raise LookupError(f"{name} does not fit the model")
            if not slot.admits(rows):
                raise LookupError(f"{name} holds an index past its limit")
            if slot.first:
                own.fill(0)
            own[:, : rows.shape[1]] = rows
        for path, part in walk(self._blueprint.agent):
            for i in range(len(self.streams)) if hasattr(part, "restored") else ():
                state.with_rows(path, part, self.arrays, i).restored()
