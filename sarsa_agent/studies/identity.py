"""Settings as JSON data that changes whenever a run's result could."""

import functools
import importlib.metadata
import os
import uuid
from typing import Any, NamedTuple

import numpy as np

from sarsa_agent.studies.env_copies import EnvCopier
from sarsa_envs import declared, registry
from sarsa_envs.features import FeatureMap
from sarsa_envs.portable.fingerprint import Fingerprint, package_digest, spec_named
from sarsa_envs.portable.origins import OUR_PACKAGES

_LIBRARIES = ("sarsa-suite", "gymnasium", "stable-baselines3", "torch", "numpy", "numba")
_MAX_LISTED = 1000  # items that are written out


@functools.cache
def versions() -> dict[str, str]:
    found = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return found | {name: package_digest(name) for name in OUR_PACKAGES}


class Code(NamedTuple):
    """A value that is no plain data, as it was when its study began."""

    value: Any
    digest: str
    is_users: bool
    texts: frozenset[str]

    @classmethod
    def of(cls, value: Any) -> Code:
        found = Fingerprint(value.essence() if isinstance(value, EnvCopier) else value)
        return cls(value, found.digest, found.has_users_code, frozenset(found.texts))


class Identity:
    """One study's view of its values. Each is read once, so all the study's runs agree on it."""

    def __init__(self) -> None:
        self.study = uuid.uuid4().hex  # nothing that is cached outlives its study
        self._known: dict[int, Code] = {}

    def describe(self, value: Any, found: list[Code | str] | None = None) -> Any:
        """`value` as JSON data, in which code is a name and a digest. Its code and texts go into `found`."""
        found = [] if found is None else found
        if isinstance(value, np.ndarray | np.generic) and value.size <= _MAX_LISTED:
            value = value.tolist()
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            return int(value)
        if isinstance(value, str | os.PathLike):
            found.append(text := os.fsdecode(value))
            if spec := spec_named(text):  # the env may make this one
                found.append(self._code(spec))
                return f"{text}#{self._code(spec).digest}"
            return text
        if value is None or type(value) in (bool, int, float):
            return str(value) if type(value) is int and abs(value) >= 2**53 else value  # digests read floats
        if declared.is_declared(value) or (isinstance(value, FeatureMap) and registry.is_stock(type(value))):
            code_of_part = {} if registry.is_stock(type(value)) else {registry.MODULE: type(value)}
            value = declared.as_table(value) | code_of_part
        if type(value) is dict and len(value) <= _MAX_LISTED:
            return {str(name): self.describe(item, found) for name, item in value.items()}
        if type(value) in (list, tuple, range) and len(value) <= _MAX_LISTED:
            return [self.describe(item, found) for item in value]
        found.append(code := self._code(value))
        return f"{_name(value)}#{code.digest}"

    def _code(self, value: Any) -> Code:
        if id(value) not in self._known:
            self._known[id(value)] = Code.of(value)
        return self._known[id(value)]


def _name(value: Any) -> str:
    if hasattr(value, "__qualname__"):
        return f"{getattr(value, '__module__', '')}:{value.__qualname__}"
    is_schedule = type(value).__module__ in ("stable_baselines3.common.utils", "sarsa_envs.schedules")
    return repr(value) if is_schedule and " at 0x" not in repr(value) else type(value).__name__
