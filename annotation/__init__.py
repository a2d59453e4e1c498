"""Coder tasks: schemes, slots, labels and consensus."""
