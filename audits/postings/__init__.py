"""Job postings against feminine and masculine vectors."""
