"""One module for each kind, with its `DESIGNS`."""
