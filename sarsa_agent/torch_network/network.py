"""The network that gives Q(s, ·), and its keywords."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.torch_layers import CombinedExtractor, FlattenExtractor, NatureCNN
from torch import nn, optim

from sarsa_agent.torch_network.inputs import WHOLE, Batch, Inputs
from sarsa_envs import checks

# Well-known classes go by name, so that a file names no code to import.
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


class DuelingHead(nn.Module):
    """Q(s, a) = unit × (90 V(s) + 3 A(s, a)), where the unit is the mean size of a reward.

    Returns are far larger than the gaps between actions. With each stream on its own scale, one step
    size serves both, and the same one serves whatever units the rewards come in.
    """

    VALUE_SCALE, ADVANTAGE_SCALE = 90.0, 3.0
    unit: torch.Tensor
    mix: torch.Tensor

    def __init__(self, width: int, n_actions: int, bias: bool) -> None:
        super().__init__()
        self.streams = nn.Linear(width, n_actions + 1, bias)
        for parameter in self.streams.parameters():
            nn.init.zeros_(parameter)  # all actions tie at first, so the first episodes explore
        rows = [self.ADVANTAGE_SCALE * torch.eye(n_actions), torch.full((1, n_actions), self.VALUE_SCALE)]
        self.register_buffer("mix", torch.cat(rows), persistent=False)
        self.register_buffer("unit", torch.ones(()))

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.streams(hidden) @ self.mix * self.unit

    @torch.no_grad()
    def set_unit(self, unit: float) -> None:
        """Change the unit and leave Q as it is."""
        for parameter in self.streams.parameters():
            parameter.mul_(self.unit / unit)
        self.unit.fill_(unit)


class MlpPolicy(BasePolicy):
    """A feature extractor, hidden layers and a head. The keywords are what `policy_kwargs` may hold."""

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Discrete,
        *,
        net_arch: Sequence[int] = (64, 64),
        activation_fn: type[nn.Module] = nn.ReLU,
        layer_norm: bool = True,
        dueling: bool = True,
        bias: bool = True,
        features_extractor_class: Any = None,
        features_extractor_kwargs: dict[str, Any] | None = None,
        normalize_images: bool = True,
        optimizer_class: Any = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        if not isinstance(net_arch, list | tuple):
            raise ValueError(f"net_arch must list the layers' widths, as in [64, 64]; got {net_arch!r}.")
        inputs = Inputs(observation_space)
        super().__init__(
            inputs.space,
            action_space,
            features_extractor_class or self.default_extractor(inputs.space),
            dict(features_extractor_kwargs or {}),
            normalize_images=normalize_images,
            optimizer_class=optimizer_class,
            optimizer_kwargs=({"fused": True} if optimizer_class is torch.optim.Adam else {})
            | (optimizer_kwargs or {}),
        )
        self.inputs = inputs
        self.features_extractor = self.make_features_extractor()
        width, layers = self.features_extractor.features_dim, []
        for size in net_arch:
            size = checks.whole_number("Each width in net_arch", size)
            normalised = [nn.LayerNorm(size, bias=bias)] if layer_norm else []
            layers += [nn.Linear(width, size, bias), *normalised, activation_fn()]
            width = size
        self.hidden = nn.Sequential(*layers)
        self.head = (DuelingHead if dueling else nn.Linear)(width, int(action_space.n), bias)

    @staticmethod
    def default_extractor(space: spaces.Space[Any]) -> Any:
        return CombinedExtractor if isinstance(space, spaces.Dict) else FlattenExtractor

    def forward(self, observation: Any) -> torch.Tensor:
        return self.head(self.hidden(self.extract_features(observation, self.features_extractor)))

    def q(self, batch: Batch) -> torch.Tensor:
        device = self.head_device
        tensors = {key: torch.from_numpy(part).to(device) for key, part in batch.items()}
        return self.forward(tensors.get(WHOLE, tensors))

    @property
    def head_device(self) -> Any:
        """Quicker to find than `device`, which walks the modules."""
        return getattr(self.head, "streams", self.head).weight.device

    def q_values(self, batch: Batch) -> np.ndarray:
        with torch.inference_mode():
            return self.q(batch).cpu().numpy().astype(float)

    def obs_to_tensor(self, observation: Any) -> tuple[Any, bool]:
        batch, is_batch = self.inputs.read(observation)
        tensors = {key: torch.as_tensor(part, device=self.device) for key, part in batch.items()}
        return tensors.get(WHOLE, tensors), is_batch

    def _predict(self, observation: Any, deterministic: bool = True) -> torch.Tensor:
        return self(observation).argmax(1) + int(self.action_space.start)  # type: ignore[attr-defined]


class CnnPolicy(MlpPolicy):
    @staticmethod
    def default_extractor(space: spaces.Space[Any]) -> Any:
        if not is_image_space(space, normalized_image=True):
            raise ValueError(f"CnnPolicy needs images, but the env has {space}. Use MlpPolicy.")
        return NatureCNN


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
    options = with_classes(policy_kwargs).items()
    return {key: value.__name__ if value in _CLASSES.get(key, ()) else value for key, value in options}


def uses_sgd(policy_kwargs: Any) -> bool:
    return with_classes(policy_kwargs).get("optimizer_class") is torch.optim.SGD
