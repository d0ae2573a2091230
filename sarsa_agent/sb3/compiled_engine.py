"""The compiled engine: it borrows the state of envs that it knows, steps it, and hands it back."""

import time
from typing import Any

import numpy as np

from sarsa_agent import faults
from sarsa_agent.engine.agent import Agent
from sarsa_agent.engine.loop import Lockstep
from sarsa_agent.sb3.layers import Layers
from sarsa_agent.sb3.trainer import Stage
from sarsa_envs.classics import checked_state
from sarsa_envs.simulator import new_simulator, stream_addresses


class CompiledEngine:
    name = "compiled"

    def __init__(self, agent: Agent, envs: list[Layers], stage: Stage) -> None:
        self._envs, self._streams = envs, agent.streams
        self._rates, self._recent_episodes = stage.rates, stage.recent_episodes
        self._generators = [layers.base.np_random for layers in envs]
        dtype = envs[0].base.observation_space.dtype
        self._world = new_simulator(envs[0].dynamics, dtype, envs[0].time_limit, self._generators)
        self._lockstep = Lockstep(agent, self._world)
        self._began = self._recorded_until = time.time()
        self._writes_file = any(monitor.results_writer for layers in envs for monitor in layers.monitors)
        self.locals: dict[str, Any] = {}

    def start(self, observations: Any) -> None:
        self._borrow()
        self._lockstep.start()
        self._check()

    def advance(self, first: int, steps: int, episodes: int, deadline: float) -> tuple[int, int]:
        taken = ended = 0
        self._borrow()
        try:
            while taken < steps and ended < episodes and not (taken and time.perf_counter() > deadline):
                schedules = [] if self._rates.is_constant else [(self._rates, first + taken)]
                more, log = self._lockstep.run(schedules, steps - taken, episodes - ended)
                taken, ended = taken + more, ended + len(log)
                if len(log):
                    self._record(log)
                self._check()
        finally:
            self._hand_back(taken)
        self.locals = {"dones": self._streams["age"] == 0}
        return taken, ended

    def observations(self) -> Any:
        rows, wrapper = self._world.observations, self._envs[0].features
        batch = rows.reshape(len(rows), *self._envs[0].base.observation_space.shape).copy()
        return np.stack([wrapper.observation(each) for each in batch]) if wrapper else batch

    def _borrow(self) -> None:
        for i, layers in enumerate(self._envs):
            row = self._world.states[i]
            row[:] = checked_state(layers.dynamics, layers.twin.get_state(layers.base), row)
            self._world.ages[i] = layers.age
            if layers.base.np_random is not self._generators[i]:  # a callback has seeded the env
                self._generators[i] = layers.base.np_random
                self._world.streams[i] = stream_addresses(self._generators[i])

    def _hand_back(self, steps: int) -> None:
        for layers, state, stream in zip(self._envs, self._world.states, self._streams, strict=True):
            layers.place(state, int(stream["age"]), float(stream["episode_return"]))
            for monitor in layers.monitors:
                monitor.total_steps += steps

    def _record(self, log: np.ndarray) -> None:
        # SB3 sorts a Monitor file's episodes by their times, so no two may share one.
        gap = max((time.time() - self._recorded_until) / len(log), 1e-6 if self._writes_file else 0.0)
        times = self._recorded_until + gap * np.arange(1, len(log) + 1)
        self._recorded_until = times[-1]
        for i, layers in enumerate(self._envs):
            own = np.s_[:] if len(self._envs) == 1 else log["stream"] == i
            layers.record(log["length"][own], log["total"][own], times[own])
        now = time.time() - self._began
        recent = log[-(self._recent_episodes.maxlen or 1) :].tolist()
        self._recent_episodes.extend([{"r": total, "l": length, "t": now} for _, length, total in recent])

    def _check(self) -> None:
        if fault := int(self._streams["fault"].min()):
            self._streams["fault"] = self._streams["is_paused"] = 0
            raise faults.Stopped(fault)
