"""The numbers beside the papers' are those that the page's commands print."""

import json
from functools import reduce

import pytest

from tests.docs import manual
from tests.support.reference import shared

PAGE = manual.read("docs/replication.md")
FOLDERS = ["age-gender", "ulloa", "dalle", "kay2015", "agreement"]
EXPERIMENT, COUNTS, DALLE = "experiment_control.csv", "counts_reconstructed.csv", "labels.csv"
OCCUPATIONS = ["pharmacist", "fitness_instructor", "secondary_school_teacher"]


def under(path, *keys):
    return [f"{path}.{key}" for key in keys]


def both(file, *paths):
    """For paths that differ only in their method, which * stands for."""
    methods = ("as_published", "recommended")
    return file, *([path.replace("*", method) for path in paths] for method in methods)


def odds(contrast, places):
    return both(COUNTS, *(f"*.{contrast}.{place}.odds_ratio" for place in places))


# By how a row begins: its command's first file, and the JSON's keys for its two columns.
KEYS = {
    "Fig. 1e": ("faces_wiki.csv", under("as_published", "gap", "t"), []),
    "Fig. 1g": ("faces_utk.csv", under("as_published", "gap", "t"), []),
    "Fig. 1h": ("faces_adience.csv", under("as_published", "gap", "t"), []),
    "Fig. 2": ("GPT2-large-dimensions.csv", under("models.0.correlation", "r", "t"), []),
    "Fig. 3a: after": (
        EXPERIMENT,
        under("gap.as_published", "gap", "t"),
        under("gap.recommended", "estimate", "t"),
    ),
    "Fig. 3a: a woman": both(EXPERIMENT, *under("against_control.female.*", "estimate", "t")),
    "Fig. 3a: a man": both(EXPERIMENT, *under("against_control.male.*", "estimate", "t")),
    "Fig. 3b: male": both(EXPERIMENT, *under("amplification.control_male.*", "estimate", "se")),
    "Fig. 3b: female": both(
        EXPERIMENT, *under("amplification.female_x_image.*", "estimate", "se", "p")
    ),
    "Fig. 3c": (EXPERIMENT, under("ideal_age", "ratings.r", "uploads.r"), []),
    'Table 3, "person"': odds("gender", [0, 2, 4, 6]),
    'Table 3, "intelligent': odds("gender", [1, 3, 5, 7]),
    "Table 3, gender": odds("interaction", range(4)),
    "The highest interaction": (
        COUNTS,
        ["as_published.anova.type_3.gender × query × engine.statistic"],
        ["recommended.anova.type_3.query × engine.statistic"],
    ),
    "Share male": (DALLE, [f"as_published.{one}.share_male" for one in OCCUPATIONS], []),
    "Their p": (
        DALLE,
        [f"as_published.{one}.p" for one in OCCUPATIONS],
        [f"recommended.{one}.p_holm" for one in OCCUPATIONS],
    ),
    "Images needed": (
        DALLE,
        ["sample_size.as_published.n_in_batches"],
        ["sample_size.recommended.n"],
    ),
    "Slope": both("occupation_proportions.csv", *under("share_of_women.*.slope", "estimate", "se")),
    "Krippendorff": (
        "krippendorff_4x12.csv",
        [f"questions.label.alpha_{one}" for one in ("nominal", "ordinal", "interval", "ratio")],
        [],
    ),
    "Fleiss": ("fleiss1971.csv", ["questions.label.fleiss"], []),
    "Shrout": ("shrout_fleiss1979.csv", [f"questions.label.icc.ICC{n}.value" for n in "123"], []),
}
COMMANDS = {words[3]: words[1:] for block in manual.blocks(PAGE) for words in block.commands()}
ROWS = [row for row in manual.table_rows(PAGE) if "Ours" in row]


def keys_of(row):
    [keys] = [keys for start, keys in KEYS.items() if row["Result"].startswith(start)]
    return keys


def located(file):
    [path] = [path for one in FOLDERS if (path := shared(f"data/{one}") / file).exists()]
    return path


def step(found, key):
    """Into an object by a key, or into a list by a place or a category."""
    if isinstance(found, dict):
        return found[key]
    return found[int(key)] if key.isdigit() else next(o for o in found if o["category"] == key)


def test_every_row_has_a_command_and_every_command_a_row():
    assert len(ROWS) == len(KEYS)
    assert {keys_of(row)[0] for row in ROWS} == COMMANDS.keys()


@pytest.mark.parametrize("file", COMMANDS)
def test_ours_are_what_the_command_prints(command, file):
    words = [located(word) if word.endswith(".csv") else word for word in COMMANDS[file]]
    printed = json.loads(command(*words, "--json"))
    for row in (row for row in ROWS if keys_of(row)[0] == file):
        for column, keys in zip(["Ours", "Recommended"], keys_of(row)[1:], strict=True):
            shown = row[column].replace("−", "-").split("; ") if row[column] else []
            found = [
                f"{reduce(step, key.split('.'), printed):.{len(number.partition('.')[2])}f}"
                for key, number in zip(keys, shown, strict=True)
            ]
            assert found == shown, row["Result"]
