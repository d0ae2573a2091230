"""Maps drawn as text, for the discrete and the continuous grids and for games."""
