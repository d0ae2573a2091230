"""Odd finite tasks, and their answers by brute force in exact fractions."""

import itertools
from fractions import Fraction

import numpy as np
from helpers import make


class OddTask:
    """Few successors for each pair, so that closed classes, periods and unreachable states are common."""

    def __init__(self, seed, ends=True, sign=None):
        rng = np.random.default_rng(seed)
        self.n, self.n_actions = int(rng.integers(2, 7)), int(rng.integers(1, 3))
        scales = 10.0 ** rng.integers(-6, 13, rng.integers(1, 4))
        self.table = [
            [self._outcomes(rng, state, scales, ends, sign) for _ in range(self.n_actions)]
            for state in range(self.n)
        ]
        self.start = rng.multinomial(4, np.eye(self.n)[0] * 0.7 + 0.3 / self.n) / 4
        self.policy = rng.multinomial(2, np.full(self.n_actions, 1 / self.n_actions), self.n) / 2
        self.env = make("FiniteMDP", P=self.table, start=self.start)

    def _outcomes(self, rng, state, scales, ends, sign):
        chances = [[1.0], [0.5, 0.5], [0.25, 0.75], [0.125, 0.375, 0.5]][
            rng.choice(4, p=[0.4, 0.3, 0.2, 0.1])
        ]
        reward = float(rng.choice(scales) * rng.integers(0, 4) * (sign or rng.choice([-1, 1])))
        reached = rng.integers(max(state - 1, 0) * (rng.random() < 0.8), self.n, len(chances))
        return [
            (p, int(s), reward, bool(ends and rng.random() < 0.15))
            for p, s in zip(chances, reached, strict=True)
        ]

    def chain(self, policy):
        """The transitions, the rewards and the chances of ending."""
        steps, rewards, endings = exact(np.zeros((self.n, self.n))), *exact(np.zeros((2, self.n)))
        for state, action in np.ndindex(policy.shape):
            for p, reached, reward, ends in self.table[state][action]:
                chance = Fraction(policy[state, action]) * Fraction(p)
                rewards[state] += chance * Fraction(reward)
                endings[state] += chance * ends
                steps[state, reached] += chance * (not ends)
        return steps, rewards, endings

    def values(self, policy, gamma):
        steps, rewards, _ = self.chain(policy)
        return solved(exact(np.eye(self.n)) - Fraction(gamma) * steps, rewards)

    def best_values(self, gamma):
        policies = itertools.product(range(self.n_actions), repeat=self.n)
        return np.max([self.values(np.eye(self.n_actions)[list(each)], gamma) for each in policies], axis=0)

    def distribution(self, policy):
        """The discounted shares of visits tend to the long-run ones, whatever the periods and classes."""
        steps, _, endings = self.chain(policy)
        restarted = steps + np.outer(endings, exact(self.start))
        shares = solved((exact(np.eye(self.n)) - NEARLY_ONE * restarted).T, exact(self.start))
        return (shares * (1 - NEARLY_ONE)).astype(float).round(40)

    def fixed_point(self, policy, gamma, decay, phi):
        """A ridge too small to see picks the shortest solution."""
        steps, rewards, _ = self.chain(policy)
        steps, phi = Fraction(gamma) * steps, exact(phi)
        series, weighed = (
            exact(np.eye(self.n)) - Fraction(decay) * steps,
            phi.T * exact(self.distribution(policy)),
        )
        a = weighed @ np.column_stack([solved(series, column) for column in (phi - steps @ phi).T])
        ridge = exact(np.eye(len(a))) * (1 - NEARLY_ONE)
        return solved(a + ridge, weighed @ solved(series, rewards)).astype(float)

    def best_within(self, steps):
        chains = [self.chain(np.tile(action, (self.n, 1))) for action in np.eye(self.n_actions)]
        values = exact(np.zeros(self.n))
        for _ in range(steps):
            values = np.max([rewards + following @ values for following, rewards, _ in chains], axis=0)
        return float(exact(self.start) @ values)


NEARLY_ONE = 1 - Fraction(1, 10**80)


def exact(array):
    return np.vectorize(Fraction, [object])(array)


def solved(matrix, goal):
    """Gauss-Jordan elimination. The matrices here have a dominant diagonal."""
    rows = np.column_stack([matrix, goal])
    for k in range(len(rows)):
        pivot = rows[k] / rows[k, k]
        rows = rows - np.outer(rows[:, k], pivot)
        rows[k] = pivot
    return rows[:, -1]
