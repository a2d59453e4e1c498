"""The control arm's estimates against the ages in the census (Tables S21 and S22)."""

from functools import partial

import pandas as pd

from analysis import estimates
from analysis.datasets.dataset import Data
from analysis.datasets.labour import inputs
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import matched, titles_of
from analysis.datasets.labour.review import Matches
from analysis.kinds.experiment import ExperimentSettings, search_plots
from analysis.kinds.experiment.search_trials import spelt_out
from analysis.results import DisplayTable, FigureSpec, Result, decimal
from analysis.stats import image_search
from foundation.errors import UserError
from foundation.wording import count

YEARS = 4
ANSWERS = {"age": "Estimated age", "ideal_age": "Ideal age"}
DIFFERENCE = (
    "The published model has a row for each answer and year, though an occupation has one census "
    "age a year, so its errors are far too small. The recommended one counts each occupation once."
)


def add_to(result: Result, data: Data, trials: pd.DataFrame, settings: ExperimentSettings) -> None:
    if not settings.bls:
        result.notes.append("To set the estimates against census ages, give table 11b with --bls.")
        return
    references = inputs.references_named(data, settings.bls, settings.matches)
    ages = _in_years(references.having("median_age"), settings.years)
    occupations = sorted(trials["occupation"].unique())
    names = spelt_out([*occupations, *(one.category for one in references.decisions)])
    decisions = [one._replace(category=names[one.category]) for one in references.decisions]
    matches = Matches(occupations, {LABOUR_FORCE: titles_of(ages)}, decisions)
    census = matched(matches[LABOUR_FORCE], ages, ["median_age"])
    census = census[["category", "year", "median_age"]].rename(columns={"category": "occupation"})
    found = {answer: image_search.against_census(trials, census, answer) for answer in ANSWERS}
    result.numbers["census"] = {"years": sorted(set(ages["year"]) - {0}), **found}

    rows = [
        [ANSWERS[answer], method, count(n, noun), *estimates.cells(slope, 3)]
        for answer, one in found.items()
        for method, slope, n, noun in (
            ("as published", one["as_published"], one["rows"], "row"),
            ("recommended", one["recommended"], one["occupations"], "occupation"),
        )
        if slope
    ]
    if test := found["age"]["correlation"]:
        error = estimates.with_interval(found["age"]["mean_error"])
        note = (
            f"{DIFFERENCE} Across occupations r is {decimal(test.r, 2)}, and the estimate minus "
            f"the census age is {error} years."
        )
        title = "Years of census median age for each year of the control arm's answer"
        result.shown.append(
            DisplayTable(["Answer", "Method", "Of", *estimates.HEADINGS], rows, title, note)
        )
        table = image_search.by_occupation(trials)[["control_age", "ideal_age"]]
        table = table.join(census.groupby("occupation")["median_age"].mean(), how="inner")
        result.tables["census"] = table.rename_axis("occupation").reset_index()
        result.figures["census"] = FigureSpec(
            "Each occupation's median age in the census against the control arm's mean estimate, "
            "with a fitted line, its 95% band, and the line on which they would be equal.",
            partial(search_plots.census, table, test),
        )
    else:
        result.notes.append(
            "A comparison with the census needs four occupations that have a median age there and "
            f"an estimate in the control arm, and has {found['age']['occupations']}. Confirm more "
            "matches; BLS gives no age for small occupations."
        )
    matches.add_to(result)


def _in_years(ages: pd.DataFrame, years: tuple[int, int] | None) -> pd.DataFrame:
    if ages.empty:
        raise UserError("--bls: no table gives median ages by occupation, as BLS table 11b does.")
    known = sorted(ages["year"].unique())
    first, last = sorted(years) if years else (known[-YEARS:][0], known[-1])
    if (kept := ages[ages["year"].between(first, last)]).empty:
        raise UserError(f"--years: the tables have only {', '.join(map(str, known))}.")
    return kept
