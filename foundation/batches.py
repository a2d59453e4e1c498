from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(things: Iterable[T], size: int) -> Iterator[list[T]]:
    """The last may be shorter. Python's own comes with 3.12."""
    stream = iter(things)
    while batch := list(islice(stream, size)):
        yield batch
