"""The structure of a JPEG file (ITU-T T.81, annex B), to tell whether more than its end is lost."""

import re
from collections.abc import Iterator
from hashlib import shake_128
from itertools import islice, product

START, END = b"\xff\xd8", b"\xff\xd9"
START_OF_SCAN = 0xDA
HUFFMAN_FRAMES = (0xC0, 0xC1, 0xC2)
"""Baseline, extended and progressive. An arithmetic coder may leave off its last bytes."""
PROGRESSIVE_FRAME = 0xC2
SEGMENT = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
"""Any marker but those that a scan's data may hold."""
FIRST_RESTART, RESTARTS = 0xD0, 8
MAX_SEGMENTS = 10_000
FILLERS = (b"\x00" * 256, b"\xfe" * 256, shake_128(b"a").digest(256), shake_128(b"b").digest(256))
"""Bits that differ from the first on, so that a decoder that reads them draws something else."""


def has_every_scan(content: bytes) -> bool:
    """Whether it is a JPEG with no end marker whose scans, if whole, hold all of the picture.

    A progressive file that was cut between two scans decodes without complaint, but blurred.
    """
    if not content.startswith(START):
        return False
    frame, missing = 0, set[tuple[int, int]]()
    for marker, body in islice(_segments(content), MAX_SEGMENTS):
        if marker == END[1]:
            return False
        if marker in HUFFMAN_FRAMES:
            frame, missing = marker, set(product(body[6::3], range(64)))
        elif marker == START_OF_SCAN and len(body) > 3 and len(body) == 4 + 2 * body[0]:
            first, last, low_bit = body[-3], body[-2], body[-1] & 0x0F
            if frame != PROGRESSIVE_FRAME:
                first, last, low_bit = 0, 63, 0
            if low_bit == 0:
                missing.difference_update(product(body[1:-3:2], range(first, last + 1)))
    return bool(frame) and not missing


def with_fillers(content: bytes) -> Iterator[bytes]:
    """The file several times, with other bits after its last scan's, and then the end marker."""
    content = content.removesuffix(END[:1])
    scan = content.rfind(bytes([0xFF, START_OF_SCAN]))
    restarts = sum(content.count(bytes([0xFF, FIRST_RESTART + n]), scan) for n in range(RESTARTS))
    # After a restart interval, the decoder skips all that precedes the next restart marker.
    markers = [bytes([0xFF, FIRST_RESTART + (restarts + n) % RESTARTS]) for n in range(64)]
    for filler in FILLERS:
        intervals = (_escaped(filler[n:]) + marker for n, marker in enumerate(markers))
        yield b"".join([content, *intervals, END])


def _escaped(bits: bytes) -> bytes:
    return bits.replace(b"\xff", b"\xff\x00")


def _segments(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Each marker and its parameters, which may hold a whole thumbnail."""
    at = len(START)
    while found := SEGMENT.search(content, at):
        start = found.end()
        at = start + max(2, int.from_bytes(content[start : start + 2]))
        yield found[0][1], content[start + 2 : at]
