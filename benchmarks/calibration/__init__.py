"""Simulated studies with a known truth, analysed as a user would analyse them."""
