"""Exact values say how they were measured, since sampled returns are usually measured another way."""

AVERAGE_REWARD = "reward per step, ignoring the time limit"


def label(gamma: float, time_limit: int | None = None) -> str:
    limit = f"within the time limit of {time_limit:,} steps" if time_limit else "ignoring the time limit"
    return f"discount {gamma:.10g}, {limit}"


class Value(float):
    """A float with a `label` that says what it measures."""

    label: str

    def __new__(cls, value: float, label: str = "") -> Value:
        self = super().__new__(cls, value)
        self.label = label
        return self

    def __repr__(self) -> str:
        return f"{float(self)!r} ({self.label})"

    def __str__(self) -> str:
        return str(float(self))
