"""Combine a face's counted labels."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

TIE = "tie"

T = TypeVar("T", bound=Hashable)


class Vote(NamedTuple, Generic[T]):
    leader: T
    """The commonest answer; in a tie, the one met first."""
    votes: int
    tied: bool


def vote(answers: Sequence[T]) -> Vote[T]:
    (leader, votes), *rest = Counter(answers).most_common()
    return Vote(leader, votes, tied=bool(rest) and rest[0][1] == votes)
