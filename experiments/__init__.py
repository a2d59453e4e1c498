"""Randomised experiments and surveys: arms, trials, questions and uploads."""
