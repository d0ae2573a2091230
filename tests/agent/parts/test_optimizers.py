from typing import NamedTuple

import numpy as np
import pytest
import torch

from sarsa_agent import parts

PEERS = [
    (parts.SGD, torch.optim.SGD),
    (parts.Adagrad, torch.optim.Adagrad),
    (parts.RMSProp, torch.optim.RMSprop),
    (parts.Adam, torch.optim.Adam),
]


class Listed(NamedTuple):
    entries: list

    def size(self):
        return len(self.entries)

    def entry(self, k):
        return self.entries[k]


def with_state(kind, n_weights):
    return kind(
        **{name: np.zeros(n_weights) for name, hint in kind.__annotations__.items() if hint is np.ndarray}
    )


@pytest.mark.parametrize(("ours", "theirs"), PEERS)
def test_dense_steps_are_those_of_torch(ours, theirs):
    rng, w, parameter = np.random.default_rng(0), np.zeros(5), torch.zeros(5, dtype=torch.float64)
    optimizer, peer = with_state(ours, 5), theirs([parameter], lr=0.1)
    peer.param_groups[0]["eps"] = 1e-8
    for _ in range(200):
        delta, z = rng.normal(), rng.normal(size=5)
        optimizer.apply(None, w, Listed(list(enumerate(z))), None, delta, 0.1)
        parameter.grad = torch.tensor(-delta * z)
        peer.step()
    assert w == pytest.approx(parameter.numpy(), abs=1e-12)


@pytest.mark.parametrize("kind", [ours for ours, _ in PEERS])
def test_a_weight_knows_only_its_own_updates(kind):
    alone, among = np.zeros(2), np.zeros(2)
    first, second = with_state(kind, 2), with_state(kind, 2)
    for delta in (1.0, -3.0, 0.5):
        first.apply(None, alone, Listed([(0, 2.0)]), None, delta, 0.1)
        second.apply(None, among, Listed([(0, 2.0)]), None, delta, 0.1)
        second.apply(None, among, Listed([(0, 0.0), (1, 1.0)]), None, 7.0, 0.1)
    assert among[0] == alone[0] != 0
