"""Reports, takedowns, erasure and bad crops: what hides or removes an image."""
