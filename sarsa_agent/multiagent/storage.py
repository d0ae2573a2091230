"""`IndependentLearners` in the archive of single models."""

from typing import Any

import numpy as np

from sarsa_agent.faults import damage_explained
from sarsa_agent.learners.base import Composed
from sarsa_agent.multiagent.history import History, Tally
from sarsa_agent.storage import archive, values
from sarsa_envs.games.ids import is_game

KIND = "IndependentLearners"
_SPACES = "observations", "actions"
_PLAIN = ("players", "env_id", "seed", "num_timesteps", "num_games", "engine", "engine_used")


def save(model: Any, path: Any) -> None:
    frozen_models = [policy for policy in model.frozen.values() if isinstance(policy, Composed)]
    models = list({id(each): each for each in [*model.learners.values(), *frozen_models]}.values())
    seats = []
    for player in model.players:
        policy = model.learners[player] if player in model.learners else model.frozen[player]
        is_model = isinstance(policy, Composed)
        held = {"model": models.index(policy)} if is_model else {"policy": values.to_data(policy)}
        spaces = dict(zip(_SPACES, map(values.space_to_data, model.spaces[player]), strict=True))
        seats.append(held | {"learns": player in model.learners} | spaces)
    history = model.history
    data = {name: getattr(model, name) for name in _PLAIN} | {
        "algorithm": KIND,
        "env_kwargs": values.to_data(model.env_kwargs),
        "seats": seats,
        "models": [each.to_data() for each in models],
        "history": {"joint_shape": history.joint_shape, "width": history.width, "sums": list(history.sums)},
    }
    archive.write(path, data, {})


def load(model: Any, path: Any, frozen: dict[Any, Any], settings: dict[str, Any]) -> None:
    """Fill in a bare model. `frozen` gives back or replaces fixed players; `settings` go to each learner."""
    data = archive.read(path)[0]
    if data.get("algorithm") != KIND:
        raise ValueError(f"{path} holds one {data.get('algorithm')} model. Open it with that class.")
    with damage_explained():
        vars(model).update({name: data[name] for name in _PLAIN}, learners={}, frozen={}, spaces={})
        if not (values.is_whole(data["env_kwargs"]) and model.env_id and is_game(model.env_id)):
            model.env_id = None
        model.env_kwargs = data["env_kwargs"] if model.env_id else {}
        learning = {seat["model"] for seat in data["seats"] if seat["learns"]}
        models = [
            archive.stored_class(own).from_data(own, arrays, **settings if k in learning else {})
            for k, (own, arrays) in enumerate(data["models"])
        ]
        for player, seat in zip(model.players, data["seats"], strict=True):
            model.spaces[player] = tuple(values.space_from_data(seat[name]) for name in _SPACES)
            policy = models[seat["model"]] if "model" in seat else seat["policy"]
            if player not in frozen and not values.is_whole(policy):
                raise ValueError(
                    f"{player} was played by your own code or another library's model, which a file cannot "
                    f"store. Pass it again: load(path, frozen={{{player!r}: ...}})."
                )
            is_learning = seat["learns"] and player not in frozen
            (model.learners if is_learning else model.frozen)[player] = frozen.get(player, policy)
        model.history = History(model.players, tuple(data["history"]["joint_shape"]))
        model.history.width = int(data["history"]["width"])
        for own, saved in zip(model.history.sums, Tally(*data["history"]["sums"]), strict=True):
            np.copyto(own, saved)
