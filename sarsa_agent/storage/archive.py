"""The file of a saved model: a zip of `model.json` and `.npy` arrays. Opening one runs no code."""

import contextlib
import io
import json
import math
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from sarsa_agent.storage import migrations
from sarsa_envs import registry
from sarsa_envs.files import atomic_path

FORMAT = "sarsa-suite model"
VERSION = 2

_BAD_ZIP = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError
_BAD_DATA = LookupError, AttributeError, TypeError, ValueError
Location = str | os.PathLike[str] | io.BufferedIOBase


def write(path: Location, data: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    """Store `data`, which is JSON that may hold arrays too. As in SB3, a bare name gains `.zip`."""
    members = {f"arrays/{name}.npy": array for name, array in arrays.items()}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"A {type(value).__name__} cannot be stored as data.")
        members[name := f"values/{len(members)}.npy"] = value
        return {"$array": name}

    text = json.dumps({"format": FORMAT, "version": VERSION, "data": data}, indent=1, default=set_aside)
    is_path = isinstance(path, str | os.PathLike)
    with (
        atomic_path(_with_suffix(path)) if is_path else contextlib.nullcontext(path) as target,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
    ):
        file.writestr("model.json", text)
        for name, array in members.items():
            with file.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read(path: Location) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if isinstance(path, str | os.PathLike) and not Path(path).is_file():
        found = [name for name in (Path(f"{path}.zip"), _with_suffix(path)) if name.is_file()]
        if not found:
            raise FileNotFoundError(f"There is no saved model at {path} or {path}.zip. Check the path.")
        path = found[0]
    try:
        with zipfile.ZipFile(path) as file:
            names = [name for name in file.namelist() if name.endswith(".npy")]
            members = {name: _read_array(file, name) for name in names}
            text = file.read("model.json")
        content = json.loads(text, object_hook=lambda d: members[d["$array"]] if "$array" in d else d)
        if content["format"] != FORMAT:
            raise ValueError("it has another format")
        is_newer, data = content["version"] > VERSION, dict(content["data"])
        arrays = {name[7:-4]: array for name, array in members.items() if name.startswith("arrays/")}
        if content["version"] == 1:
            data, arrays = migrations.from_format_1(data, arrays)
    except _BAD_ZIP + _BAD_DATA as error:
        raise ValueError(
            f"{path} is cut off, damaged, or not a model saved by sarsa_agent ({error}). Use another copy; "
            "SB3's own models open with their class, as in DQN.load(path)."
        ) from None
    if is_newer:
        raise ValueError(f"{path} has format version {content['version']}. Upgrade sarsa-suite to open it.")
    return data, arrays


def _read_array(file: zipfile.ZipFile, name: str) -> np.ndarray:
    """NumPy makes room for all that a header declares before it reads any."""
    with file.open(name) as member:
        np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        if math.prod(shape) * dtype.itemsize > file.getinfo(name).file_size:
            raise ValueError(f"{name} holds fewer numbers than it declares")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def stored_class(data: dict[str, Any]) -> Any:
    if (name := str(data.get("algorithm"))) == "IndependentLearners":
        raise ValueError(f"The file holds {name!r}, which is not a single learner. Open it with that class.")
    return registry.find("learner", name, data.get(registry.MODULE))


def load_model(path: Location, env: Any = None, **settings: Any) -> Any:
    """Open a model of whichever learner saved it."""
    data, arrays = read(path)
    return stored_class(data).from_data(data, arrays, env, **settings)


def _with_suffix(path: Any) -> Path:
    return Path(path) if Path(path).suffix else Path(f"{path}.zip")
