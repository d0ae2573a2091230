"""Finite tasks: the outcome table, its env, and the forms in which people write one."""
