"""Models as subjects: embeddings, job postings, resumes and generated images."""
