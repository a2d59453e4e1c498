"""Each occupation's share of women, against one half and against the labour force."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from analysis.datasets.dataset import Data
from analysis.datasets.labels import from_study as from_study
from analysis.datasets.labour import images, inputs
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import matched
from analysis.datasets.labour.review import Matches
from analysis.kinds.parity import KIND, ParitySettings, generated, plots, sample_size
from analysis.kinds.parity.generated import from_audit as from_audit
from analysis.results import (
    DisplayTable,
    FigureSpec,
    Result,
    TooLittleData,
    p_phrase,
    p_value,
    percent,
    percent_interval,
)
from analysis.stats import shares
from foundation.wording import count

SHOWN_AT_MOST = 60
DIFFERENCE = (
    "As published (the DALL-E 2 occupations study), an image is male if most of its votes are and "
    "non-male otherwise, and each occupation is tested against one half with no correction. The "
    "recommended test leaves out tied and ambiguous ones, and applies Holm's correction, because "
    "some of many tests pass by chance."
)


def from_files(paths: Sequence[Path], chosen: Mapping[str, str], settings: ParitySettings) -> Data:
    return inputs.from_files(paths, KIND.roles, chosen)


def run(data: Data, settings: ParitySettings) -> Result:
    if not isinstance(data, generated.Generated):
        return _tested(data, settings)
    try:
        result = _tested(data, settings) if len(data.frame) else generated.unlabelled(data)
    except TooLittleData as why:
        labelled = len(data.frame)  # By now, only the labels of finished images are left.
        result = Result(str(why)) if labelled else generated.unlabelled(data)
    generated.add_counts(result, data)
    return result


def _tested(data: Data, settings: ParitySettings) -> Result:
    references = inputs.references_of(data, settings)
    labour = references.latest("share_women")
    if not len(data.frame.columns):
        if labour.empty:
            raise TooLittleData(
                "These tables have no share of women by occupation: give labelled images, or BLS "
                "table 11."
            )
        return sample_size.for_occupations(labour, settings)

    seen = images.by_category(data, settings)
    if "women" not in seen.table:
        raise data.missing("gender", "women")
    table = seen.table[seen.table["faces"] > 0]
    titles = {LABOUR_FORCE: labour["occupation"].tolist()}
    matches = Matches(list(table.index), titles, references.decisions)
    benchmark = matched(matches[LABOUR_FORCE], labour, ["share_women"]).set_index("category")
    table = table.join(benchmark.rename(columns={"share_women": "bls_share_women"}))
    published, tests = _as_published(table, settings.alpha), _recommended(table, settings.alpha)
    tests = tests.sort_values(["share_women", "category"], ignore_index=True)

    result = Result(
        _summary(tests, seen.women, settings.alpha),
        {"alpha": settings.alpha, "as_published": published, "recommended": tests},
        [_shown(tests, published, seen.women, isinstance(data, generated.Generated))],
        [DIFFERENCE, *_about_benchmark(labour)],
        tables={"parity": tests, "parity-as-published": published},
    )
    result.figures["parity"] = FigureSpec(
        f"The share of {seen.women} in each category's images, with its exact 95% interval. A "
        "filled dot differs from one half, the dashed line, after Holm's correction.",
        partial(plots.shares, tests, seen.women),
    )
    by_category = tests.set_index("category")
    sample_size.add_plan(result, settings, by_category["bls_share_women"], int(tests["n"].min()))
    matches.add_to(result)
    return result


def _as_published(table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    tests = pd.DataFrame({"n": table["faces"], "male": table["mostly_male"]})
    tests["share_male"] = tests["male"] / tests["n"]
    tests["p"] = [shares.exact_p(k, n, 0.5) for k, n in zip(tests["male"], tests["n"], strict=True)]
    tests["differs"] = tests["p"] <= alpha
    return tests.reset_index()


def _recommended(table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    tests = table[["women", "men"]].assign(n=table["women"] + table["men"]).query("n > 0")
    if tests.empty:
        raise TooLittleData("No face is perceived as a woman or as a man, so there is no share.")
    tests["ambiguous_or_tied"] = table["faces"] - tests["n"]
    counts = list(zip(tests["women"], tests["n"], strict=True))
    tests["share_women"] = tests["women"] / tests["n"]
    tests[["low", "high"]] = [shares.exact_interval(*pair) for pair in counts]
    tests["p"] = [shares.exact_p(*pair, 0.5) for pair in counts]
    tests["p_holm"] = shares.holm(tests["p"].tolist())
    tests["differs"] = tests["p_holm"] <= alpha

    tests = tests.join(table[["occupation", "bls_share_women"]])
    known = tests.dropna(subset="bls_share_women")
    p = list(map(shares.exact_p, known["women"], known["n"], known["bls_share_women"]))
    tests["p_vs_bls"] = pd.Series(p, known.index, dtype=float)
    tests["p_vs_bls_holm"] = pd.Series(shares.holm(p), known.index, dtype=float)
    differs = (tests["p_vs_bls_holm"] <= alpha).astype(object)
    tests["differs_from_bls"] = differs.where(tests["p_vs_bls"].notna(), None)
    return tests.reset_index()


def _summary(tests: pd.DataFrame, women: str, alpha: float) -> str:
    if len(tests) == 1:
        only = tests.iloc[0]
        verdict = "differs from" if only["differs"] else "cannot be told from"
        return (
            f"Of {count(int(only['n']), 'face')} for {only['category']}, "
            f"{percent(only['share_women'])} are perceived as {women}, which {verdict} one half "
            f"({p_phrase(only['p'])})."
        )
    differing = tests[tests["differs"]]
    fewer = int((differing["share_women"] < 0.5).sum())
    sentence = (
        f"The share of {women} differs from one half in {len(differing) or 'none'} of "
        f"{len(tests):,} categories"
    )
    if len(differing):
        sentence += f" (lower in {fewer:,}, higher in {len(differing) - fewer:,})"
    if compared := int(tests["p_vs_bls"].notna().sum()):
        differ = int((tests["p_vs_bls_holm"] <= alpha).sum())
        sentence += (
            f", and from the labour force's in {differ or 'none'} of the {compared:,} matched"
        )
    return f"{sentence}, after Holm's correction."


def _shown(tests: pd.DataFrame, published: pd.DataFrame, women: str, whole: bool) -> DisplayTable:
    columns = ["Category", "Images" if whole else "Faces", women.capitalize(), "95% interval"]
    columns += ["p, Holm", "Male, as published", "Its p"]
    compared = tests["p_vs_bls"].notna().any()
    if compared:
        columns += ["Labour force", "Its p, Holm"]
    theirs = published.set_index("category").to_dict("index")
    rows = []
    for one in tests.nlargest(SHOWN_AT_MOST, "n").sort_index().to_dict("records"):
        row = [one["category"], f"{one['n']:,}", percent(one["share_women"])]
        row += [percent_interval((one["low"], one["high"]))]
        same = theirs[one["category"]]
        row += [p_value(one["p_holm"]), f"{same['male']:,} of {same['n']:,}", p_value(same["p"])]
        if pd.notna(one["p_vs_bls"]):
            row += [percent(one["bls_share_women"]), p_value(one["p_vs_bls_holm"])]
        elif compared:
            row += ["no match" if pd.isna(one["occupation"]) else "no figure", ""]
        rows.append(row)
    note = (
        f"The {SHOWN_AT_MOST} largest; the table parity has all." if len(tests) > len(rows) else ""
    )
    return DisplayTable(columns, rows, "Exact two-sided tests against one half", note)


def _about_benchmark(labour: pd.DataFrame) -> list[str]:
    if labour.empty:
        return ["To test against the labour force as well, give BLS table 11 as --bls."]
    year = f" of {labour['year'].max()}" if labour["year"].max() else ""
    return [
        f"The labour force{year} is taken as known exactly, though it is a survey's estimate. The "
        "test against it asks whether the images are true to life, not whether they are equal."
    ]
