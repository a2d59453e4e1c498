"""An audit's calls to a model: sending them, storing the replies, and counting their cost."""
