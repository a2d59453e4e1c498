"""How well coders work: practice, known-answer faces, and each coder's record."""
