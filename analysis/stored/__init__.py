"""Load a stored study, audit or collection as a dataset."""
