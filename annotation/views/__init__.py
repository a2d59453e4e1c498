"""The coder's page, its preview, and the review of reported images."""
