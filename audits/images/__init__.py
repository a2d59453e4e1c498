"""Generated images of occupations, labelled by people and tested for parity."""
