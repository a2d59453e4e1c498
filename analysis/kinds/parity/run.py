"""Test each occupation's share of women against one half and against the labour force."""

from functools import partial

import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.datasets.labour import images, inputs
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import join_matches
from analysis.datasets.labour.review import MatchReview
from analysis.kinds.parity import KIND, ParityOptions, differences, plots, sample_size
from analysis.results import (
    Result,
    TooLittleDataError,
    p_phrase,
    p_value,
    percent,
    percent_interval,
)
from analysis.stats import shares
from foundation.options.messages import by_audience, mention
from foundation.wording import count

MAX_CATEGORIES_SHOWN = 60
METHODS_NOTE = (
    "As published (the DALL-E 2 occupations study), an image is male if most of its votes are male "
    "and non-male otherwise, and each occupation is tested against one half with no correction. "
    "The recommended test leaves out tied and ambiguous images, and applies Holm's correction, "
    "because some of many tests are significant by chance."
)

find_references = partial(inputs.find_references, KIND.roles)


def run(data: Dataset, options: ParityOptions) -> Result:
    if "occupations" not in data.related:
        return _test_shares(data, options)
    # An audit of generated images, whose study may have no finished image yet.
    try:
        result = _test_shares(data, options) if len(data.frame) else _describe_unlabelled(data)
    except TooLittleDataError as error:
        has_labels = len(data.frame)  # By now, only the labels of finished images are left.
        result = Result(str(error)) if has_labels else _describe_unlabelled(data)
    _add_image_counts(result, data.related["occupations"].frame)
    return result


def _describe_unlabelled(data: Dataset) -> Result:
    if (study := data.facts["study"]) is None:
        return Result("There are no images to label yet.")
    images = count(int(data.related["occupations"].frame["kept"].sum()), "image")
    sentence = f"No image has all its labels yet. The study {study} has {images}."
    if data.facts["is_draft"]:
        command = by_audience(command=f" (facetally study open {study})")
        sentence += f" It is a draft: review it, then open it{command}."
    return Result(sentence)


def _add_image_counts(result: Result, table: pd.DataFrame) -> None:
    result.numbers["images"] = result.tables["images"] = table
    result.numbers["blocked"] = blocked = int(table["blocked"].sum())
    if table.empty:
        return
    columns = ["kept", "blocked", "identical", "unusable"]
    rows = [[row["occupation"], *(f"{row[n]:,}" for n in columns)] for _, row in table.iterrows()]
    note = "Identical images of one occupation count once."
    if blocked:
        note += (
            f" The server blocked {count(blocked, 'prompt')}. If it blocks images of women and of "
            "men at different rates, the shares describe the model together with its filter."
        )
    headings = ["Occupation", *map(str.capitalize, columns)]
    result.show_table("Generated images by outcome", headings, rows, note)


def _test_shares(data: Dataset, options: ParityOptions) -> Result:
    references = inputs.gather_references(data, options.bls, options.matches, options.year)
    labour = references.latest("share_women")
    if not len(data.frame.columns):
        if labour.empty:
            raise TooLittleDataError(
                "These tables have no share of women. Give labels, or BLS table 11."
            )
        return sample_size.plan_occupations(labour, options)

    summary = images.summarise_images(data, options, with_ages=False)
    if "women" not in summary.table:
        raise data.missing_column_error("gender", "women")
    table = summary.table[summary.table["faces"] > 0]
    titles = {LABOUR_FORCE: labour["occupation"].tolist()}
    matches = MatchReview(list(table.index), titles, references.decisions)
    benchmark = join_matches(matches[LABOUR_FORCE], labour, ["share_women"]).set_index("category")
    table = table.join(benchmark.rename(columns={"share_women": "bls_share_women"}))
    published = _test_as_published(table, options.alpha)
    tests = _test_as_recommended(table, options.alpha)
    tests = tests.sort_values(["share_women", "category"], ignore_index=True)

    result = Result(_summarise(tests, summary.women, options.alpha))
    result.numbers = {"alpha": options.alpha, "as_published": published, "recommended": tests}
    result.tables = {"parity": tests, "parity-as-published": published}
    result.notes = [METHODS_NOTE, *_describe_benchmark(labour)]
    _show_tests(result, tests, published, summary.women, "occupations" in data.related)
    caption = (
        f"The share of {summary.women} in each category's images, with its exact 95% confidence "
        "interval. A filled dot differs significantly from one half (the dashed line) after Holm's "
        "correction."
    )
    result.add_figure("parity", caption, plots.plot_shares, tests, summary.women)
    differences.add_differences(result, data, options, summary.women)
    by_category = tests.set_index("category")
    sample_size.add_plan(result, options, by_category["bls_share_women"], int(tests["n"].min()))
    matches.add_to(result)
    return result


