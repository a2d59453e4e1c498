"""The resume audit: a model writes resumes, and then scores them."""
