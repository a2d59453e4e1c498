"""Assign faces to coders, and store their labels."""
