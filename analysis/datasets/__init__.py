"""Files and data frames as the typed datasets that analyses read."""
