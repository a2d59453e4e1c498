"""Compare the control arm's estimates with census ages (Tables S21 and S22)."""

import pandas as pd

from analysis import estimates
from analysis.datasets.dataset import Dataset
from analysis.datasets.labour import inputs
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import join_matches, list_titles
from analysis.datasets.labour.review import MatchReview
from analysis.kinds.experiment import ExperimentOptions, plots
from analysis.kinds.experiment.search_trials import unify_spellings
from analysis.results import Result, decimal
from analysis.stats import image_search
from foundation.errors import UserError
from foundation.options.messages import mention
from foundation.wording import count

DEFAULT_YEAR_COUNT = 4
ANSWERS = {"age": "Estimated age", "ideal_age": "Ideal age"}
METHODS_NOTE = (
    "The published model has one row per answer and year, although an occupation has only one "
    "census age per year, so its standard errors are far too small. The recommended model counts "
    "each occupation once."
)


def add_comparison(
    result: Result, data: Dataset, trials: pd.DataFrame, options: ExperimentOptions
) -> None:
    if not options.bls:
        result.details.append(
            f"To compare with census ages, give BLS table 11b as {mention('bls')}."
        )
        return
    references = inputs.gather_references(data, options.bls, options.matches)
    ages = _select_years(references.rows_with("median_age"), options.years)
    occupations = sorted(trials["occupation"].unique())
    names = unify_spellings([*occupations, *(d.category for d in references.decisions)])
    decisions = [d._replace(category=names[d.category]) for d in references.decisions]
    matches = MatchReview(occupations, {LABOUR_FORCE: list_titles(ages)}, decisions)
    census = join_matches(matches[LABOUR_FORCE], ages, ["median_age"])
    census = census[["category", "year", "median_age"]].rename(columns={"category": "occupation"})
    fits = {answer: image_search.against_census(trials, census, answer) for answer in ANSWERS}
    result.numbers["census"] = {"years": sorted(set(ages["year"]) - {0}), **fits}

    rows = [
        [ANSWERS[answer], method, count(n, noun), *estimates.to_cells(slope, 3)]
        for answer, fit in fits.items()
        for method, slope, n, noun in (
            ("as published", fit["as_published"], fit["rows"], "row"),
            ("recommended", fit["recommended"], fit["occupations"], "occupation"),
        )
        if slope
    ]
    if test := fits["age"]["correlation"]:
        error = estimates.with_interval(fits["age"]["mean_error"])
        result.notes.append(
            f"Across {test.n} occupations, the control arm's estimate minus the census age is "
            f"{error} years, and their correlation is {decimal(test.r, 2)}."
        )
        title = "Years of census median age per year of the control arm's answer"
        headings = ["Answer", "Method", "Sample", *estimates.HEADINGS]
        result.show_table(title, headings, rows, METHODS_NOTE)
        table = image_search.by_occupation(trials)[["control_age", "ideal_age"]]
        table = table.join(census.groupby("occupation")["median_age"].mean(), how="inner")
        result.tables["census"] = table.rename_axis("occupation").reset_index()
        caption = (
            "Each occupation's median age in the census against the control arm's mean estimate, "
            "with a fitted line, its 95% confidence band, and the line of equality."
        )
        result.add_figure("census", caption, plots.plot_census, table, test)
    else:
        result.notes.append(
            "A comparison with the census needs four occupations with both a median age and an "
            f"estimate in the control arm, and the data have {fits['age']['occupations']}. Confirm "
            "more matches. BLS gives no age for small occupations."
        )
    matches.add_to(result)


def _select_years(ages: pd.DataFrame, years: tuple[int, int] | None) -> pd.DataFrame:
    if ages.empty:
        raise UserError(f"{mention('bls')} needs median ages by occupation, as in BLS table 11b.")
    available = sorted(ages["year"].unique())
    first, last = sorted(years) if years else (available[-DEFAULT_YEAR_COUNT:][0], available[-1])
    if (kept := ages[ages["year"].between(first, last)]).empty:
        listed = ", ".join(map(str, available))
        raise UserError(f"{mention('years')}: the tables have only {listed}.")
    return kept
