"""SB3's `save`, `load` and parameter methods, on our archive in place of pickle."""

from abc import abstractmethod
from typing import Any

import numpy as np
from stable_baselines3.common.utils import get_system_info

import sarsa_agent
from sarsa_agent import archive, env_record, stored
from sarsa_agent.errors import DivergenceError
from sarsa_envs import checks
from sarsa_envs.schedules import as_schedule

MAX_ENVS = 2**20
_COUNTERS = {  # the name in the file, and SB3's
    "timesteps": "num_timesteps",
    "total_timesteps": "_total_timesteps",
    "episodes": "_episode_num",
    "updates": "_n_updates",
    "progress_remaining": "_current_progress_remaining",
    "n_envs": "n_envs",
    "env_id": "env_id",
    "engine_used": "engine_used",
}


class Saving:
    """The part of `SuiteAlgorithm` that stores it."""

    @abstractmethod
    def _parameter_arrays(self) -> dict[str, np.ndarray]:
        """What has been learned, as arrays that may share the model's memory."""

    def _state(self) -> dict[str, Any]:
        """Whatever else it takes to go on as if never saved: JSON data and arrays."""
        return {}

    def _describe(self, state: dict[str, Any]) -> None:
        """Take back the part of `_state` that `_setup_model` needs."""

    def _restore(self, state: dict[str, Any]) -> None:
        """Take back what `_state` gave. It runs after `_setup_model` and before `set_env`."""

    def _take_up(self, replaced: dict[str, Any]) -> None:
        """Bring what was learned in line with the settings that `load` replaced."""

    def _check_replaced(self: Any, saved: dict[str, Any], replaced: dict[str, Any]) -> None:
        for name in set(self._fixed) & replaced.keys():
            is_same = stored.digest(self._stored_settings()[name]) == stored.digest(saved[name])
            if stored.is_whole(saved[name]) and not is_same:
                raise ValueError(f"What the model has learned rests on its {name}. Make a new model instead.")

    def _stored_settings(self: Any) -> dict[str, Any]:
        settings = {name: getattr(self, name) for name in self.defaults}
        for name in {"learning_rate", "epsilon"} & set(settings):
            settings[name] = as_schedule(name, settings[name])
        return stored.to_data(settings)

    def get_parameters(self) -> dict[str, dict[str, Any]]:
        return {"policy": {name: array.copy() for name, array in self._parameter_arrays().items()}}

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        """Take the parameters from `get_parameters` or from a saved model."""
        is_dict = isinstance(load_path_or_dict, dict)
        given = load_path_or_dict.get("policy", {}) if is_dict else archive.read(load_path_or_dict)[1]
        own = self._parameter_arrays()
        is_stray = is_dict and set(load_path_or_dict) - {"policy"}
        if is_stray or set(given) - set(own) or (exact_match and set(own) - set(given)):
            raise ValueError(
                f"Expected {{'policy': parameters}} with the names {list(own)}; got {list(given)}."
            )
        for name, array in given.items():
            if np.shape(array) != own[name].shape or not np.isfinite(np.asarray(array)).all():
                raise ValueError(
                    f"{name} must be finite numbers with shape {own[name].shape}; got {np.shape(array)}. "
                    "Use parameters of a model with the same features and actions."
                )
        self._write_parameters(given)

    def _write_parameters(self, arrays: dict[str, Any]) -> None:
        own = self._parameter_arrays()
        for name, array in arrays.items():
            own[name][...] = array

    def to_data(self: Any) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """What `archive.write` takes."""
        arrays = self._parameter_arrays()
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise DivergenceError("The weights are not finite, so nothing was saved. Lower learning_rate.")
        ours = (*sarsa_agent.LEARNERS, "NeuralSARSA")
        return {
            "algorithm": next(kind.__name__ for kind in type(self).__mro__ if kind.__name__ in ours),
            "policy": self.policy_name,
            "observation_space": stored.space_to_data(self.observation_space),
            "action_space": stored.space_to_data(self.action_space),
            "settings": self._stored_settings()
            | {"seed": self.seed, "stats_window_size": self._stats_window_size, "verbose": self.verbose}
            | {"tensorboard_log": self.tensorboard_log and str(self.tensorboard_log)},
            "env": env_record.to_data(self.env_record),
            "counters": {name: getattr(self, attribute) for name, attribute in _COUNTERS.items()},
            "state": self._state(),
        }, arrays

    def save(self, path: Any, exclude: Any = None, include: Any = None) -> None:
        if exclude or include:
            raise ValueError("The archive has fixed contents: call save(path) without exclude or include.")
        archive.write(path, *self.to_data())

    @classmethod
    def from_data(
        cls: Any,
        data: dict[str, Any],
        arrays: dict[str, np.ndarray],
        env: Any = None,
        force_reset: bool = True,
        **settings: Any,
    ) -> Any:
        """The model that `to_data` described. `settings` replace stored ones."""
        try:
            missing = [
                k for k, value in data["settings"].items() if not stored.is_whole(value) and k not in settings
            ]
            if missing:
                raise ValueError(
                    f"The model's {' and '.join(missing)} held your own code, which a file cannot store. "
                    f"Pass it again: load(path, {', '.join(f'{name}=...' for name in missing)})."
                )
            model = cls(data["policy"], None, _init_setup_model=False, **data["settings"] | settings)
            model.observation_space = stored.space_from_data(data["observation_space"])
            model.action_space = stored.space_from_data(data["action_space"])
            for name, attribute in _COUNTERS.items():
                setattr(model, attribute, data["counters"][name])
            checks.whole_number(
                "The number of envs in a model that is not damaged", model.n_envs, high=MAX_ENVS
            )
            model.env_record, model._just_set = data.get("env"), set(settings)
            model._describe(data["state"])
            model._setup_model()
            model._check_replaced(data["settings"], settings)
            model.set_parameters({"policy": arrays})
            model._restore(data["state"])
            model._take_up(settings)
        except (LookupError, AttributeError, TypeError, MemoryError) as error:
            if isinstance(error, ValueError):
                raise
            raise ValueError(f"The saved model is damaged ({error!r}). Use another copy.") from error
        if "seed" in settings:
            model.set_random_seed(model.seed)
        if env is not None:
            model.set_env(env, force_reset)
        return model

    @classmethod
    def load(
        cls: Any,
        path: Any,
        env: Any = None,
        device: Any = "auto",
        custom_objects: dict[str, Any] | None = None,
        print_system_info: bool = False,
        force_reset: bool = True,
        **settings: Any,
    ) -> Any:
        """Open a saved model. Keywords replace its settings, and give back functions that it held."""
        if print_system_info:
            get_system_info()
        data, arrays = archive.read(path)
        kind = archive.stored_class(data)
        if issubclass(kind, cls) or kind.__name__ == f"Neural{cls.__name__}":
            cls = kind
        elif not issubclass(cls, kind):
            raise ValueError(f"{path} holds a {kind.__name__} model. Open it with {kind.__name__}.load.")
        # As in SB3, custom objects that name nothing in the file are ignored.
        replaced = {name: value for name, value in (custom_objects or {}).items() if name in cls.defaults}
        return cls.from_data(data, arrays, env, force_reset, **replaced | settings | {"device": device})
