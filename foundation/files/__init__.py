"""The data folder, stored files, and the decoders of text, images and zips."""
