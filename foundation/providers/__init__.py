"""Models that answer calls: OpenAI-compatible servers, and local transformers models."""
