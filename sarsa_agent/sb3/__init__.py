"""All that touches Stable-Baselines3: the base algorithm, its callbacks and its envs."""
