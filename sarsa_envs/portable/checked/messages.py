"""Why the user's code does not compile, in one line in the place of numba's pages."""

import contextlib
import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sarsa_envs.portable.marks import NotPortable
from sarsa_envs.portable.origins import is_library_file

_COLOURS = re.compile(r"\x1b\[\d+m")
_QUOTED_SOURCE = re.compile(r'File "(.+)", line (\d+):\n(?:.+\n)*')
_NEW_ARRAY = "it makes an array or a list (as array.max() and .min() do, unlike max(array))"
_ALLOCATES = re.compile("NRT required|Only accept returning of array")


@contextlib.contextmanager
def in_one_line(definitions: list[type]) -> Iterator[None]:
    """`definitions` are the user's classes in the code that is compiled."""
    try:
        yield
    except Exception as error:
        text = _COLOURS.sub("", f"{error}\n")
        places = [(Path(file), line) for file, line in _QUOTED_SOURCE.findall(text)]
        places += [(Path(code.co_filename), code.co_firstlineno) for code in _methods(definitions, text)]
        own = [
            f" ({file.name}, line {line})"
            for file, line in places
            if not is_library_file(str(file.resolve()))
        ]
        innermost = (
            re.split(r"Failed in .*|TypingError:", _QUOTED_SOURCE.sub("", text))[-1].strip().split("\n")[0]
        )
        cause = _NEW_ARRAY if _ALLOCATES.search(text) else _shortened(innermost)
        names = " or ".join(definition.__name__ for definition in definitions)
        raise NotPortable(f"{names} cannot be compiled{''.join(own[:1])}: {cause}") from None


def _methods(definitions: list[type], text: str) -> list[Any]:
    """Where our code cannot use what a method returns, numba names no line of the user's, but the call."""
    found = [each for kind in definitions for name, each in vars(kind).items() if name[0] != "_"]
    codes = [each.__code__ for each in found if inspect.isfunction(each)]
    return sorted(codes, key=lambda code: -text.find(f".{code.co_name}("))


def _shortened(cause: str) -> str:
    """A tuple's type lists all that it holds."""
    return re.sub(r"( of type \w+)\(.*", r"\1", cause)[:160].rstrip(".:")
