"""`python -m benchmarks.suite [AREA ...]` prints each public path's speed as a ratio to a baseline."""

import importlib
import os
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


def main() -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", SDL_VIDEODRIVER="dummy")
    if unknown := set(sys.argv[1:]) - set(AREAS):
        sys.exit(f"Unknown area {unknown.pop()}. Choose from: {', '.join(AREAS)}.")
    for area in sys.argv[1:] or AREAS:
        print(
            f"\n### {area.capitalize()}\n\n| Path | Ours | Baseline | Ratio | Target |\n|---|--:|---|--:|--:|"
        )
        for row in importlib.import_module(f"benchmarks.suite.{area}").measure():
            print(row.as_markdown(), flush=True)


if __name__ == "__main__":
    main()
