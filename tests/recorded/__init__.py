"""The result of every kind of analysis on the reference data and on what release 0.1.0 stored.

A change that is meant to move a number records them again: python -m tests.recorded record
"""
