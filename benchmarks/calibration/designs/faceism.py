"""Search results whose images recur across regions, with a skewed face-ism index."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.calibration.simulation import Design, Draw, Random

ENGINES = ["Baidu", "Bing", "Google", "Yandex"]
REGIONS = 6


def search_results(
    rng: Random, engines: int, queries: int, images: int, max_faces: int
) -> pd.DataFrame:
    """One row per face. Images are numbered from 0, and so are `term` and the faces."""
    sizes = rng.integers(2 * images // 3, 4 * images // 3 + 1, engines * queries)
    search = np.repeat(np.arange(len(sizes)), sizes)
    image = np.repeat(np.arange(len(search)), rng.integers(1, max_faces + 1, len(search)))
    engine, term = np.divmod(search[image], queries)
    names = {"engine": np.take(ENGINES, engine), "query": np.char.add("job ", term.astype(str))}
    return pd.DataFrame({"image": image, "face": range(len(image)), "term": term, **names})


def genders(rng: Random, faces: pd.DataFrame, share: float | np.ndarray) -> np.ndarray:
    """Four faces in five follow their photograph, so that groups are often of one gender."""
    image, n = faces["image"].to_numpy(), len(faces)
    chance = np.where(rng.random(n) < 0.8, rng.random(n)[image], rng.random(n))
    return np.where(chance < share, "female", "male")


def with_repeats(rng: Random, faces: pd.DataFrame) -> pd.DataFrame:
    """Most images are found in one or two regions, and a few in all of them."""
    reach = rng.beta(0.6, 1.4, len(faces))
    is_found = rng.random((len(faces), REGIONS)) < reach[:, None]
    is_found[np.arange(len(faces)), rng.integers(REGIONS, size=len(faces))] = True
    row, region = np.nonzero(is_found[faces["image"]])
    return faces.drop(columns="term").iloc[row].assign(region=region)


def simulate(
    rng: Random,
    effect: float,
    *,
    engines: int,
    queries: int,
    women: float,
    max_faces: int = 1,
    gap_sd: float = 0.0,
) -> Draw:
    faces = search_results(rng, engines, queries, 30, max_faces)
    gender, term, n = genders(rng, faces, women), faces["term"].to_numpy(), len(faces)
    # Faces in one photograph are framed alike.
    index = 0.2 + 0.6 * rng.beta(2, 4, n)[faces["image"]] + rng.normal(0, 0.02, n)
    index += rng.uniform(0, 0.1, queries)[term]
    index += rng.normal(effect, gap_sd, queries)[term] * (gender == "female")
    rows = with_repeats(rng, faces.assign(gender=gender, faceism=index.clip(0.01, 1)))
    return Draw([rows], effect, {"one_face": max_faces == 1})


DESIGNS = [
    Design(
        "faceism",
        "8 searches of 30 images, 15% women, repeats",
        partial(simulate, engines=4, queries=2, women=0.15),
        -0.05,
        is_quick=True,
    ),
    Design(
        "faceism",
        "6 queries whose gaps differ, group photographs",
        partial(simulate, engines=1, queries=6, women=0.35, max_faces=4, gap_sd=0.04),
        -0.07,
    ),
]
