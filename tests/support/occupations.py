"""Simulated occupations with planted effects, and a way to analyse them."""

import re

import numpy as np
import pandas as pd

from analysis import figures, kinds, runner

WORKFORCE = """\
occupation,major_group,employed_k,percent_women,median_age
Nurses,Service,3000,88,43
Pilots,Production,200,8,45
Cooks,Service,2000,40,33
"""


def analyse(kind, source, **settings):
    """Every report that a test sees is also checked for NaN."""
    kind = kinds.get_kind(kind)
    inputs = source if isinstance(source, list) else [source]
    report = runner.analyze(kind, inputs, kind.options(**settings))
    assert not re.search(r"\b(nan|inf|None|NaN)\b|<NA>", report.to_text())
    return report


def drawn(report):
    """The names of the figures, each of which must draw, with its axes labelled."""
    for drawing in report.result.figures.values():
        figure = drawing.draw()
        assert figure.axes[0].get_xlabel() or figure.get_supxlabel()
    return set(report.result.figures)


def rendered(report, name):
    return figures.render(report.result.figures[name])


def save(folder, name, table):
    content = table if isinstance(table, str) else table.to_csv(index=False)
    (folder / name).write_text(content, encoding="utf-8")
    return folder / name


def simulated_occupations(count=200, slope=0.2, seed=1):
    """Each point of status widens the age gap by `slope` bins."""
    random = np.random.default_rng(seed)
    status = random.uniform(-1.2, 1.2, count)
    names = [f"job {number}" for number in range(count)]
    gap = 0.1 + slope * status + random.normal(0, 0.2, count)
    return pd.DataFrame({"category": names, "truth": status, "age_gap": gap})


def simulated_survey(occupations, raters=200, each=20, seed=1):
    """A row a rater and occupation. Raters differ in how generous they are."""
    random = np.random.default_rng(seed)
    picks = np.concatenate([random.choice(len(occupations), each, False) for _ in range(raters)])
    rater = np.repeat(np.arange(raters), each)
    felt = occupations["truth"].to_numpy()[picks] + random.normal(0, 0.2, raters)[rater]

    def rating(centre, scale, low, high):
        answers = centre + scale * (felt + random.normal(0, 0.4, len(felt)))
        return answers.round().clip(low, high).astype(int)

    return pd.DataFrame(
        {
            "participant": rater,
            "stimulus": occupations["category"].to_numpy()[picks],
            "social_status": rating(0, 1, -2, 2),
            "prestige": rating(0, 1, -2, 2),
            "ladder": rating(5.5, 2, 1, 10),
        }
    )


def simulated_faces(categories, gaps, each=20, seed=1):
    """A row a face: as many women as men, whose mean age bins differ by the category's gap."""
    random = np.random.default_rng(seed)
    male = np.tile([False, True], each * len(categories))
    ages = 4 + male * np.repeat(gaps, 2 * each) + random.normal(0, 0.5, len(male))
    return pd.DataFrame(
        {
            "category": np.repeat(list(categories), 2 * each),
            "gender": np.where(male, "male", "female"),
            "age_bin": ages.round().clip(1, 7).astype(int),
        }
    )
