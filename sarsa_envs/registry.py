"""The names of learners, parts and feature maps: ours, and those that users' code has defined.

A file stores a name from here, and for a user's class its module too. A look-up never imports that module.
"""

import importlib
from collections import defaultdict
from typing import Any

from sarsa_envs import checks
from sarsa_envs.portable.origins import OUR_PACKAGES, package_of

MODULE = "defined_in"  # the key of a user's module, in data

_stock: dict[str, dict[str, Any]] = defaultdict(dict)  # by role and name: a class, or the module that has it
_users: dict[str, dict[tuple[str, str], type]] = defaultdict(dict)  # by role, and by name and module


def is_stock(kind: type) -> bool:
    return package_of(kind) in OUR_PACKAGES


def register(role: str, kind: type) -> None:
    """A class that is defined again, as in a notebook, takes the place of the earlier one."""
    if is_stock(kind):
        _stock[role][kind.__name__] = kind
    else:
        _users[role].pop((kind.__name__, kind.__module__), None)
        _users[role][kind.__name__, kind.__module__] = kind


def register_modules(role: str, modules: dict[str, str]) -> None:
    """Names of our classes whose modules are slow to import, and so wait until they are asked for."""
    _stock[role] |= modules


def stock_names(role: str) -> list[str]:
    return list(_stock[role])


def stock_name(role: str, name: str) -> str | None:
    """Our own spelling of a name, which may differ in case, hyphens and underscores."""
    return next((known for known in _stock[role] if _plain(known) == _plain(name)), None)


def is_users_name(role: str, name: str) -> bool:
    return any(_plain(known) == _plain(name) for known, _ in _users.get(role, ()))


def find(role: str, name: str, module: str | None = None) -> Any:
    """The class with this name. With a module it is a user's, and no class of ours stands in for it."""
    if module is None and (known := stock_name(role, name)):
        found = _stock[role][known]
        return getattr(importlib.import_module(found), known) if isinstance(found, str) else found
    named = {home: kind for (known, home), kind in _users[role].items() if _plain(known) == _plain(name)}
    if module in named:
        return named[module]
    for home in reversed(named):
        if module is None or "__main__" in (home, module):  # a script's name changes on import
            return named[home]
    if module is not None:
        way_out = (
            "Run or import the code that defines it" if module == "__main__" else f"Run `import {module}`"
        )
        raise ValueError(
            f"The {role} {name} was defined in {module}, and opening a file imports nothing. {way_out} "
            "first, or give the command --import."
        )
    names = [known.lower() for known in (*_stock[role], *(known for known, _ in _users[role]))]
    raise ValueError(f"{checks.unknown(role, name, names)} If it is your own, import its module first.")


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "")
