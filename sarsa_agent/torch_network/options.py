"""`policy_kwargs` as data: well-known classes go by name, so that a file names no code to import."""

import inspect
from typing import Any

import torch
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor, NatureCNN
from torch import nn, optim

from sarsa_agent.torch_network.network import MlpPolicy
from sarsa_envs import checks

_CLASSES: dict[str, tuple[type, ...]] = {
    "activation_fn": (
        *(nn.ReLU, nn.LeakyReLU, nn.ELU, nn.SELU, nn.GELU, nn.SiLU, nn.Mish),
        *(nn.Tanh, nn.Sigmoid, nn.Softplus, nn.Identity),
    ),
    "optimizer_class": (
        *(optim.SGD, optim.Adam, optim.AdamW, optim.RAdam, optim.NAdam),
        *(optim.Adamax, optim.RMSprop, optim.Adagrad, optim.Adadelta),
    ),
    "features_extractor_class": (FlattenExtractor, CombinedExtractor, NatureCNN),
}


def with_classes(policy_kwargs: Any) -> dict[str, Any]:
    """Checked keywords for the policy, with each name replaced by its class."""
    if not isinstance(policy_kwargs, dict | None):
        raise ValueError(f"policy_kwargs must be a dict, as in dict(net_arch=[64]); got {policy_kwargs!r}.")
    options = dict(policy_kwargs or {})
    for key, value in options.items():
        checks.one_of("key of policy_kwargs", key, inspect.getfullargspec(MlpPolicy.__init__).kwonlyargs)
        if key in _CLASSES and isinstance(value, str):
            known = {kind.__name__: kind for kind in _CLASSES[key]}
            spelled = {name.lower(): name for name in known}.get(value.lower(), value)
            options[key] = known[checks.one_of(key, spelled, known)]
    return options


def with_names(policy_kwargs: Any) -> dict[str, Any]:
    options = with_classes(policy_kwargs)
    return {
        key: value.__name__ if value in _CLASSES.get(key, ()) else value for key, value in options.items()
    }


def uses_sgd(policy_kwargs: Any) -> bool:
    return with_classes(policy_kwargs).get("optimizer_class") is torch.optim.SGD
