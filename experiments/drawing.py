"""Seeded draws. Each sorts by SHA-256, so that anyone can repeat it in any language."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Draw(NamedTuple):
    stimuli: list[int]
    """Indexes into the list of stimuli, in the order shown."""
    fillers: list[str]


def lot(*parts: object) -> str:
    return hashlib.sha256(":".join(map(str, parts)).encode()).hexdigest()


def block_of(sequence: int, size: int) -> int:
    return (sequence - 1) // size + 1


def arm_from_blocks(seed: int, sequence: int, weights: Mapping[str, int], size: int) -> str:
    """Permuted blocks. `sequence` counts from 1."""
    repeats = size // sum(weights.values())
    places = [name for name, weight in weights.items() for _ in range(weight * repeats)]
    block = block_of(sequence, size)
    order = sorted(range(size), key=lambda place: lot(seed, "block", block, place + 1))
    return places[order[(sequence - 1) % size]]


def arm_by_refilling(
    seed: int, sequence: int, weights: Mapping[str, int], counts: Mapping[str, int]
) -> str:
    """The arm furthest below its share of `counts`. The seed breaks a tie."""
    people, total_weight = sum(counts.values()), sum(weights.values())

    def excess(name: str) -> tuple[int, str]:
        # Scaled by the total weight, so that a tie is exact.
        over = counts[name] * total_weight - people * weights[name]
        return over, lot(seed, "refill", sequence, name)

    return min(weights, key=excess)


def draw_trials(
    seed: int, sequence: int, loads: Sequence[int], number: int, fillers: Sequence[str]
) -> Draw:
    """The stimuli with the least load, shuffled, each with a filler."""
    by_need = sorted(range(len(loads)), key=lambda i: (loads[i], lot(seed, "pick", sequence, i)))
    stimuli = sorted(by_need[:number], key=lambda i: lot(seed, "order", sequence, i))
    shuffled = sorted(fillers, key=lambda filler: lot(seed, "filler", sequence, filler)) or [""]
    return Draw(stimuli, [shuffled[trial % len(shuffled)] for trial in range(number)])
