"""NamedTuples that declare their fields, which parts and users' feature maps are, and their form as data."""

import dataclasses
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sarsa_envs import checks, registry
from sarsa_envs.portable import portable
from sarsa_envs.settings import Setting
from sarsa_envs.signatures import annotation_of

DECLARED = "_declaration"  # the attribute that marks a declared class


class Filled:
    """The base of each declaration of a field that the learner fills in, and the user never gives."""


@dataclasses.dataclass(frozen=True)
class Declaration:
    role: str
    settings: dict[str, Setting]
    parts: dict[str, str]  # the role of each field that holds another part
    filled: dict[str, Filled]


def declare(kind: Any, role: str) -> None:
    """Read the fields' declarations, leave plain defaults in their place, and register the class."""
    found, defaults = Declaration(role, {}, {}, {}), []
    for name in kind._fields:
        if name not in kind._field_defaults or name in ("kind", registry.MODULE):
            raise ValueError(
                f"{place_of(kind)}: the field {name} needs a default, and a name other than kind or "
                f"{registry.MODULE}. Declare it as in `rate: float = setting(0.5)`, or with per_weight()."
            )
        default = kind._field_defaults[name]
        if isinstance(default, Filled):
            found.filled[name] = default
        elif is_declared(default):
            found.parts[name] = declaration_of(default).role
            default = build(found.parts[name], default)
        else:
            found.settings[name] = _number_setting(kind, name, default)
            default = found.settings[name].default
        defaults.append(default)
    if not registry.is_stock(kind) and registry.stock_name(role, kind.__name__):
        raise ValueError(f"{place_of(kind)} has the name of one of the suite's own. Give it another.")
    setattr(kind, DECLARED, found)
    kind.__new__.__defaults__, kind.__repr__ = tuple(defaults), _shown
    registry.register(role, portable(kind))


def _number_setting(kind: Any, name: str, default: Any) -> Setting:
    declared = default if isinstance(default, Setting) else Setting(default)
    declared = declared.annotated(annotation_of(kind, name))
    try:
        if declared.kind is None or (declared.default is None and declared.kind is not float):
            raise ValueError(
                f"{name} must be a float, an int or a bool with a default, or else a part. Declare an array "
                "with per_weight(), per_run(), per_stream() or scratch()."
            )
        if declared.constant and declared.kind is float:
            raise ValueError(f"{name} is a float, and only an int or a bool can be constant.")
        return dataclasses.replace(declared, default=declared.checked(name, declared.default))
    except ValueError as error:
        raise ValueError(f"{place_of(kind)}: {error}") from None


def place_of(kind: type, method: str | None = None) -> str:
    """A class's name, with where one of its methods begins."""
    functions = [each for name, each in vars(kind).items() if inspect.isfunction(each) and name[0] != "_"]
    for function in [vars(kind)[method]] if method else functions:
        code = function.__code__
        return f"{kind.__name__} ({Path(code.co_filename).name}, line {code.co_firstlineno})"
    return kind.__name__


def is_declared(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, DECLARED)


def declaration_of(part: Any) -> Declaration:
    return getattr(part, DECLARED)


def arguments_of(kind: Any) -> list[str]:
    """What a user may give a declared class, or a dataclass such as our own feature maps."""
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    filled = declaration_of(kind).filled
    return [name for name in kind._fields if name not in filled]


def build(role: str, given: Any) -> Any:
    """An instance, checked, from itself, its class, its name, or data such as `{"kind": "Adam", ...}`."""
    kind, arguments = _taken_apart(role, given)
    if not dataclasses.is_dataclass(kind) and not hasattr(kind, DECLARED):
        raise ValueError(f"{place_of(kind)} must be a NamedTuple marked @part.")
    if hasattr(kind, DECLARED) and declaration_of(kind).role != role:
        raise ValueError(f"{place_of(kind)} is no {role}: it lacks the methods of parts.{role.capitalize()}.")
    for name in sorted(arguments.keys() - set(arguments_of(kind))):
        raise ValueError(checks.unknown(f"argument of {kind.__name__}", name, arguments_of(kind)))
    return _checked(kind(**arguments)) if hasattr(kind, DECLARED) else kind(**arguments)


def changed(role: str, given: Any, changes: dict[str, Any]) -> Any:
    """As `build`, with changes such as `{"optimizer.beta": 0.5}`. Another `kind` starts afresh."""
    kind, arguments = (None, {}) if given is None else _taken_apart(role, given)
    if "kind" in changes and (other := _taken_apart(role, changes["kind"])[0]) is not kind:
        kind, arguments = other, {}
    held, within = declaration_of(kind).parts if hasattr(kind, DECLARED) else {}, dict[str, Any]()
    for path, value in changes.items():
        field, _, rest = path.partition(".")
        if rest and field in held:
            within.setdefault(field, {})[rest] = value
        else:
            arguments[path] = value
    for field, own in within.items():
        arguments[field] = changed(held[field], arguments.get(field, getattr(kind(), field)), own)  # type: ignore[misc]
    return build(role, arguments | {"kind": kind})


def _taken_apart(role: str, given: Any) -> tuple[Any, dict[str, Any]]:
    arguments = dict(given) if isinstance(given, dict) else {"kind": given}
    kind, module = arguments.pop("kind", None), arguments.pop(registry.MODULE, None)
    if isinstance(kind, str):
        return registry.find(role, kind, module), arguments
    if isinstance(kind, type):
        return kind, arguments
    if not (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")):
        raise ValueError(f"Expected the {role}, its name, or a table with its kind; got {given!r}.")
    names = kind._fields if isinstance(kind, tuple) else arguments_of(kind)  # type: ignore[attr-defined]
    fields = {name: value for name in names if not isinstance(value := getattr(kind, name), Filled)}
    return type(kind), fields | arguments


def _checked(part: Any) -> Any:
    """Defaults were checked when the class was declared."""
    found, fields = declaration_of(part), list(part)
    for k, (name, value, default) in enumerate(zip(part._fields, part, type(part)(), strict=True)):
        if value is not default:
            fields[k] = (
                build(found.parts[name], value)
                if name in found.parts
                else found.settings[name].checked(name, value)
            )
    return type(part)(*fields)


def walk(part: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """The part and all those within it, each with the fields that lead to it, as in "rule.trace."."""
    yield path, part
    for name in declaration_of(part).parts:
        yield from walk(getattr(part, name), f"{path}{name}.")


def as_table(value: Any) -> dict[str, Any]:
    """What `build` makes the value from again, even in another process. Its arguments stay as they are."""
    kind = type(value)
    home = {} if registry.is_stock(kind) else {registry.MODULE: kind.__module__}
    return {"kind": kind.__name__} | home | {name: getattr(value, name) for name in arguments_of(kind)}


def _shown(part: Any) -> str:
    listed = ", ".join(f"{name}={getattr(part, name)!r}" for name in arguments_of(type(part)))
    return f"{type(part).__name__}({listed})"
