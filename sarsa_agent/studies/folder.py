"""The results folder: a journal of runs as they end, a description of the study, and its tables."""

import bisect
import contextlib
import itertools
import json
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import filelock
import pandas as pd

from sarsa_agent.studies.outcomes import FINISHED, SCORE, Outcome, Outcomes, RunId
from sarsa_envs.files import atomic_path

FORMAT = 2
MANIFEST, JOURNAL, PLOT = "study.json", "journal.jsonl", "plot.png"
SPARE_MANIFEST = ".study.json"  # the journal means nothing without a manifest
TABLES = ("runs", "curves", "summary", "pairs", "confirmation")
_DERIVED = (*(f"{name}.csv" for name in TABLES), PLOT)
_IN_A_MANIFEST = ("format", "job", "seeds", "unit", "positions", "score", "sign", "timed", "arms")


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None if the folder has none that can be read."""
    for name in (MANIFEST, SPARE_MANIFEST):
        try:
            manifest = json.loads((folder / name).read_text(encoding="utf-8-sig"))
            found = manifest["format"]
        except OSError, ValueError, KeyError, TypeError:
            continue
        if found not in range(1, FORMAT + 1):
            raise ValueError(f"{folder} has format {found}, past this release's. Upgrade sarsa-suite.")
        if all(name in manifest for name in _IN_A_MANIFEST):
            return _from_format_1(manifest) if found == 1 else manifest
    return None


def _from_format_1(manifest: dict[str, Any]) -> dict[str, Any]:
    """Its results were measured at the checkpoints, each of which stood for the span before it."""
    budgets = {arm["budget"] for arm in manifest["arms"]}
    measured = {str(budget): [each for each in manifest["positions"] if each <= budget] for budget in budgets}
    return manifest | {"measured": measured, "scores_are_windows": True}


def read_journal(folder: Path, manifest: dict[str, Any]) -> tuple[Outcomes, dict[RunId, int]]:
    """A study's saved runs, and the line of each whose record is damaged.

    A line that a crash cut short is passed over. Format 1 left the journal behind when it set a study aside.
    """
    is_left_behind = manifest["format"] == 1 and folder.resolve().parent.name == "earlier"
    arms = {arm["key"]: arm for arm in manifest["arms"]}
    outcomes, damaged = Outcomes(), dict[RunId, int]()
    for number, (data, _) in enumerate(_lines(folder.resolve().parents[1] if is_left_behind else folder), 1):
        if data.get("key") in arms:
            run = data["key"], data["seed"]
            outcomes.pop(run, None), damaged.pop(run, None)
            try:
                outcomes[run] = _checked(Outcome.from_data(data), arms[data["key"]], manifest)
            except ValueError, TypeError, KeyError:
                damaged[run] = number
    return outcomes, damaged


def _lines(folder: Path) -> Iterator[tuple[dict[str, Any], bytes]]:
    """Each line, with what it says if that is about a run."""
    with contextlib.suppress(FileNotFoundError), (folder / JOURNAL).open("rb") as lines:
        for line in lines:
            data: dict[str, Any] = {}
            with contextlib.suppress(ValueError, TypeError, KeyError):
                found = json.loads(line)
                data = found if isinstance(found["key"], str) and isinstance(found["seed"], int) else {}
            yield data, line


def _checked(outcome: Outcome, arm: dict[str, Any], manifest: dict[str, Any]) -> Outcome:
    budget = arm["budget"]
    expected = bisect.bisect(manifest["positions"], budget), len(manifest["measured"][str(budget)])
    counts = outcome.curve.shape[1], outcome.measures.shape[1]
    is_stopped = False
    if manifest["stop_when_solved"] and all(counts):
        is_stopped = manifest["sign"] * (outcome.measures[SCORE, -1] - arm["threshold"]) >= 0
    is_short = counts != expected and outcome.status == FINISHED and not is_stopped
    if is_short or counts[0] > expected[0] or counts[1] > expected[1]:
        raise ValueError("it has the wrong number of scores")
    return outcome


def append_to_journal(folder: Path, outcomes: Sequence[Outcome]) -> None:
    text = "".join(json.dumps(outcome.to_data(), separators=(",", ":")) + "\n" for outcome in outcomes)
    with (folder / JOURNAL).open("a+b") as journal:
        if journal.tell():
            journal.seek(-1, os.SEEK_END)
            text = text if journal.read(1) == b"\n" else "\n" + text
        journal.write(text.encode())


@contextlib.contextmanager
def claim(folder: Path, manifest: dict[str, Any], is_current: Callable[..., bool]) -> Iterator[Outcomes]:
    """Hold `folder` for one study, and give its saved runs. Other results there are set aside, never lost."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise ValueError(f"Another study is writing to {folder}. Wait for it, or choose another.") from None
    try:
        earlier, saved = read_manifest(folder), read_journal(folder, manifest)[0]
        stale = {run for run, outcome in saved.items() if not is_current(outcome)}
        if earlier is None and not any(data for data, _ in _lines(folder)):
            if taken := [name for name in (*_DERIVED, JOURNAL, MANIFEST) if (folder / name).exists()]:
                raise ValueError(f"{folder} holds a {taken[0]} that no study wrote. Choose another folder.")
        elif stale or (json.dumps(earlier) != json.dumps(manifest) and (earlier or not saved)):
            _set_aside(folder, earlier or manifest)
        if stale:
            _write_lines(folder, folder, lambda data: (data.get("key"), data.get("seed")) not in stale)
        text = json.dumps(manifest, indent=1) + "\n"
        for name in (MANIFEST, SPARE_MANIFEST):
            with atomic_path(folder / name) as scratch:
                scratch.write_text(text, encoding="utf-8")
        yield {run: outcome for run, outcome in saved.items() if run not in stale}
    finally:
        lock.release()


def _set_aside(folder: Path, manifest: dict[str, Any]) -> None:
    places = (folder / "earlier" / str(number) for number in itertools.count(1))
    place, keys = next(path for path in places if not path.exists()), {arm["key"] for arm in manifest["arms"]}
    _write_lines(folder, place, lambda data: data.get("key") in keys)
    for name in (MANIFEST, SPARE_MANIFEST, *_DERIVED):
        if (folder / name).exists():
            (folder / name).replace(place / name)
    warnings.warn(f"{folder} held a study with other settings, code or files, now in {place}.", stacklevel=1)


def _write_lines(source: Path, target: Path, is_kept: Callable[[dict[str, Any]], bool]) -> None:
    with atomic_path(target / JOURNAL) as scratch, scratch.open("wb") as journal:
        journal.writelines(line for data, line in _lines(source) if is_kept(data))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    texts = table.select_dtypes(exclude=["number", "bool"])
    safe = table.assign(**{name: texts[name].map(_as_text) for name in texts}).rename(columns=_as_text)
    with atomic_path(path) as scratch:
        safe.to_csv(scratch, index=False, encoding="utf-8")


def _as_text(cell: Any) -> Any:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
