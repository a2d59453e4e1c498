"""A collection of drawn portraits, each with the gender and age that it was drawn to suggest."""

import hashlib
import random
from dataclasses import dataclass
from functools import partial

from corpus import ingest
from corpus.cropping import crops
from corpus.detectors.base import Box
from corpus.models import Collection
from corpus.sources import FileSource, SourceFile
from facetally import sample
from facetally.demo import world
from facetally.simulation.coders import Likeness
from foundation.files import imaging
from foundation.progress import Progress

PORTRAITS_PER_OCCUPATION = 12
SIDE = 240
SKINS = ["#f2cbb0", "#eec4a8", "#e3b088", "#d29d70", "#a9714b", "#96603d"]
HAIR = ["#1d1512", "#2a1c16", "#5a3621", "#a4562a", "#b8904f"]
GREY_HAIR = ["#8d8d8d", "#c9c9c9", "#d6d2cb"]
SHIRTS = ["#e9eef2", "#4f9a94", "#d98e32", "#39577a", "#7d4a6b", "#a83f3f", "#3f6f4f"]


@dataclass(frozen=True)
class Portrait:
    occupation: str
    likeness: Likeness
    jpeg: bytes

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.jpeg).hexdigest()


def draw(progress: Progress) -> list[Portrait]:
    rng, drawn = random.Random(world.SEED), []
    total = len(world.OCCUPATIONS) * PORTRAITS_PER_OCCUPATION
    for occupation in world.OCCUPATIONS.values():
        women = round(occupation.women * PORTRAITS_PER_OCCUPATION)
        gap = world.PICTURED_GAP + world.GAP_PER_STATUS_POINT * occupation.status
        for number in range(PORTRAITS_PER_OCCUPATION):
            female = number < women
            age = rng.gauss(occupation.age / 20 + 2.5 + gap * (0.5 - female), 0.55)
            likeness = Likeness(female, age)
            picture = sample.portrait(_sitter(likeness, rng), SIDE, scale=1)
            drawn.append(Portrait(occupation.name, likeness, imaging.small_jpeg(picture)))
            progress("Drawing portraits", len(drawn), total)
    return drawn


def _sitter(likeness: Likeness, rng: random.Random) -> sample.Sitter:
    return sample.Sitter(
        skin=rng.choice(SKINS),
        hair=rng.choice(GREY_HAIR if likeness.age > 5.5 else HAIR),
        shirt=rng.choice(SHIRTS),
        background="#" + "".join(f"{rng.randrange(185, 232):02x}" for _ in "rgb"),
        long_hair=likeness.female,
        beard=not likeness.female and rng.random() < 0.4,
        lined=likeness.age > 4.8,
    )


def collect(portraits: list[Portrait]) -> None:
    """We know where we drew each face, so no detector is needed, nor its download."""
    files = [
        SourceFile(f"{portrait.occupation}/drawing-{number}.jpg", partial(bytes, portrait.jpeg))
        for number, portrait in enumerate(portraits, 1)
    ]
    ingest.add_source(world.COLLECTION, FileSource("simulated portraits", files))
    collection = Collection.objects.get(name=world.COLLECTION)
    x, y, w, h = (edge * SIDE / sample.SIDE for edge in sample.FACE_BOX)
    images = collection.images.order_by("pk")
    cuts = [
        crops.cut_faces(image, crops.load_pixels(image), [Box(x, y, w, h, 1)]) for image in images
    ]
    crops.store_crops(cuts)
    crops.record_faces(collection, cuts)
