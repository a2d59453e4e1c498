"""Seeded draws. Each sorts by SHA-256, so that anyone can repeat it in any language."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import cycle


def sort_key(*parts: object) -> str:
    return hashlib.sha256(":".join(map(str, parts)).encode()).hexdigest()


def block_of(sequence: int, size: int) -> int:
    return (sequence - 1) // size + 1


def arm_from_blocks(seed: int, sequence: int, weights: Mapping[str, int], size: int) -> str:
    """Permuted blocks. `sequence` counts from 1."""
    return _block(seed, block_of(sequence, size), weights, size)[(sequence - 1) % size]


def _block(seed: int, block: int, weights: Mapping[str, int], size: int) -> list[str]:
    repeats = size // sum(weights.values())
    arms = [name for name, weight in weights.items() for _ in range(weight * repeats)]
    order = sorted(range(size), key=lambda position: sort_key(seed, "block", block, position + 1))
    return [arms[position] for position in order]


def draws_until(
    seed: int, drawn: int, weights: Mapping[str, int], size: int, arm: str, more: int
) -> int:
    """How many draws from blocks, after the first `drawn`, give this arm so many more people."""
    if not more:
        return 0
    blocks, into = divmod(drawn, size)
    had = _block(seed, blocks + 1, weights, size)[:into].count(arm)
    further, index = divmod(had + more - 1, size * weights[arm] // sum(weights.values()))
    last = _block(seed, blocks + further + 1, weights, size)
    positions = [position for position, name in enumerate(last, 1) if name == arm]
    return further * size + positions[index] - into


def arm_by_refilling(
    seed: int, sequence: int, weights: Mapping[str, int], counts: Mapping[str, int]
) -> str:
    """The arm furthest below its share of `counts`. The seed breaks a tie."""
    people, total_weight = sum(counts.values()), sum(weights.values())

    def excess(name: str) -> tuple[int, str]:
        # Scaled by the total weight, so that a tie is exact.
        over = counts[name] * total_weight - people * weights[name]
        return over, sort_key(seed, "refill", sequence, name)

    return min(weights, key=excess)


def draw_trials(
    seed: int, sequence: int, loads: Sequence[int], number: int, fillers: Sequence[str]
) -> list[tuple[int, str]]:
    """The indexes of the stimuli with the least load, shuffled, each with a filler."""
    by_need = sorted(
        range(len(loads)), key=lambda i: (loads[i], sort_key(seed, "pick", sequence, i))
    )
    stimuli = sorted(by_need[:number], key=lambda i: sort_key(seed, "order", sequence, i))
    shuffled = sorted(fillers or [""], key=lambda text: sort_key(seed, "filler", sequence, text))
    return list(zip(stimuli, cycle(shuffled)))
