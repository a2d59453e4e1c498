"""The shape of a table of labels: long, one column per coder, or one row per coder."""
