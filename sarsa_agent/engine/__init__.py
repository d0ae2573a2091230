"""A batch of streams, and the loops that step it. Nothing here knows SB3."""
