"""Machine code on disk. numba's own cache trusts its files, and a damaged one can crash the process."""

import contextlib
import hashlib
import pickle
from pathlib import Path
from typing import Any

from sarsa_envs.files import atomic_path
from sarsa_envs.portable.numba_internals import FunctionCache, serialize


class CheckedCache(FunctionCache):
    """It holds one signature, so the function's name must tell signatures and processors apart."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _Entry(Path(self._cache_path, self._impl.filename_base))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # the next process compiles again
            super().save_overload(signature, compiled)


class _Entry:
    """A file of code, and beside it the digest that it must have."""

    def __init__(self, stem: Path) -> None:
        self._code, self._digest = Path(f"{stem}.nbc"), Path(f"{stem}.nbi")

    def load(self, key: Any) -> Any:
        with contextlib.suppress(OSError):
            data = self._code.read_bytes()
            if hashlib.sha256(data).digest() == self._digest.read_bytes():
                return pickle.loads(data)
        return None

    def save(self, key: Any, compiled: Any) -> None:
        data = serialize.dumps(compiled)
        for path, content in ((self._code, data), (self._digest, hashlib.sha256(data).digest())):
            with atomic_path(path) as scratch:
                scratch.write_bytes(content)
