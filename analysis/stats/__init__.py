"""Numbers in, results out. Nothing here imports Django."""