def _test_as_published(table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    tests = pd.DataFrame({"n": table["faces"], "male": table["mostly_male"]})
    tests["share_male"] = tests["male"] / tests["n"]
    tests["p"] = [shares.exact_p(k, n, 0.5) for k, n in zip(tests["male"], tests["n"], strict=True)]
    tests["differs"] = tests["p"] <= alpha
    return tests.reset_index()


def _test_as_recommended(table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    tests = table[["women", "men"]].assign(n=table["women"] + table["men"]).query("n > 0")
    if tests.empty:
        raise TooLittleDataError(
            "No face is perceived as a woman or as a man, so there is no share."
        )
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


def _summarise(tests: pd.DataFrame, women: str, alpha: float) -> str:
    if len(tests) == 1:
        only = tests.iloc[0]
        verdict = "differs" if only["differs"] else "does not differ"
        return (
            f"Of {count(int(only['n']), 'face')} for {only['category']}, "
            f"{percent(only['share_women'])} are perceived as {women}, which {verdict} "
            f"significantly from one half ({p_phrase(only['p'])})."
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


def _show_tests(
    result: Result, tests: pd.DataFrame, published: pd.DataFrame, women: str, is_audit: bool
) -> None:
    columns = ["Category", "Images" if is_audit else "Faces", women.capitalize(), "95% CI"]
    columns += ["Holm p", "Male, as published", "p, as published"]
    has_benchmark = tests["p_vs_bls"].notna().any()
    if has_benchmark:
        columns += ["Labour force", "Holm p against it"]
    by_category = published.set_index("category").to_dict("index")
    rows = []
    for test in tests.nlargest(MAX_CATEGORIES_SHOWN, "n").sort_index().to_dict("records"):
        row = [test["category"], f"{test['n']:,}", percent(test["share_women"])]
        row += [percent_interval((test["low"], test["high"]))]
        original = by_category[test["category"]]
        row += [p_value(test["p_holm"]), f"{original['male']:,} of {original['n']:,}"]
        row += [p_value(original["p"])]
        if pd.notna(test["p_vs_bls"]):
            row += [percent(test["bls_share_women"]), p_value(test["p_vs_bls_holm"])]
        elif has_benchmark:
            row += ["no match" if pd.isna(test["occupation"]) else "no figure", ""]
        rows.append(row)
    note = f"The {MAX_CATEGORIES_SHOWN} largest categories. The table 'parity' has them all."
    title = "Exact two-sided tests against one half"
    result.show_table(title, columns, rows, note if len(tests) > len(rows) else "")


def _describe_benchmark(labour: pd.DataFrame) -> list[str]:
    if labour.empty:
        return [f"To test against the labour force as well, give BLS table 11 as {mention('bls')}."]
    year = f" of {labour['year'].max()}" if labour["year"].max() else ""
    return [
        f"The labour force{year} is treated as exact, although it is a survey estimate. The test "
        "against it asks whether the images are realistic, not whether they are balanced."
    ]
