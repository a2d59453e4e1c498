def count(number: int, singular: str, plural: str = "") -> str:
    """'1 face', '1,200 faces'."""
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
