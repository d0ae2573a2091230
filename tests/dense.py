"""Each rule again, as plain dense NumPy that follows the book's pseudocode, and a way to replay a run."""

import copy
import itertools
from typing import NamedTuple

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback


class Step(NamedTuple):
    x: np.ndarray
    reward: float
    next_x: np.ndarray  # of the next state or pair; zeros after termination
    next_rows: np.ndarray  # of every pair of the next state
    ratio: float
    ends: bool


class Dense:
    """One-step TD or SARSA. Subclasses keep what belongs to an episode in `memory`, a dict for each env."""

    def __init__(self, w, alpha, gamma, **settings):
        self.w, self.alpha, self.gamma = np.array(w, float), alpha, gamma
        vars(self).update(settings)

    def next_value(self, t):
        return self.w @ t.next_x

    def delta(self, t):
        return t.reward + self.gamma * self.next_value(t) - self.w @ t.x

    def update(self, t, memory):
        self.w = self.w + self.alpha * t.ratio * self.delta(t) * t.x


class Traces(Dense):
    replaces = False

    def update(self, t, memory):
        z = self.gamma * self.lam * memory.get("z", 0)
        z = t.ratio * (np.where(t.x != 0, t.x, z) if self.replaces else z + t.x)
        memory["z"] = z * self.keeps_trace(t)
        self.w = self.w + self.alpha * self.delta(t) * z

    def keeps_trace(self, t):
        return True


class Expected(Traces):
    def next_value(self, t):
        q = t.next_rows @ self.w
        return (1 - self.epsilon) * q.max() + self.epsilon * q.mean()


class ExpectedSoftmax(Dense):
    def next_value(self, t):
        q = t.next_rows @ self.w
        return np.average(q, weights=np.exp(q / self.temperature))


class Watkins(Traces):
    def next_value(self, t):
        return (t.next_rows @ self.w).max()

    def keeps_trace(self, t):
        return np.isclose(self.w @ t.next_x, self.next_value(t), 1e-12, 1e-12)


class TrueOnline(Dense):
    def update(self, t, memory):
        q, next_q, z = self.w @ t.x, self.w @ t.next_x, memory.get("z", 0 * t.x)
        old_q, decay, delta = memory.get("q", q), self.gamma * self.lam, self.delta(t)
        z = decay * z + (1 - self.alpha * decay * z @ t.x) * t.x
        self.w = self.w + self.alpha * (delta + q - old_q) * z - self.alpha * (q - old_q) * t.x
        memory.update(z=z, q=next_q)


class NStep(Dense):
    def update(self, t, memory):
        waiting, tail = memory.setdefault("waiting", []), self.next_value(t)
        waiting.append(t)
        while len(waiting) == self.n or (t.ends and waiting):
            target = (
                sum(self.gamma**k * s.reward for k, s in enumerate(waiting))
                + self.gamma ** len(waiting) * tail
            )
            ratio, x = np.prod([s.ratio for s in waiting]), waiting.pop(0).x
            self.w = self.w + self.alpha * ratio * (target - self.w @ x) * x


class Differential(Dense):
    average = 0.0

    n = 1

    def update(self, t, memory):
        waiting, tail, errors = memory.setdefault("waiting", []), self.next_value(t), 0.0
        waiting.append(t)
        while len(waiting) == self.n or (t.ends and waiting):
            target, x = sum(s.reward - self.average for s in waiting) + tail, waiting.pop(0).x
            errors += (delta := target - self.w @ x)
            self.w = self.w + self.alpha * delta * x
        self.average += self.beta * errors


class Gradient(Dense):
    is_gtd2, shrink, is_weighted = False, 0.0, False

    def update(self, t, memory):
        h = getattr(self, "h", 0 * self.w)
        delta, estimate = self.delta(t), h @ t.x
        first = estimate if self.is_gtd2 else t.ratio * delta
        self.w = self.w + self.alpha * (first * t.x - t.ratio * self.gamma * estimate * t.next_x)
        error = t.ratio * (delta - estimate) if self.is_weighted else t.ratio * delta - estimate
        self.h = h + self.beta * (error * t.x - self.shrink * h)


class Emphatic(Dense):
    def update(self, t, memory):
        followon = 1 + self.gamma * memory.get("carried", 0)
        z = t.ratio * (
            self.gamma * self.lam * memory.get("z", 0) + (self.lam + (1 - self.lam) * followon) * t.x
        )
        memory.update(z=z, carried=t.ratio * followon)
        self.w = self.w + self.alpha * self.delta(t) * z


class LeastSquares(Dense):
    a = b = 0

    def update(self, t, memory):
        z = memory["z"] = t.ratio * (self.gamma * self.lam * memory.get("z", 0) + t.x)
        self.a, self.b = self.a + np.outer(z, t.x - self.gamma * t.next_x), self.b + t.reward * z
        self.w = np.linalg.solve(self.a + self.ridge * np.eye(len(z)), self.b)


