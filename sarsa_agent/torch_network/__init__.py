"""SARSA with a torch network, fitted to short rollouts."""
