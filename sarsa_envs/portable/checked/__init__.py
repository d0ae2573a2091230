"""Users' code in compiled loops. It must mean what the same Python means, or not be compiled."""
