from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Lists of `size` items. The last may be shorter. `itertools.batched` needs Python 3.12."""
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch
