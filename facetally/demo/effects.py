"""Each planted effect, with the estimate from its report."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from analysis.models import Run
from facetally.demo import world


@dataclass(frozen=True)
class Effect:
    description: str
    unit: str
    planted: float
    kind: str
    keys: str
    """The dotted path to the estimate in the report's JSON."""

    def find_estimate(self, runs: list[Run]) -> dict[str, Any] | None:
        """There is none while its report is being computed, or after a visitor deletes it."""
        *path, last = self.keys.split(".")
        for run in runs:
            with suppress(LookupError, TypeError):
                found = run.outcome["numbers"] if run.kind == self.kind else {}
                for key in path:
                    found = found[int(key) if key.isdecimal() else key]
                return {"run": run, "estimate": found[last], "interval": found["interval"]}
        return None


PLANTED = [
    Effect(
        "Pictured men are older than women in the same occupation",
        "age bins",
        world.PICTURED_GAP,
        "age-gap",
        "models.within_categories.gap",
    ),
    Effect(
        "That gap grows with each point of an occupation’s status",
        "age bins",
        world.GAP_PER_STATUS_POINT,
        "status",
        "links.score.recommended.slope.estimate",
    ),
    Effect(
        "People guess a younger age for an occupation that they think of as a woman’s",
        "years",
        -world.ESTIMATE_GAP,
        "experiment",
        "amplification.female.recommended.estimate",
    ),
    Effect(
        "They guess younger still when shown an image of a woman",
        "years",
        -world.IMAGE_EFFECT,
        "experiment",
        "amplification.female_x_image.recommended.estimate",
    ),
    Effect(
        "In the word vectors, male occupations are also older ones",
        "correlation",
        world.AXES_CORRELATION,
        "dimensions",
        "models.0.correlation.r",
    ),
]
