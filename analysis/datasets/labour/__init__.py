"""The labour force: its tables, and how categories of images are matched to its occupations."""
