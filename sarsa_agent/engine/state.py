"""The arrays that parts declare. To make, stack, save or check them is one walk over the parts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.parts import Context
from sarsa_agent.parts.declaring import RUN, Array, Size
from sarsa_envs import checks
from sarsa_envs.declared import declaration_of, place_of, walk
from sarsa_envs.portable import PerRun, PerStream

MAX_NUMBERS = 2**31  # in one array of one run or stream

Arrays = dict[str, np.ndarray]  # each with a row for each run, or for each stream


class Slot(NamedTuple):
    """A declared array, with its sizes worked out."""

    owner: str
    shape: tuple[int, ...]
    dtype: np.dtype
    first: float
    below: int | None

    def new(self, n_rows: int) -> np.ndarray:
        shape = n_rows, *self.shape
        return np.full(shape, self.first, self.dtype) if self.first else np.zeros(shape, self.dtype)

    def admits(self, array: np.ndarray) -> bool:
        """Compiled code trusts its indices."""
        return self.below is None or bool(((array >= 0) & (array < self.below)).all())


def name_of(path: str, part: Any, field: str) -> str:
    """As in "rule.optimizer.Adam.means". With the class in it, no part is ever given another's state."""
    return f"{path}{type(part).__name__}.{field}" if path else field


def slots_of(agent: Any, context: Context) -> dict[str, Slot]:
    return {name: slot for path, part in walk(agent) for name, slot in _own_slots(path, part, context)}


def _own_slots(path: str, part: Any, context: Context) -> Iterator[tuple[str, Slot]]:
    def size(given: Size) -> int:
        if isinstance(given, str):
            owner = part if hasattr(part, given) and given not in declaration_of(part).filled else context
            if (found := getattr(owner, given, getattr(context.basis, given, None))) is None:
                raise ValueError(f"{place_of(type(part))} names the size {given!r}. See parts.Context.")
            given = found(context) if callable(found) else found
        return checks.whole_number(f"Each size in {type(part).__name__}", given, 0, MAX_NUMBERS)

    for field, array in declaration_of(part).filled.items():
        if isinstance(array, Array):
            below = None if array.below is None else size(array.below)
            dtype = np.dtype(array.dtype or (float if below is None else np.int64))
            shape = tuple(map(size, array.shape)) or (1,)
            yield name_of(path, part, field), Slot(array.owner, shape, dtype, array.first, below)


def stacked(runs: Sequence[Any], arrays: Arrays, supplies: dict[str, Any], path: str = "") -> Any:
    """One tuple for a batch, from each run's like parts. `row_of` gives a stream its own view of it."""
    first, fields = runs[0], {}
    declared = declaration_of(first)
    for name, setting in declared.settings.items():
        values = [setting.compiled(getattr(part, name)) for part in runs]
        fields[name] = values[0] if setting.constant else PerRun(np.array(values, setting.kind))
    for name in declared.parts:
        fields[name] = stacked([getattr(part, name) for part in runs], arrays, supplies, f"{path}{name}.")
    for name, filled in declared.filled.items():
        if isinstance(filled, Array):
            fields[name] = (PerRun if filled.owner == RUN else PerStream)(arrays[name_of(path, first, name)])
        else:
            checks.one_of(f"supplied field of {type(first).__name__}", name, supplies)
            fields[name] = supplies[name]
    return type(first)(**fields)


def with_rows(path: str, part: Any, arrays: Arrays, row: int) -> Any:
    """For a part's Python methods: the part, holding one row of those of its arrays that are given."""
    names = {field: name_of(path, part, field) for field in declaration_of(part).filled}
    return part._replace(**{field: arrays[name][row] for field, name in names.items() if name in arrays})


def trimmed(rows: np.ndarray) -> np.ndarray:
    """Without the zeros at the end of all rows, since traces and rings are mostly unused room."""
    used = np.flatnonzero(rows.any(axis=(0, *range(2, rows.ndim))))
    return rows[:, : used[-1] + 1 if len(used) else 0].copy()
