"""What all the pictures share."""

from collections.abc import Mapping
from typing import Any


def axes_or_new(ax: Any, projection: str | None = None) -> Any:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # only here, so that drawing on given axes picks no backend

    return pyplot.figure(layout="constrained").add_subplot(projection=projection)


def plain_legend(ax: Any, lines: Mapping[Any, Any], **options: Any) -> None:
    """A legend of `{label: artist}` in which `$` and a leading `_` are ordinary text."""
    legend = ax.legend(list(lines.values()), ["label"] * len(lines), **{"frameon": False} | options)
    for text, label in zip(legend.get_texts(), lines, strict=True):
        text.set(text=str(label), parse_math=False)


def literal(text: Any) -> str:
    """Text that matplotlib shows as it is: it reads `$` as mathematics."""
    return str(text).replace("$", r"\$")
