"""Study files: the arguments of `compare` or `sweep` as TOML."""

import contextlib
import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
from pydantic import BeforeValidator, model_validator

from sarsa_agent.studies.comparison import Learner, compare
from sarsa_agent.studies.folder import JOURNAL, MANIFEST, read_journal, read_manifest
from sarsa_agent.studies.results import Comparison, Sweep
from sarsa_agent.studies.search import sweep
from sarsa_envs import checks

File = str | os.PathLike[str]


def _names_no_module(name: Any) -> Any:
    if isinstance(name, str) and ":" in name.removeprefix("sarsa_envs:"):
        raise ValueError("a study file imports nothing; give the bare name, and its module to --import")
    return name


def _unquoted(value: Any) -> Any:
    """A number or a flag that was written in quotes."""
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {value.lower()}")["value"] if isinstance(value, str) else value
    return value


def _whole(value: Any) -> Any:
    value = _unquoted(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


Count = Annotated[pydantic.StrictInt, BeforeValidator(_whole)]
Flag = Annotated[pydantic.StrictBool, BeforeValidator(_unquoted)]
Number = Annotated[pydantic.StrictFloat, BeforeValidator(_unquoted)]
Name = Annotated[str, BeforeValidator(_names_no_module)]
Table = dict[str, Any]


class Strict(pydantic.BaseModel):
    """A table whose keys may come in any case, and where an unknown one gets the nearest valid name."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        tidy = {str(key).lower().replace("-", "_"): value for key, value in data.items()}
        if len(tidy) < len(data):
            raise ValueError("a key is given twice, in different spellings")
        return {checks.one_of("key", key, cls.model_fields): value for key, value in tidy.items()}

    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set - {"version", "job"}}


class _Learner(Strict):
    algorithm: Name
    settings: Table | None = None
    features: str | Table | None = None
    label: str | None = None
    tuned: Flag | None = None
    steps: Count | None = None


class _Study(Strict):
    """A key that is left out takes the function's default."""

    version: Literal[1] = 1
    job: str | None = None
    seeds: Count | list[Count] | None = None
    steps: Count | None = None
    episodes: Count | None = None
    checkpoints: Count | list[Count] | None = None
    measurements: Count | list[Count] | None = None
    eval_episodes: Count | None = None
    eval_limit: Count | None = None
    score: str | None = None
    stop_when_solved: Flag | None = None


class _Comparison(_Study):
    envs: Name | list[Name]
    learners: list[Annotated[_Learner, BeforeValidator(lambda v: {"algorithm": v} if type(v) is str else v)]]
    env_args: Table | None = None
    threshold: Number | dict[Name, Number] | None = None
    timed: Flag | None = None


class _Sweep(_Study):
    algorithm: Name
    env: Name
    grid: Table | None = None
    fixed: Table | None = None
    samples: Count | None = None
    search_seed: Count | None = None
    tuned: Flag | None = None
    select: str | None = None
    fresh_seeds: Count | None = None
    threshold: Number | None = None


def read_toml(path: File) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}.") from None


def parse[Model: pydantic.BaseModel](model: type[Model], data: dict[str, Any], path: File) -> Model:
    try:
        return model.model_validate(data)
    except pydantic.ValidationError as error:
        fault = max(error.errors(), key=lambda each: (each["type"] == "value_error", len(each["loc"])))
        keys = [str(p + 1) if isinstance(p, int) else p for p in fault["loc"] if _is_key(p)]
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        got = "" if isinstance(fault["input"], dict) else f"; got {fault['input']!r}"
        raise ValueError(f"{', '.join([str(path), *keys])}: {message}{got}.") from None


def _is_key(part: str | int) -> bool:
    """Whether this part of pydantic's location is in the file, and not the name of a type."""
    return isinstance(part, int) or (part.isidentifier() and part not in ("int", "str", "float"))


def sweep_arguments(data: dict[str, Any], path: File) -> dict[str, Any]:
    return parse(_Sweep, data, path).given()


def read_study(path: File) -> tuple[str, dict[str, Any]]:
    """The job, "compare" or "sweep", and its arguments."""
    data = read_toml(path)
    lowered = {key.lower(): value for key, value in data.items()}
    implied = "compare" if difflib.get_close_matches("learners", lowered) else "sweep"
    job = checks.one_of(f"job in {path}", str(lowered.get("job", implied)).lower(), ["compare", "sweep"])
    if job == "sweep":
        return job, sweep_arguments(data, path)
    study = parse(_Comparison, data, path)
    return job, study.given() | {"learners": [Learner(**each.given()) for each in study.learners]}


def run_study(path: File, **arguments: Any) -> Comparison | Sweep:
    """Run a study file. `arguments`, such as `n_jobs` and `out`, go on top of the file's."""
    job, given = read_study(path)
    return compare(**given | arguments) if job == "compare" else sweep(**given | arguments)


def load_results(folder: File) -> Comparison | Sweep:
    """The results in a folder, finished or not. Nothing is run."""
    if (manifest := read_manifest(Path(folder))) is None:
        raise ValueError(
            f"{folder} has no readable {MANIFEST}. If it is a results folder, run its study into it again: "
            "the runs in its journal will be used."
        )
    outcomes, damaged = read_journal(Path(folder), manifest)
    if damaged:
        raise ValueError(
            f"Line {min(damaged.values())} of {Path(folder, JOURNAL)} is damaged. Run the study "
            "into the folder again, which redoes that run, or delete the line."
        )
    return Comparison(manifest, outcomes) if manifest["job"] == "compare" else Sweep(manifest, outcomes)
