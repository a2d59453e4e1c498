"""Researchers, their projects, their permissions and the audit log."""
