"""Backups: one file with the database and the stored files, for either kind of database."""
