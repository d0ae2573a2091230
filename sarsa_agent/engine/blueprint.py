"""A learner's settings as the engines take them: checked parts, and what those are told."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sarsa_agent.engine import state
from sarsa_agent.engine.agent import Agent
from sarsa_agent.engine.given_policies import GivenPolicies
from sarsa_agent.parts import Context
from sarsa_agent.parts.composition import reduced
from sarsa_agent.parts.declaring import RUN
from sarsa_envs import declared
from sarsa_envs.features import Basis
from sarsa_envs.settings import Setting


@dataclass(frozen=True, eq=False)
class Blueprint:
    agent: Agent  # with its settings, and no arrays yet
    context: Context
    given: GivenPolicies | None
    is_masked: bool
    state_masks: np.ndarray | None  # for an env that can tell each state's mask

    def over(self, basis: Basis) -> Blueprint:
        """For learning with a feature wrapper's own basis, which is sparse."""
        return replace(self, context=replace(self.context, basis=basis))

    @functools.cached_property
    def slots(self) -> dict[str, state.Slot]:
        return state.slots_of(self.agent, self.context)

    def _settings(self) -> Iterator[tuple[str, Setting, Any]]:
        for path, part in declared.walk(self.agent):
            for name, setting in declared.declaration_of(part).settings.items():
                yield state.name_of(path, part, name), setting, getattr(part, name)

    @functools.cached_property
    def counts(self) -> dict[str, int]:
        """The settings that are whole numbers. What streams remember may rest on them, as on `n_steps`."""
        return {name: value for name, setting, value in self._settings() if setting.kind is int}

    @functools.cached_property
    def kinds(self) -> tuple[Any, ...]:
        given, context = self.given and self.given.identity, self.context
        return *map(type, context.parts), given, self.is_masked, context.scale_steps

    @functools.cached_property
    def episode_key(self) -> tuple[Any, ...]:
        """Episodes under way can go on while this stays the same."""
        remembered = [slot for slot in self.slots.values() if slot.owner != RUN]
        return self.kinds, self.counts, remembered, self.context.basis

    @property
    def batch_key(self) -> tuple[Any, ...]:
        """Runs with one key, and with the same features, can be one batch."""
        constants = [value for _, setting, value in self._settings() if setting.constant]
        return self.kinds, *self.slots.values(), *constants

    @functools.cached_property
    def is_asked(self) -> bool:
        """Whether Python must look up the given policies at each step."""
        given, basis = self.given, self.context.basis
        if given and given.lists_states and basis.coordinates.space != given.states:
            raise ValueError(
                "A policy that lists states cannot be followed from features alone. Pass features= in place "
                "of the wrapper, or make the wrapper the outermost one in a DummyVecEnv."
            )
        return bool(given and (given.has_code or (given.lists_states and basis.prepare)))

    @functools.cached_property
    def settling(self) -> list[tuple[str, Any]]:
        """The parts that work out the weights only when they are read."""
        return [(path, part) for path, part in declared.walk(self.agent) if hasattr(part, "settle")]

    def weights(self, learned: state.Arrays, run: int) -> np.ndarray:
        for path, part in self.settling:
            state.with_rows(path, part, learned, run).settle(learned["weights"][run], self.context)
        return learned["weights"][run]


def checked_agent(agent: Agent, **facts: Any) -> tuple[Agent, Context]:
    """The agent with every part checked, alone and beside the others, and then as quick as it can be."""
    agent = declared.build("helper", agent)
    context = Context(tuple(part for _, part in declared.walk(agent)), **facts)
    for part in reversed(context.parts):
        if hasattr(part, "check"):
            part.check(context)
    agent = reduced(agent)
    return agent, replace(context, parts=tuple(part for _, part in declared.walk(agent)))
