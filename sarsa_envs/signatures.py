"""Reading users' definitions, whose annotations may name what is imported only for type checkers."""

import inspect
from annotationlib import Format, get_annotations
from collections.abc import Callable, Mapping
from typing import Any


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


def annotation_of(kind: type, field: str) -> Any:
    return get_annotations(kind, format=Format.FORWARDREF).get(field, Any)
