"""Simulated people, who use a study over HTTP as real ones do."""
