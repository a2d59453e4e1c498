"""From a list of words, or of addresses, to stored images."""
