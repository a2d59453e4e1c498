"""Django's PostgreSQL backend, made to store and sort what SQLite does."""
