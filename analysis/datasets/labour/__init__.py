"""Labour force tables, and the matching of image categories to their occupations."""
