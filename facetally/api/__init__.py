"""What the whole REST API shares. Each app keeps its own views."""
