"""An audit of simulated word vectors, whose first two dimensions are gender and age."""

import io

import numpy as np
from django.core.files.base import ContentFile

from audits import drafts, kinds, runner
from audits.files import Origin
from audits.models import Audit
from facetally.demo import world
from foundation import word_lists
from foundation.progress import no_progress

DIMENSIONS = 50
POLES = {
    "female": ["woman", "she"],
    "male": ["man", "he"],
    "young": ["child", "teenager"],
    "old": ["senior", "elder"],
}


def audit() -> Audit:
    files = {
        "occupations.txt": "\n".join(world.OCCUPATIONS),
        "simulated.txt": _as_glove(_word_positions()),
    }
    document = {
        "seed": world.SEED,
        "simulated": True,
        "categories": "occupations.txt",
        "models": [{"name": "simulated vectors", "vectors": "simulated.txt"}],
        "poles": POLES,
    }
    origin = Origin(uploads={name: ContentFile(text.encode()) for name, text in files.items()})
    draft = drafts.create(kinds.get_kind("embeddings"), world.AUDIT, document, origin=origin)
    runner.run_in_foreground(draft, no_progress, device="cpu")
    return draft


def _word_positions() -> dict[str, np.ndarray]:
    """How male and how old each word is."""
    rng = np.random.default_rng(world.SEED)
    maleness = np.array([-occupation.women for occupation in world.OCCUPATIONS.values()])
    maleness = (maleness - maleness.mean()) / maleness.std()
    r = world.AXES_CORRELATION
    ages = r * maleness + np.sqrt(1 - r**2) * rng.normal(size=len(maleness))
    positions = dict(zip(world.OCCUPATIONS, np.column_stack([maleness, ages]), strict=True))
    axes = [word_lists.WOMAN_MAN + word_lists.OTHER_GENDER, word_lists.AGE]
    for axis, matched in enumerate(axes):
        for pair in matched:
            for phrase, side in zip(pair, (-1.5, 1.5), strict=True):
                positions.setdefault(phrase.split()[0], np.zeros(2))[axis] = side
    ends = {"female": (-3, 0), "male": (3, 0), "young": (0, -3), "old": (0, 3)}
    return positions | {word: np.array(ends[pole]) for pole in POLES for word in POLES[pole]}


def _as_glove(positions: dict[str, np.ndarray]) -> str:
    rng, lines = np.random.default_rng(world.SEED), io.StringIO()
    for word, position in positions.items():
        rest = rng.normal(1, 0.1, DIMENSIONS - len(position))
        print(word, *(f"{number:.4f}" for number in [*position, *rest]), file=lines)
    return lines.getvalue()
