"""The estimates that a result stands behind, and what their intervals speak for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from analysis.results import Result
from analysis.stats.comparisons import adjust
from analysis.stats.contrasts import ALPHA, MIN_SAMPLED
from foundation.wording import abridge

CODERS = "coders"
SINGULARS = {
    "categories": "category",
    "stimuli": "stimulus",
    "searches": "search",
    "people": "person",
}


@dataclass(frozen=True)
class Population:
    """What a design sampled, in plural nouns such as "stimuli"."""

    sampled: Sequence[str] = ()
    """The interval allows for having drawn others."""
    fixed: Mapping[str, int] = field(default_factory=dict)
    """With their number, which is too few to generalise from. The result is about these alone."""

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> "Population":
        enough = [noun for noun, n in counts.items() if n >= MIN_SAMPLED]
        return cls(enough, {noun: n for noun, n in counts.items() if noun not in enough})

    @property
    def qualifier(self) -> str:
        """For the summary: ', for these stimuli', ', by these coders', or nothing."""
        phrases = [
            f"{'by' if noun == CODERS else 'for'} {self._these(noun)}" for noun in self.fixed
        ]
        return f", {abridge(phrases)}" if phrases else ""

    def __str__(self) -> str:
        if not self.sampled:
            return f"{abridge(list(map(self._these, self.fixed)))} only"
        return f"{abridge(self.sampled)} like these{self.qualifier}{' only' if self.fixed else ''}"

    def _these(self, noun: str) -> str:
        if self.fixed[noun] > 1:
            return f"these {noun}"
        return f"this {SINGULARS.get(noun, noun.removesuffix('s'))}"


@dataclass(frozen=True)
class Finding:
    name: str
    """What was estimated, or the outcome, term or group that it is for."""
    estimate: float
    ci: tuple[float, float] | None
    p: float | None
    """None where nothing is tested, as for agreement."""
    method: str
    """A phrase that follows 'Method:'."""
    population: str
    """A phrase that follows 'It speaks for'."""
    p_holm: float | None = None
    """Corrected for the other findings."""

    @property
    def is_significant(self) -> bool:
        p = self.p if self.p_holm is None else self.p_holm
        return p is not None and p < ALPHA

    def as_headline(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("estimate", "ci", "p", "method", "population")}


def set_findings(result: Result, findings: Sequence[Finding], primary: str = "") -> None:
    """The headline is the one named `primary`, or the only one. The rest are corrected together."""
    only = primary or (findings[0].name if len(findings) == 1 else "")
    result.headline = next((one for one in findings if one.name == only), None)
    family = [one for one in findings if one is not result.headline]
    adjusted = adjust([one.p for one in family])
    result.findings = [replace(one, p_holm=p) for one, p in zip(family, adjusted, strict=True)]
