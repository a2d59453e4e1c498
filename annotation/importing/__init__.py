"""Bring labels that were collected elsewhere into a study."""
