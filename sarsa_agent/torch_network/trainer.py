"""Learning by a torch network. It draws the numbers that a linear learner with its seed would."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnv

from sarsa_agent.engine.chooser import Chooser
from sarsa_agent.engine.rates import Rates
from sarsa_agent.sb3.trainer import Engine, Stage
from sarsa_agent.torch_network.acting import NetworkEngine, NetworkStepper
from sarsa_agent.torch_network.fitting import Fitter
from sarsa_agent.torch_network.rollout import Rollout
from sarsa_envs.portable import NotPortable


class NetworkTrainer:
    def __init__(self, new_policy: Callable[[], Any], chooser: Chooser, seed: int | None) -> None:
        with torch.random.fork_rng([], enabled=seed is not None):
            if seed is not None:
                torch.default_generator.manual_seed(seed)
            self.policy = new_policy()
        self.policy.set_training_mode(False)
        self.fitter, self._chooser = Fitter(self.policy), chooser

    def episode_key(self, env: VecEnv | None) -> Any:
        return None  # no setting changes what its episodes hold

    def new_memory(self, streams: np.ndarray, env: VecEnv | None) -> Rollout:
        return Rollout(streams)

    def compilable_layers(self, env: VecEnv) -> Any:
        raise NotPortable("it runs no network")

    def engine(self, memory: Rollout, stage: Stage) -> Engine:
        return NetworkEngine(self.stepper(memory, stage.rates), stage)

    def stepper(self, memory: Rollout, rates: Rates) -> NetworkStepper:
        return NetworkStepper(memory, self.fitter, self._chooser, rates)

    def values(self, observation: Any) -> np.ndarray:
        batch, is_batch = self.policy.inputs.read(observation)
        q = self.policy.q_values(batch)
        return q if is_batch else q[0]

    def act(self, observation: Any, deterministic: bool, masks: Any) -> np.ndarray:
        q = self.values(observation)
        chosen = self._chooser.predict(observation, np.atleast_2d(q), deterministic, masks)
        return chosen.reshape(q.shape[:-1])

    def is_finite(self) -> bool:
        return True  # a fit stops before it takes a step that is not

    def parameters(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.policy.state_dict().items()}

    def write_parameters(self, arrays: dict[str, Any]) -> None:
        tensors = {name: torch.tensor(np.asarray(array)) for name, array in arrays.items()}
        self.policy.load_state_dict(tensors, strict=False)
