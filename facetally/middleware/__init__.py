"""Middleware that covers every console form."""
