"""SB3's `save`, `load` and parameter methods, on our archive in place of pickle."""

from typing import Any, ClassVar

import numpy as np
from stable_baselines3.common.utils import get_system_info

from sarsa_agent.engine.state import Arrays
from sarsa_agent.faults import DivergenceError, damage_explained
from sarsa_agent.sb3 import env_record
from sarsa_agent.sb3.algorithm import Algorithm
from sarsa_agent.storage import archive, values
from sarsa_envs import checks, registry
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


class SavedAlgorithm(Algorithm):
    fixed: ClassVar[tuple[str, ...]] = ()  # the settings that what a model has learned rests on

    def _state(self) -> dict[str, Any]:
        """Whatever else it takes to go on as if never saved: JSON data and arrays."""
        env = self.env if self.env is not None and self._is_under_way(self.env) else None
        generator = self._chooser.streams["random"]
        return {"masks": self._state_masks, "predicting": generator, "training": self._episodes.to_data(env)}

    def _restore(self, state: dict[str, Any]) -> None:
        """Set the model up, with what `_state` gave."""
        if (masks := state.get("masks")) is not None:
            self._state_masks = (masks != 0).astype(np.uint8, "C").reshape(-1, self.action_space.n)  # type: ignore[attr-defined]
        self._setup_model()
        self._chooser.streams["random"], self._episodes.saved = state["predicting"], state["training"]

    def _stored_settings(self) -> dict[str, Any]:
        names = [name for name in (*self.declared, *self.arguments) if name != "device"]
        settings = {name: getattr(self, name) for name in names if hasattr(self, name)}
        for name in {"learning_rate", "epsilon"} & set(settings):
            settings[name] = as_schedule(name, settings[name])
        settings["tensorboard_log"] = self.tensorboard_log and str(self.tensorboard_log)
        return values.to_data(settings)

    def get_parameters(self) -> dict[str, dict[str, Any]]:
        return {"policy": {name: array.copy() for name, array in self.current_trainer().parameters().items()}}

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        """Take the parameters from `get_parameters` or from a saved model."""
        is_dict = isinstance(load_path_or_dict, dict)
        given = load_path_or_dict.get("policy", {}) if is_dict else archive.read(load_path_or_dict)[1]
        own = self.current_trainer().parameters()
        is_stray = is_dict and set(load_path_or_dict) - {"policy"}
        if is_stray or set(given) - set(own) or (exact_match and set(own) - set(given)):
            raise ValueError(f"Expected {{'policy': ...}} with the names {list(own)}; got {list(given)}.")
        for name, array in given.items():
            if np.shape(array) != own[name].shape or not np.isfinite(np.asarray(array)).all():
                raise ValueError(
                    f"{name} must be finite numbers with shape {own[name].shape}; got {np.shape(array)}. "
                    "Use parameters of a model with the same features and actions."
                )
        self._trainer.write_parameters(given)

    def to_data(self) -> tuple[dict[str, Any], Arrays]:
        """What `archive.write` takes."""
        arrays, kind = self.current_trainer().parameters(), type(self)
        for name in [name for name, array in arrays.items() if not np.isfinite(array).all()][:1]:
            raise DivergenceError(f"{name} is not finite, so nothing was saved. Lower learning_rate.")
        return {
            "algorithm": kind.__name__,
            registry.MODULE: None if registry.is_stock(kind) else kind.__module__,
            "policy": self.policy_name,
            "observation_space": values.space_to_data(self.observation_space),
            "action_space": values.space_to_data(self.action_space),
            "settings": self._stored_settings(),
            "env": self.env_record and env_record.to_data(self.env_record),
            "counters": {name: getattr(self, attribute) for name, attribute in _COUNTERS.items()},
            "state": self._state(),
        }, arrays

    def save(self, path: Any, exclude: Any = None, include: Any = None) -> None:
        if exclude or include:
            raise ValueError("The archive has fixed contents: call save(path) without exclude or include.")
        archive.write(path, *self.to_data())

    @classmethod
    def from_data(
        cls, data: dict[str, Any], arrays: Arrays, env: Any = None, force_reset: bool = True, **settings: Any
    ) -> Any:
        """The model that `to_data` described. `settings` replace stored ones."""
        with damage_explained():
            missing = [k for k, v in data["settings"].items() if not values.is_whole(v) and k not in settings]
            if missing:
                raise ValueError(
                    f"The model's {' and '.join(missing)} held your own code, which a file cannot store. "
                    f"Pass it again: load(path, {', '.join(f'{name}=...' for name in missing)})."
                )
            model = cls._rebuilt(data, arrays, settings)
        if "seed" in settings:
            model.set_random_seed(model.seed)
        if env is not None:
            model.set_env(env, force_reset)
        return model

    @classmethod
    def _rebuilt(cls, data: dict[str, Any], arrays: Arrays, replaced: dict[str, Any]) -> Any:
        """As in SB3, the constructor is given little, since a subclass's may fill in settings of its own."""
        settings = data["settings"] | replaced
        taken = {name: settings.pop(name) for name in (*cls.arguments, "device") if name in settings}
        model = cls(data["policy"], None, _init_setup_model=False, **taken)
        for name, value in settings.items():
            cls.check_setting_name(name)
            setattr(model, name, value)
        model.observation_space = values.space_from_data(data["observation_space"])
        model.action_space = values.space_from_data(data["action_space"])
        for name, attribute in _COUNTERS.items():
            setattr(model, attribute, data["counters"][name])
        checks.whole_number("The number of envs in a model that is not damaged", model.n_envs, high=MAX_ENVS)
        model.env_record, model._just_set = data.get("env"), set(replaced)
        model._restore(data["state"])
        for name in set(cls.fixed) & replaced.keys():
            then, now = data["settings"].get(name, getattr(cls, name)), model._stored_settings()[name]
            if values.is_whole(then) and values.digest(then) != values.digest(now):
                raise ValueError(f"What the model has learned rests on its {name}. Make a new model instead.")
        if replaced.keys() - {"device"}:  # a part that has been replaced starts afresh
            own = model._trainer.parameters()
            arrays = own | {name: array for name, array in arrays.items() if name in own}
        model.set_parameters({"policy": arrays})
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
        is_named = data.get(registry.MODULE) and data.get("algorithm") == cls.__name__
        kind = cls if is_named and not registry.is_stock(cls) else archive.stored_class(data)
        if issubclass(kind, cls):
            cls = kind
        elif not issubclass(cls, kind):
            raise ValueError(f"{path} holds a {kind.__name__} model. Open it with {kind.__name__}.load.")
        # As in SB3, custom objects that name nothing in the file are ignored.
        replaced = {name: value for name, value in (custom_objects or {}).items() if name in cls.declared}
        return cls.from_data(data, arrays, env, force_reset, **replaced | settings | {"device": device})
