"""The stock rules, one to a file."""