class Composed(Dense):
    """Any target, trace or n-step return, and optimizer, with or without an average reward.

    `target` is a name, or a function that gives the target's probabilities from the values.
    """

    trace, n, optimizer, beta, average = "none", None, "sgd", 0.0, 0.0
    m = v = count = 0.0

    def next_value(self, t):
        q = t.next_rows @ self.w
        if callable(self.target):
            return self.target(q) @ q
        return q.max() if self.target == "greedy" else self.w @ t.next_x

    def update(self, t, memory):
        error = self.by_trace(t, memory) if self.n is None else self.by_returns(t, memory)
        self.average += self.beta * error

    def by_trace(self, t, memory):
        delta, followon = self.delta(t) - self.average, 1 + self.gamma * memory.get("carried", 0)
        z = self.gamma * self.lam * memory.get("z", 0)
        z = {
            "none": t.x,
            "accumulating": z + t.x,
            "replacing": np.where(t.x != 0, t.x, z),
            "emphatic": z + (self.lam + (1 - self.lam) * followon) * t.x,
        }[self.trace] * t.ratio
        is_cut = self.target == "greedy" and not Watkins.keeps_trace(self, t)
        memory.update(z=z * (not is_cut), carried=t.ratio * followon)
        self.step(delta, z)
        return delta

    def by_returns(self, t, memory):
        waiting, tail, errors = memory.setdefault("waiting", []), self.next_value(t), 0.0
        waiting.append(t)
        while len(waiting) == self.n or (t.ends and waiting):
            target = sum(self.gamma**k * (s.reward - self.average) for k, s in enumerate(waiting))
            target += self.gamma ** len(waiting) * tail
            ratio, x = np.prod([s.ratio for s in waiting]), waiting.pop(0).x
            errors += (delta := target - self.w @ x)
            self.step(delta, ratio * x)
        return errors

    def step(self, delta, z):
        g, live = delta * z, z != 0
        if self.optimizer == "adagrad":
            self.v = self.v + g**2
            g = g / (np.sqrt(self.v) + 1e-8)
        elif self.optimizer == "rmsprop":
            self.v = np.where(live, 0.99 * self.v + 0.01 * g**2, self.v)
            g = g / (np.sqrt(self.v) + 1e-8)
        elif self.optimizer == "adam":
            self.count = self.count + live
            self.m = np.where(live, 0.9 * self.m + 0.1 * g, self.m)
            self.v = np.where(live, 0.999 * self.v + 0.001 * g**2, self.v)
            t = np.maximum(self.count, 1)
            g = live * self.m / (1 - 0.9**t) / (np.sqrt(self.v / (1 - 0.999**t)) + 1e-8)
        self.w = self.w + self.alpha * g


class Recorder(BaseCallback):
    """Keeps what each step of the VecEnv showed, and the weights after it."""

    def _on_training_start(self):
        self.seen, self.steps = self.model._last_obs.copy(), []

    def _on_step(self):
        now = {
            name: copy.deepcopy(self.locals[name])
            for name in ("actions", "rewards", "dones", "infos", "new_obs")
        }
        self.steps.append(now | {"obs": self.seen, "weights": self.model.weights.copy()})
        self.seen = now["new_obs"]
        return True


def replay(rule, steps, rows_of, ratios=None):
    """Assert that `rule` gives the recorded weights after each step. `rows_of(s)[a]` is a feature vector.

    A cut-off episode's A′ is drawn and never taken, so no env sees it: there, any one action may fit.
    """
    n_actions = len(rows_of(steps[0]["obs"][0]))
    state = rule, [{} for _ in steps[0]["actions"]]
    for step, following in itertools.pairwise(steps):
        cut = [info["TimeLimit.truncated"] for info in step["infos"]]
        choices = [
            range(n_actions) if is_cut else [a] for is_cut, a in zip(cut, following["actions"], strict=True)
        ]
        tried = [_updated(state, step, chosen, rows_of, ratios) for chosen in itertools.product(*choices)]
        state = min(tried, key=lambda each: abs(each[0].w - step["weights"]).max())
        np.testing.assert_allclose(step["weights"], state[0].w, rtol=1e-8, atol=1e-8)


def _updated(state, step, next_actions, rows_of, ratios):
    rule, memories = copy.deepcopy(state)
    for i, (info, action) in enumerate(zip(step["infos"], step["actions"], strict=True)):
        is_terminal = step["dones"][i] and not info["TimeLimit.truncated"]
        rows = rows_of(info.get("terminal_observation", step["new_obs"][i])) * (not is_terminal)
        x, ratio = rows_of(step["obs"][i])[action], 1.0 if ratios is None else ratios[action]
        rule.update(
            Step(x, float(step["rewards"][i]), rows[next_actions[i]], rows, ratio, step["dones"][i]),
            memories[i],
        )
        if step["dones"][i]:
            memories[i].clear()
    return rule, memories
