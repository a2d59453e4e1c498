"""How many images an occupation needs, and what a given number can detect."""

from functools import partial

import pandas as pd

from analysis.kinds.parity import ParityOptions, plots
from analysis.results import Result, percent
from analysis.stats.shares import exact_power
from foundation.power import NEAR_HALF, sample_size
from foundation.wording import count

PUBLISHED_SHARE = 0.579
PUBLISHED_BATCH = 10
EXAMPLE_SHARES = (0.55, 0.6, 0.65, 0.7)
METHODS_NOTE = (
    "The published formula uses the normal quantile at (1 − α)/2 instead of 1 − α/2 (−0.06 instead "
    "of 1.96 at α = 0.05), so it asks for too few images. Its authors rounded up to a multiple of "
    "ten."
)


def _compute_sizes(share: float, options: ParityOptions) -> dict[str, int | None]:
    size = partial(sample_size, share, options.alpha, options.power)
    return {"as_published": size(published=True), "recommended": size()}


def add_plan(
    result: Result,
    options: ParityOptions,
    benchmarks: pd.Series,
    smallest: int | None,
    *,
    with_published: bool = True,
) -> None:
    """`smallest` is the number of images in the smallest occupation, if there are images."""
    share, origin = _choose_share(options, benchmarks)
    published, needed = (size or 1 for size in _compute_sizes(share, options).values())
    batched = -(-published // PUBLISHED_BATCH) * PUBLISHED_BATCH
    power = partial(exact_power, alpha=options.alpha)
    shares = sorted({share, *EXAMPLE_SHARES})
    result.numbers["sample_size"] = {
        "share": share,
        "alpha": options.alpha,
        "power_wanted": options.power,
        "as_published": {"n": published, "n_in_batches": batched, "power": power(batched, share)},
        "recommended": {"n": needed, "power": power(needed, share)},
        "smallest_sample": smallest,
        "power_of_smallest_sample": smallest
        and [{"share": p, "power": power(smallest, p)} for p in shares],
    }
    sizes = {"As published": published, "As published, in batches of ten": batched}
    sizes = (sizes if with_published else {}) | {"Recommended": needed}
    rows = [[name, f"{n:,}", percent(power(n, share))] for name, n in sizes.items()]
    note = f"The images are taken to be independent. {METHODS_NOTE * with_published}".strip()
    if smallest:
        powers = ", ".join(f"{percent(power(smallest, p), 0)} at {percent(p)}" for p in shares)
        note += (
            f" The smallest sample here, {count(smallest, 'image')}, has a power of {powers} women."
        )
    title = (
        f"Images needed to distinguish {percent(share)} women ({origin}) from one half, with "
        f"{options.power * 100:g}% power at α = {options.alpha:g}"
    )
    result.show_table(
        title, ["Formula", "Images", "Exact power"], rows, note, is_check=not smallest
    )
    marks = {"Recommended": needed} | ({"As published": batched} if with_published else {})
    caption = (
        f"The power of the exact test to distinguish {percent(share)} women from one half, by "
        "number of images, before any correction for testing several occupations."
    )
    result.add_figure(
        "power", caption, plots.plot_power, share, options.alpha, options.power, marks
    )


def _choose_share(options: ParityOptions, benchmarks: pd.Series) -> tuple[float, str]:
    if options.detect:
        return options.detect, "your setting"
    distances = (benchmarks.dropna() - 0.5).abs()
    if (distances := distances[distances >= NEAR_HALF]).empty:
        return PUBLISHED_SHARE, "the DALL-E 2 study's hardest case"
    nearest = str(distances.idxmin())
    return float(benchmarks[nearest]), f"{nearest} in the labour force"


def plan_occupations(rows: pd.DataFrame, options: ParityOptions) -> Result:
    """The sample size that each occupation would need, from a labour force table alone."""
    rows = rows[rows["level"] == "detailed"].dropna(subset="share_women")
    needs = pd.DataFrame(
        [_compute_sizes(share, options) for share in rows["share_women"]],
        index=rows.index,
        columns=["as_published", "recommended"],
        dtype="Int64",
    ).add_prefix("n_")
    table = rows[["occupation", "share_women"]].join(needs)
    table = table.sort_values(["n_recommended", "occupation"], ascending=[False, True])
    result = Result("", {"occupations": table}, tables={"sample-sizes": table})
    add_plan(result, options, table.set_index("occupation")["share_women"], None)
    plan = result.numbers["sample_size"]
    result.summary = (
        f"Distinguishing a share of {percent(plan['share'])} women from one half takes "
        f"{count(plan['recommended']['n'], 'image')}, whereas the published formula asks for "
        f"{plan['as_published']['n']:,}."
    )
    hardest = table.dropna().head(30)
    result.show_table(
        f"The {len(hardest)} of {count(len(table), 'occupation')} that need the most images",
        ["Occupation", "Women", "Images, as published", "Images, recommended"],
        [[a, percent(b), f"{c:,}", f"{d:,}"] for a, b, c, d in hardest.itertuples(index=False)],
        "The table 'sample-sizes' lists them all.",
    )
    return result
