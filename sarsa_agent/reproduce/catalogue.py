"""From an experiment's name to its picture and its numbers."""

import pkgutil
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sarsa_envs import checks

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FOLDER = Path(__file__).with_name("experiments")


class Reproduction(NamedTuple):
    name: str
    title: str
    figure: "Figure"
    findings: "pd.DataFrame"  # indexed by quantity, with the columns "ours", "published" and "checked"


def experiment_names() -> list[str]:
    """In the order of the book's chapters."""
    names = sorted(path.stem for path in FOLDER.glob("*.toml"))
    return sorted(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)] or [99])


def full_name(name: str) -> str:
    """ "figure-7.2" from "7.2", "Fig. 7.2", "figure_7_2" or itself."""
    names = experiment_names()
    if found := re.fullmatch(r"\s*([a-z]*)[-_. ]*(\d+)[-_.](\d+)\s*", name.lower()):
        kind, ending = found[1], f"-{found[2]}.{found[3]}"
        matches = [known for known in names if known.startswith(kind) and known.endswith(ending)]
        if len(matches) > 1:
            raise ValueError(f"{name} could be {' or '.join(matches)}. Name one in full.")
        name = matches[0] if matches else name
    return checks.one_of("experiment", name.lower(), names)


def reproduce(name: str, runs: int | None = None, n_jobs: int = 1) -> Reproduction:
    """Run one experiment. `runs` lowers the number of runs behind each curve."""
    import pandas as pd
    from matplotlib.figure import Figure

    from sarsa_agent.reproduce.experiment import Experiment

    name = full_name(name)
    experiment = Experiment(FOLDER / f"{name}.toml", runs, n_jobs)
    figure = Figure(figsize=experiment.size, layout="constrained")
    ours = pkgutil.resolve_name(f"sarsa_agent.reproduce.{experiment.draw}")(experiment, figure)
    figure.suptitle(experiment.title)
    findings = pd.DataFrame({"ours": ours, "published": experiment.published}, list(ours), dtype=float)
    findings["checked"] = [
        "" if quantity not in experiment.published else "no" if quantity in experiment.unchecked else "yes"
        for quantity in ours
    ]
    return Reproduction(name, experiment.title, figure, findings.rename_axis("quantity"))
