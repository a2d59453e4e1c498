"""How cosines vary with the number of dimensions: the paper's Tables 1 and 3, and Figure 3."""

from functools import partial

import pandas as pd

from analysis.kinds.postings import plots
from analysis.kinds.postings.inputs import Models
from analysis.results import NO_NUMBER, DisplayTable, FigureSpec, Result, decimal
from analysis.stats.leanings import spread
from foundation.word_lists import LIST_GENDERS

PLACES = 6
POPULATION_NOTE = "These are population standard deviations, as in the paper."


def add_spreads(result: Result, rows: pd.DataFrame, models: Models, test: int) -> None:
    records, cosines = [], {}
    for name, sizes in models.items():
        for index, gender in enumerate(LIST_GENDERS):
            table = rows[[pair[index] for pair in sizes.values()]].set_axis(list(sizes), axis=1)
            cosines[name, gender] = table
            if len(sizes) > 1:
                deviations = spread(table.to_numpy())
                numbers = {
                    "mean": deviations.mean(),
                    "minimum": deviations.min(),
                    "maximum": deviations.max(),
                }
                records.append({"architecture": name, "gender": gender, **numbers})
    result.numbers["spread_over_dimensions"] = records
    result.numbers["by_dimensions"] = [
        {"architecture": name, "gender": gender, "dimensions": size or None, "mean": mean}
        for (name, gender), table in cosines.items()
        for size, mean in table.mean().items()
    ]
    result.figures["dimensions"] = FigureSpec(
        f"The postings' cosines with each gender vector in test {test}, by architecture and number "
        "of dimensions. A box spans the middle 50%, and its whiskers 95%.",
        partial(plots.plot_by_dimensions, cosines),
    )
    if not records:
        result.notes.append("Table 1 needs an architecture with two or more vector sizes.")
        return
    cells = [
        [
            f"{record['architecture']}, {record['gender']}",
            *(decimal(record[key], PLACES) for key in ("mean", "minimum", "maximum")),
        ]
        for record in records
    ]
    title = f"Table 1. A posting's standard deviation over dimensions, in test {test}"
    result.shown.append(
        DisplayTable(["", "Mean", "Minimum", "Maximum"], cells, title, POPULATION_NOTE)
    )


def add_word_cosines(result: Result, long: pd.DataFrame) -> None:
    words = list(dict.fromkeys(zip(long["anchor"], long["word"], strict=True)))
    long = long.astype({"cosine": float}).drop_duplicates(
        ["architecture", "dimensions", "anchor", "word"]
    )
    wide = long.pivot(
        index=["architecture", "dimensions"], columns=["anchor", "word"], values="cosine"
    )
    wide = wide[words]
    lines: dict[str, pd.Series] = {}

    def summarise(name: str, part: pd.DataFrame) -> None:
        if len(part) > 1:
            lines[f"{name} mean"] = part.mean(skipna=False)
            lines[f"{name} SD"] = pd.Series(spread(part.to_numpy().T), part.columns)

    names = list(long["architecture"].unique())
    for name in names:
        by_size = wide.loc[name].sort_index()
        lines |= {f"{name} {size}": row for size, row in by_size.iterrows()}
        summarise(name, by_size)
    if len(names) > 1:
        summarise("All", wide)
    table = pd.DataFrame(lines).T
    result.numbers["word_cosines"] = {
        anchor: table[anchor].to_dict() for anchor in long["anchor"].unique()
    }
    for anchor in long["anchor"].unique():
        cells = [
            [
                str(name),
                *(decimal(cosine, PLACES) if pd.notna(cosine) else NO_NUMBER for cosine in row),
            ]
            for name, row in table[anchor].iterrows()
        ]
        title = f"Table 3. Cosines of '{anchor}' with the words of its reduced list"
        result.shown.append(DisplayTable(["", *table[anchor].columns], cells, title))
    result.tables["word-cosines"] = long
