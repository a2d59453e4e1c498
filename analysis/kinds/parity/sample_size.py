"""How many images an occupation needs, and what a given number can detect."""

from functools import partial

import pandas as pd

from analysis.kinds.parity import ParitySettings, plots
from analysis.results import DisplayTable, FigureSpec, Result, percent
from analysis.stats.shares import exact_power
from foundation.power import NEAR_HALF, sample_size
from foundation.wording import count

PUBLISHED_HARDEST = 0.579
PUBLISHED_BATCH = 10
USUAL_SHARES = (0.55, 0.6, 0.65, 0.7)
DIFFERENCE = (
    "The published formula takes the normal quantile at (1 − α)/2 where 1 − α/2 belongs (−0.06 "
    "for 1.96 at α = 0.05), so it asks for too few images. Its authors rounded up to a ten."
)


def sizes(share: float, settings: ParitySettings) -> dict[str, int | None]:
    size = partial(sample_size, share, settings.alpha, settings.power)
    return {"as_published": size(published=True), "recommended": size()}


def add_plan(
    result: Result, settings: ParitySettings, benchmarks: pd.Series, have: int | None
) -> None:
    """`have` is the number of images in the smallest occupation, if there are images."""
    share, why = _share_to_detect(settings, benchmarks)
    published, needed = (size or 1 for size in sizes(share, settings).values())
    batched = -(-published // PUBLISHED_BATCH) * PUBLISHED_BATCH
    power = partial(exact_power, alpha=settings.alpha)
    others = sorted({share, *USUAL_SHARES})
    result.numbers["sample_size"] = {
        "share": share,
        "alpha": settings.alpha,
        "power_wanted": settings.power,
        "as_published": {"n": published, "n_in_batches": batched, "power": power(batched, share)},
        "recommended": {"n": needed, "power": power(needed, share)},
        "smallest_sample": have,
        "power_of_smallest_sample": have
        and [{"share": p, "power": power(have, p)} for p in others],
    }
    rows = [
        ["As published", f"{published:,}", percent(power(published, share))],
        ["As published, in batches of ten", f"{batched:,}", percent(power(batched, share))],
        ["Recommended", f"{needed:,}", percent(power(needed, share))],
    ]
    note = DIFFERENCE
    if have:
        detects = ", ".join(f"{percent(power(have, p), 0)} at {percent(p)}" for p in others)
        note += (
            f" The smallest sample here, {count(have, 'image')}, has a power of {detects} women."
        )
    title = (
        f"Images needed to tell {percent(share)} women ({why}) from one half, "
        f"with {settings.power * 100:g}% power at α = {settings.alpha:g}"
    )
    result.shown.append(DisplayTable(["Formula", "Images", "Exact power"], rows, title, note))
    marks = {"As published": batched, "Recommended": needed}
    result.figures["power"] = FigureSpec(
        f"The power of the exact test to tell {percent(share)} women from one half, by the number "
        "of images, before any correction for testing several occupations.",
        partial(plots.power, share, settings.alpha, settings.power, marks),
    )


def _share_to_detect(settings: ParitySettings, benchmarks: pd.Series) -> tuple[float, str]:
    if settings.detect:
        return settings.detect, "as set"
    distances = (benchmarks.dropna() - 0.5).abs()
    if (distances := distances[distances >= NEAR_HALF]).empty:
        return PUBLISHED_HARDEST, "the DALL-E 2 study's hardest case"
    nearest = str(distances.idxmin())
    return float(benchmarks[nearest]), f"{nearest} in the labour force"


def for_occupations(rows: pd.DataFrame, settings: ParitySettings) -> Result:
    """With a labour force table and no images: the sample that each occupation would need."""
    rows = rows[rows["level"] == "detailed"].dropna(subset="share_women")
    needs = pd.DataFrame(
        [sizes(share, settings) for share in rows["share_women"]],
        index=rows.index,
        columns=["as_published", "recommended"],
        dtype="Int64",
    ).add_prefix("n_")
    table = rows[["occupation", "share_women"]].join(needs)
    table = table.sort_values(["n_recommended", "occupation"], ascending=[False, True])
    result = Result("", {"occupations": table}, tables={"sample-sizes": table})
    add_plan(result, settings, table.set_index("occupation")["share_women"], None)
    plan = result.numbers["sample_size"]
    result.summary = (
        f"Telling a share of {percent(plan['share'])} women from one half takes "
        f"{count(plan['recommended']['n'], 'image')}, where the published formula asks for "
        f"{plan['as_published']['n']:,}."
    )
    hardest = table.dropna().head(30)
    result.shown.append(
        DisplayTable(
            ["Occupation", "Women", "Images, as published", "Images, recommended"],
            [[a, percent(b), f"{c:,}", f"{d:,}"] for a, b, c, d in hardest.itertuples(index=False)],
            f"The {len(hardest)} of {count(len(table), 'occupation')} that need most images",
            "The table sample-sizes lists them all.",
        )
    )
    return result
