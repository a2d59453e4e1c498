"""Statistics, figures and reports, from a stored study or from files."""
