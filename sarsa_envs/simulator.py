"""Many copies of one task, stepped in compiled code with their own generators."""

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from sarsa_envs.portable import Fixed, portable
from sarsa_envs.portable.extensions import INLINED
from sarsa_envs.portable.numba_internals import TypingError, cgutils, to_fixed_tuple, tuple_setitem

NO_LIMIT = 2**62
_NOT_WHOLE = "An observation is not a whole number that its space can hold. Check observe."
_CHANGES_KIND = "States must keep the length and the type of number that start gives (write 0.0, not 0)."

_STREAM_FIELDS = ("state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double")


@intrinsic
def _generator_from(context: Any, addresses: Any) -> Any:
    """A Generator that draws from the Python one at these addresses: both then share one stream."""
    generator_type = types.NumPyRandomGeneratorType("generator")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = cgutils.create_struct_proxy(types.NumPyRandomBitGeneratorType("bit_generator"))(
            context, builder
        )
        for name, address in zip(_STREAM_FIELDS, cgutils.unpack_tuple(builder, arguments[0]), strict=True):
            setattr(bits, name, address)
        generator = cgutils.create_struct_proxy(generator_type)(context, builder)
        generator.bit_generator = bits._getvalue()
        return generator._getvalue()

    return generator_type(addresses), build


def stream_addresses(generator: np.random.Generator) -> list[int]:
    """A row of `Simulator.streams`. It is valid only while the caller keeps the generator alive."""
    interface = generator.bit_generator.ctypes
    functions = interface.next_uint64, interface.next_uint32, interface.next_double
    return [
        interface.state_address,
        *(ctypes.cast(f, ctypes.c_void_p).value or 0 for f in functions),
        id(generator),
    ]


# Each of these four has a plain form, for when numba is switched off, and a compiled one.


def _generator_at(stream: np.ndarray) -> Any:
    return ctypes.cast(int(stream[4]), ctypes.py_object).value


@overload(_generator_at, **INLINED)
def _compiled_generator_at(stream: Any) -> Any:
    return lambda stream: _generator_from(to_fixed_tuple(stream, 4))


def _as_tuple(row: np.ndarray, like: Any) -> Any:
    return tuple(row.tolist())


@overload(_as_tuple, **INLINED)
def _compiled_as_tuple(row: Any, like: Any) -> Any:
    def as_tuple(row: np.ndarray, like: Any) -> Any:
        for j in range(len(like)):
            like = tuple_setitem(like, j, row[j])
        return like

    return as_tuple


def _check_kind(state: Any, like: Any) -> None:
    if len(state) != len(like) or not np.can_cast(np.array(state).dtype, np.array(like).dtype):
        raise ValueError(_CHANGES_KIND)


@overload(_check_kind, **INLINED)
def _compiled_check_kind(state: Any, like: Any) -> Any:
    if len(state) != len(like) or not all(
        np.can_cast(str(types.unliteral(kind)), str(like.dtype)) for kind in state
    ):
        raise TypingError(_CHANGES_KIND)
    return lambda state, like: None


def _store(observation: np.ndarray, j: int, number: Any) -> None:
    observation[j] = number
    if observation.dtype.kind != "f" and observation[j] != number:
        raise ValueError(_NOT_WHOLE)


@overload(_store, **INLINED)
def _compiled_store(observation: Any, j: Any, number: Any) -> Any:
    def unchecked(observation: np.ndarray, j: int, number: Any) -> None:
        observation[j] = number

    def checked(observation: np.ndarray, j: int, number: Any) -> None:
        observation[j] = number
        if observation[j] != number:
            raise ValueError(_NOT_WHOLE)

    return unchecked if isinstance(observation.dtype, types.Float) or observation.dtype == number else checked


@portable
class Simulator(NamedTuple):
    """Lane i behaves as the task's env would with generator i."""

    dynamics: Any
    n_lanes: int
    state_shape: tuple[Any, ...]  # any tuple of a state's type
    observation_shape: tuple[Any, ...]
    states: np.ndarray
    observations: np.ndarray  # in the space's dtype, so that storing one rounds it as the env does
    ages: np.ndarray  # steps since each lane's reset
    time_limit: int
    streams: np.ndarray

    def reset(self, lane: int) -> Any:
        """Start an episode, and return its first observation."""
        self.ages[lane] = 0
        return self.arrive(lane, self.dynamics.start(_generator_at(self.streams[lane])))

    def step(self, lane: int, action: int) -> tuple[Any, float, bool, bool]:
        """Returns the observation, the reward, and whether the episode terminated or ran out of time."""
        state, reward, terminated = self.dynamics.step(
            _as_tuple(self.states[lane], self.state_shape),
            action,
            _generator_at(self.streams[lane]),
        )
        age = self.ages[lane] + 1
        self.ages[lane] = age
        return self.arrive(lane, state), float(reward), bool(terminated), age >= self.time_limit

    def observe(self, lane: int) -> Any:
        return self.arrive(lane, _as_tuple(self.states[lane], self.state_shape))

    def observation(self, lane: int) -> Any:
        """The one that the lane arrived at last."""
        return _as_tuple(self.observations[lane], self.observation_shape)

    def arrive(self, lane: int, state: Any) -> Any:
        _check_kind(state, self.state_shape)
        for j in range(len(state)):
            self.states[lane, j] = state[j]
        observation = self.dynamics.observe(state)
        for j in range(len(self.observation_shape)):
            _store(self.observations[lane], j, observation[j])
        return _as_tuple(self.observations[lane], self.observation_shape)


def new_simulator(
    dynamics: Any, dtype: Any, time_limit: int | None, generators: Sequence[np.random.Generator]
) -> Simulator:
    """Lanes that still need a reset. The caller must keep the generators alive."""
    state = dynamics.start(np.random.default_rng(0))
    size, n = len(dynamics.observe(state)), len(generators)
    return Simulator(
        dynamics,
        Fixed(1) if n == 1 else n,
        tuple(np.array(state)),
        tuple(np.zeros(size, dtype)),
        np.zeros((n, len(state)), np.array(state).dtype),
        np.zeros((n, size), dtype),
        np.zeros(n, np.int64),
        time_limit or NO_LIMIT,
        np.array([stream_addresses(generator) for generator in generators], np.uintp),
    )
