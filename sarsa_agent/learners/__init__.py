"""The public classes. Each is its settings and one composition of parts."""
