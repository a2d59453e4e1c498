"""A study: its document, its design and its life cycle."""
