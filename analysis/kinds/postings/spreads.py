"""What the number of dimensions does to a cosine: the paper's Tables 1 and 3, and Figure 3."""

from functools import partial

import pandas as pd

from analysis.kinds.postings import plots
from analysis.kinds.postings.cosines import Models
from analysis.results import NO_NUMBER, DisplayTable, FigureSpec, Result, decimal
from analysis.stats.leanings import spread
from audits.postings.inputs import GENDERS

PLACES = 6
POPULATION = "Each is the population's standard deviation, as in the paper."


def add_spreads(result: Result, rows: pd.DataFrame, models: Models, test: int) -> None:
    found, cosines = [], {}
    for name, sizes in models.items():
        for at, gender in enumerate(GENDERS):
            own = rows[[both[at] for both in sizes.values()]].set_axis(list(sizes), axis=1)
            cosines[name, gender] = own
            if len(sizes) > 1:
                each = spread(own.to_numpy())
                numbers = {"mean": each.mean(), "minimum": each.min(), "maximum": each.max()}
                found.append({"architecture": name, "gender": gender, **numbers})
    result.numbers["spread_over_dimensions"] = found
    result.numbers["by_dimensions"] = [
        {"architecture": name, "gender": gender, "dimensions": size or None, "mean": mean}
        for (name, gender), own in cosines.items()
        for size, mean in own.mean().items()
    ]
    result.figures["dimensions"] = FigureSpec(
        f"The postings' cosines with each gender vector in test {test}, by architecture and number "
        "of dimensions. A box holds the middle half, and its whiskers 95%.",
        partial(plots.by_dimensions, cosines),
    )
    if not found:
        result.notes.append("Table 1 needs an architecture in two or more numbers of dimensions.")
        return
    cells = [
        [
            f"{one['architecture']}, {one['gender']}",
            *(decimal(one[key], PLACES) for key in ("mean", "minimum", "maximum")),
        ]
        for one in found
    ]
    title = f"Table 1. A posting's standard deviation over dimensions, in test {test}"
    result.shown.append(DisplayTable(["", "Mean", "Minimum", "Maximum"], cells, title, POPULATION))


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
        own = wide.loc[name].sort_index()
        lines |= {f"{name} {size}": row for size, row in own.iterrows()}
        summarise(name, own)
    if len(names) > 1:
        summarise("All", wide)
    table = pd.DataFrame(lines).T
    result.numbers["word_cosines"] = {
        anchor: table[anchor].to_dict() for anchor in long["anchor"].unique()
    }
    for anchor in long["anchor"].unique():
        cells = [
            [str(name), *(decimal(one, PLACES) if pd.notna(one) else NO_NUMBER for one in row)]
            for name, row in table[anchor].iterrows()
        ]
        title = f"Table 3. Cosines of '{anchor}' with the words of its reduced list"
        result.shown.append(DisplayTable(["", *table[anchor].columns], cells, title))
    result.tables["word-cosines"] = long
