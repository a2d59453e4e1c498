"""Find the faces in a collection's images, and crop them."""
