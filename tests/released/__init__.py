"""Data folders as releases made them, which every later release must open whole.

At a release, run `python -m tests.released make` and commit the folder that it writes here.
Never change one that is committed.
"""
