"""Search results whose images recur across regions, some of them group photographs."""

from benchmarks.calibration.designs.faceism import genders, search_results, with_repeats
from benchmarks.calibration.simulation import Design, Draw, Random

QUERIES = 6
SPREAD = 0.2
"""Each query's share of women lies within this of the share for queries in general."""


def simulate(rng: Random, effect: float) -> Draw:
    faces, share = search_results(rng, 1, QUERIES, images=30, max_faces=4), 0.5 + effect
    shares = rng.uniform(share - SPREAD, share + SPREAD, QUERIES)[faces["term"]]
    rows = with_repeats(rng, faces.assign(gender=genders(rng, faces, shares)))
    return Draw([rows], share, {"one_face": False})


DESIGNS = [
    Design(
        "representation",
        "6 queries whose shares differ, group photographs, repeats",
        simulate,
        -0.22,
    ),
]
