"""The files that a run depends on. A saved run is reused only while each holds what it held."""

import contextlib
import functools
import hashlib
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sarsa_envs.portable.origins import is_library_file

_MACHINERY = ("importlib", "linecache", "numba", "sarsa_envs.portable")  # what they read is code
_SYSTEM_FOLDERS = ("/dev/", "/proc/", "/sys/")
_now = threading.local()


@dataclass
class _Use:
    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)


# By task, and for the whole process, since the user's code may read a file once and then keep it.
_uses: dict[str, _Use] = defaultdict(_Use)


@contextlib.contextmanager
def recording(tasks: Iterable[str]) -> Iterator[None]:
    """Note the files that the user's code opens in this thread."""
    _now.uses = [_uses[task] for task in set(tasks)]
    if _now.uses:
        _install_hook()
    try:
        yield
    finally:
        _now.uses = None


@functools.cache
def _install_hook() -> None:
    """It cannot be removed and slows Python's `deepcopy`, so studies of stock code go without."""
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.listdir", "os.scandir") or not getattr(_now, "uses", None):
        return
    if isinstance(arguments[0], str | bytes | os.PathLike) and _is_for_the_user(sys._getframe(1)):
        path = os.fsdecode(arguments[0])
        is_written = event == "open" and arguments[2] & (os.O_WRONLY | os.O_CREAT)
        for use in _now.uses:
            (use.written if is_written else use.read).add(path)


def _is_for_the_user(frame: Any) -> bool:
    """Whether the user's code asked for it, and not a study on its own account."""
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if module.startswith((*_MACHINERY, "_frozen_importlib", "sarsa_agent.studies")):
            return False
        if not is_library_file(frame.f_code.co_filename) or _is_an_envs(frame):
            return True
        frame = frame.f_back
    return False


def _is_an_envs(frame: Any) -> bool:
    is_named_so = frame.f_code.co_name in ("__init__", "reset", "step")
    return is_named_so and hasattr(type(frame.f_locals.get("self")), "np_random")


def digests(study: str, task: str, texts: Iterable[str]) -> dict[str, str]:
    """Of the files that were read, and those that `texts` name, since C code opens files unheard.

    A file that the run writes is its output.
    """
    use = _uses[task]
    paths = use.read | {text for text in texts if _is_file(study, text)}
    outputs = {_full(path) for path in use.written.copy()}
    inputs = [path for path in sorted(paths) if _full(path) not in outputs]
    return {path: digest_of(study, path) for path in inputs if not _full(path).startswith(_SYSTEM_FOLDERS)}


@functools.lru_cache(maxsize=2**16)
def _is_file(study: str, text: str) -> bool:
    return "\0" not in text and os.path.isfile(_full(text))


@functools.lru_cache(maxsize=2**16)
def digest_of(study: str, path: str) -> str:
    """As the study first saw it. Of a folder, it covers the names of the files."""
    with contextlib.suppress(OSError, ValueError):
        if os.path.isdir(full := _full(path)):
            return hashlib.sha256(ascii(sorted(os.listdir(full))).encode()).hexdigest()[:16]
        if os.path.isfile(full):
            with open(full, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return "missing"


def _full(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))
