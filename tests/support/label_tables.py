"""Simulated tables of labels, and a short way to analyse them."""

import json
import re
from ast import literal_eval
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

from analysis import kinds, runner
from foundation.errors import UserError
from foundation.options.messages import END, START, for_command


def report(kind, *sources, columns=None, **options):
    kind = kinds.get_kind(kind)
    return runner.analyze(kind, sources, kind.options.parse(options), columns)


@contextmanager
def rejected(pattern):
    """Expect a UserError whose message, as the command line words it, matches the pattern."""
    with pytest.raises(UserError) as raised:
        yield
    assert re.search(pattern, for_command(str(raised.value)))


def numbers(kind, *sources, **options):
    """What `--json` prints, after a check that the text shows no bare NaN."""
    result = report(kind, *sources, **options)
    assert not re.search(r"\b(nan|inf)\b", result.to_text(), re.IGNORECASE)
    return result.to_dict()


def saved(folder, table, name="labels.csv"):
    path = folder / name
    path.write_text(table if isinstance(table, str) else table.to_csv(index=False))
    return path


def simulated_labels(faces=600, categories=30, coders=25, seed=0):
    """Three labels per face. Men look half a bin older in each category, and fill older ones."""
    random = np.random.default_rng(seed)
    seniority = random.normal(0, 0.6, categories)
    category = random.integers(0, categories, faces)
    male = random.random(faces) < 1 / (1 + np.exp(-2 * seniority[category]))
    age = 3.8 + seniority[category] + 0.5 * male + random.normal(0, 0.5, faces)
    face = np.repeat(np.arange(faces), 3)
    coder = random.random((faces, coders)).argsort(axis=1)[:, :3].ravel()
    seen = age[face] + random.normal(0, 0.3, coders)[coder] + random.normal(0, 0.5, len(face))
    return pd.DataFrame(
        {
            "face": face,
            "coder": [f"c{number}" for number in coder],
            "gender": np.where(male[face] ^ (random.random(len(face)) < 0.05), "male", "female"),
            "age_bin": seen.round().clip(1, 7).astype(int),
            "category": [f"job {number}" for number in category[face]],
            "source": np.array(["Google", "Wikipedia"])[face % 2],
            "face_size": random.integers(40, 300, faces)[face],
            "coder_gender": np.array(["Female", "Male", "Non-binary"])[coder % 3],
        }
    )


def offered(kind, *sources, **options):
    """The answers that a refusal offers: by their flags, each as keywords for `numbers`."""
    with pytest.raises(UserError) as raised:
        report(kind, *sources, **options)
    return answers_in(raised.value)


def answers_in(error):
    mentions = map(json.loads, re.findall(f"{START}(.*?){END}", str(error)))
    pairs = ((one["command"], *one["python"].strip("`").partition("=")[::2]) for one in mentions)
    return {flag: {name: literal_eval(value)} for flag, name, value in pairs if value}


def findings(result):
    """Without the account of where the data came from."""
    return {key: value for key, value in result.items() if key not in ("source", "read_as")}


def means_by_gender(result):
    """Of the age gap. Unlike its interval, they do not depend on the coders and the clusters."""
    keys = ("n_female", "n_male", "mean_female", "mean_male", "gap")
    return {key: result["recommended"][key] for key in keys}


def counts(result):
    return tuple(result["read_as"][name] for name in ("faces", "coders", "labels"))
