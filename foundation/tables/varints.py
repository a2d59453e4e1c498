"""Integers of seven bits to a byte, lowest first, as in Parquet's and xlsb's headers."""


def read(content: bytes, at: int) -> tuple[int, int]:
    """The number, and the position after it."""
    number = 0
    for count, byte in enumerate(content[at : at + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, at + count + 1
    raise ValueError("a number is cut short")
