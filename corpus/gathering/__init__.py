"""Search for images or download them from a list, and store them."""
