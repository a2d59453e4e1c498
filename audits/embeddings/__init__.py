"""Age and gender in embeddings: categories placed on two axes of a model's space."""
