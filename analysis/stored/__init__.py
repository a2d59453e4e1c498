"""The loaders that turn a stored study, audit or collection into a dataset."""
