"""A model as a coder: its labels, their calibration, and their review by people."""
