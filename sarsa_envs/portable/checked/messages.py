"""Why the user's code does not compile, in one line in the place of numba's pages."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from sarsa_envs.portable.marks import NotPortable
from sarsa_envs.portable.origins import is_library_file

_COLOURS = re.compile(r"\x1b\[\d+m")
_QUOTED_SOURCE = re.compile(r'File "(.+)", line (\d+):\n(?:.+\n)*')
_ALLOCATES = re.compile("NRT required|Only accept returning of array")


@contextlib.contextmanager
def in_one_line(definition: type) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        text = _COLOURS.sub("", f"{error}\n")
        places = [(Path(file), line) for file, line in _QUOTED_SOURCE.findall(text)]
        own = [
            f" ({file.name}, line {line})"
            for file, line in places
            if not is_library_file(str(file.absolute()))
        ]
        innermost = (
            re.split(r"Failed in .*|TypingError:", _QUOTED_SOURCE.sub("", text))[-1].strip().split("\n")[0]
        )
        cause = "it makes an array or a list" if _ALLOCATES.search(text) else innermost[:160].rstrip(".:")
        raise NotPortable(f"{definition.__name__} cannot be compiled{''.join(own[:1])}: {cause}") from None
