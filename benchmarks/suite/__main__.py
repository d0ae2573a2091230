"""`python -m benchmarks.suite [AREA ...]` prints each public path's speed as a ratio to a baseline."""

import importlib
import os
import subprocess
import sys

AREAS = (
    "learning",
    "learners",
    "sweeps",
    "parts",
    "envs",
    "models",
    "analysis",
    "games",
    "starting",
    "neural",
)


def report(area: str) -> None:
    print(f"\n### {area.capitalize()}\n\n| Path | Ours | Baseline | Ratio | Target |\n|---|--:|---|--:|--:|")
    for row in importlib.import_module(f"benchmarks.suite.{area}").measure():
        print(row.as_markdown(), flush=True)


def main() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", SDL_VIDEODRIVER="dummy")
    if unknown := set(sys.argv[1:]) - set(AREAS):
        sys.exit(f"Unknown area {unknown.pop()}. Choose from: {', '.join(AREAS)}.")
    areas = sys.argv[1:] or AREAS
    if len(areas) == 1:
        report(areas[0])
        return
    # A process for each, since a study of users' code leaves an audit hook that slows what follows.
    for area in areas:
        subprocess.run([sys.executable, "-m", "benchmarks.suite", area], check=True)


if __name__ == "__main__":
    main()
