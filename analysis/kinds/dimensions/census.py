"""The axes against the labour force, for the categories that are occupations."""

from analysis.datasets.labour.bls import in_year
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import References, matched
from analysis.datasets.labour.review import Matches
from analysis.estimates import STATISTIC_COLUMNS, statistic
from analysis.kinds.dimensions.validity import Measured
from analysis.results import DisplayTable, Result
from analysis.stats.associations import pearson
from foundation.errors import UserError

COMPARISONS = {
    "median_age": ("median age", ["age", "gender"]),
    "share_women": ("share of women", ["gender"]),
}
NOTE = (
    "A valid age axis rises with median age, and a valid gender axis falls as women's share rises."
)


def compare(result: Result, models: list[Measured], references: References) -> None:
    latest = {measure: rows for measure in COMPARISONS if len(rows := references.latest(measure))}
    if not latest:
        raise UserError("--bls needs a table of occupations with a median age or a share of women.")
    names = list(dict.fromkeys(name for one in models for name in one.rows["category"]))
    matches = Matches(names, {LABOUR_FORCE: references.titles()}, references.decisions)
    found, cells = [], []
    for measure, labour in latest.items():
        real = matched(matches[LABOUR_FORCE], labour, [measure]).set_index("category")[measure]
        (words, axes), year = COMPARISONS[measure], int(labour["year"].max())
        for one in models:
            values = one.rows[f"bls_{measure}"] = one.rows["category"].map(real).astype(float)
            for axis in axes:
                correlation = pearson(values, one.rows[axis])
                about = {"model": one.name, "axis": axis, "against": measure, "year": year or None}
                found.append({**about, "correlation": correlation})
                title = f"{one.name}: {axis} axis with {words}{in_year(year)}"
                cells.append([title, *statistic(int(values.count()), correlation)])
    result.numbers["census"] = found
    result.shown.append(
        DisplayTable(["Correlation", *STATISTIC_COLUMNS], cells, "Against the labour force", NOTE)
    )
    matches.add_to(result)
