"""Model weights, and the device that they run on."""
