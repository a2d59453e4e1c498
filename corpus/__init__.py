"""Images: collections, sources, face detection and cropping."""
