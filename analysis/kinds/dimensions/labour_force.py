"""Compare the axes with the labour force, for the categories that are occupations."""

from analysis.datasets.labour.bls import year_phrase
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import References, join_matches
from analysis.datasets.labour.review import Matches
from analysis.estimates import STATISTIC_COLUMNS, statistic
from analysis.kinds.dimensions.validity import ModelAxes
from analysis.results import DisplayTable, Result
from analysis.stats.associations import pearson
from foundation.errors import UserError
from foundation.options.messages import mention

COMPARISONS = {
    "median_age": ("median age", ["age", "gender"]),
    "share_women": ("share of women", ["gender"]),
}
NOTE = (
    "A valid age axis rises with median age, and a valid gender axis falls as women's share rises."
)


def compare_axes(result: Result, models: list[ModelAxes], references: References) -> None:
    latest = {measure: rows for measure in COMPARISONS if len(rows := references.latest(measure))}
    if not latest:
        raise UserError(
            f"{mention('bls')} needs a table of occupations with a median age or a share of women."
        )
    names = list(dict.fromkeys(name for model in models for name in model.rows["category"]))
    matches = Matches(names, {LABOUR_FORCE: references.titles()}, references.decisions)
    records, cells = [], []
    for measure, labour in latest.items():
        by_category = join_matches(matches[LABOUR_FORCE], labour, [measure]).set_index("category")[
            measure
        ]
        (label, axes), year = COMPARISONS[measure], int(labour["year"].max())
        for model in models:
            values = model.rows[f"bls_{measure}"] = (
                model.rows["category"].map(by_category).astype(float)
            )
            for axis in axes:
                correlation = pearson(values, model.rows[axis])
                record = {
                    "model": model.name,
                    "axis": axis,
                    "against": measure,
                    "year": year or None,
                }
                records.append({**record, "correlation": correlation})
                title = f"{model.name}: {axis} axis with {label}{year_phrase(year)}"
                cells.append([title, *statistic(int(values.count()), correlation)])
    result.numbers["census"] = records
    result.shown.append(
        DisplayTable(["Correlation", *STATISTIC_COLUMNS], cells, "Against the labour force", NOTE)
    )
    matches.add_to(result)
