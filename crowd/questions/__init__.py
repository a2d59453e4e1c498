"""The questions that every design asks: demographics and attention checks."""
