"""Test each occupation's share of women against one half and against the labour force."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.datasets.dataset import Dataset
from analysis.datasets.labour import images, inputs, sample
from analysis.datasets.labour.matcher import LABOUR_FORCE
from analysis.datasets.labour.references import join_matches
from analysis.datasets.labour.review import MatchReview
from analysis.kinds.parity import KIND, ParityOptions, differences, report, sample_size
from analysis.results import Result, TooLittleDataError
from analysis.stats import shares
from analysis.stats.clustered import Shares
from foundation.options.messages import by_audience
from foundation.wording import count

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
        result.notes.append(
            f"The server blocked {count(blocked, 'prompt')}. If it blocks images of women and of "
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
    benchmark = join_matches(matches[LABOUR_FORCE], labour, ["share_women", "employed"])
    table = table.join(benchmark.set_index("category"))
    published = _test_as_published(table, options.alpha)
    counted = table[table["women"] + table["men"] > 0]
    if counted.empty:
        raise TooLittleDataError(
            "No face is perceived as a woman or as a man, so there is no share."
        )
    measured = sample.measure_shares(counted, sample.read_sample(data, options, summary))
    tests = _test_against_half(counted, measured, options.alpha)
    tests = tests.join(_test_against_benchmark(tests, options.alpha)).reset_index()
    tests = tests.sort_values(["share_women", "category"], ignore_index=True)

    result = Result("")
    result.numbers = {"alpha": options.alpha, "as_published": published, "recommended": tests}
    result.tables = {"parity": tests, "parity-as-published": published}
    population = sample.describe_population(measured)
    report.add_tests(result, report.Tests(tests, summary.women, options.alpha, population), labour)
    result.notes += matches.note_unmatched(LABOUR_FORCE)
    # The DALL-E 2 study generated its images, and had them labelled as male or non-male.
    is_papers_kind = "occupations" in data.related or summary.women != "women"
    if is_papers_kind:
        report.show_published(result, published)
    differences.add_differences(result, data, options, summary.women)
    benchmarks, smallest = tests.set_index("category")["bls_share_women"], int(tests["n"].min())
    sample_size.add_plan(result, options, benchmarks, smallest, with_published=is_papers_kind)
    matches.add_to(result)
    return result


def _test_as_published(table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    tests = pd.DataFrame({"n": table["faces"], "male": table["mostly_male"]})
    tests["share_male"] = tests["male"] / tests["n"]
    tests["p"] = Shares(tests["share_male"].to_numpy(), tests["n"].to_numpy(), {}, {}).p(0.5)
    tests["differs"] = tests["p"] <= alpha
    return tests.reset_index()


def _test_against_half(table: pd.DataFrame, measured: Shares, alpha: float) -> pd.DataFrame:
    n, p = table["women"] + table["men"], measured.p(0.5)
    p_holm, (low, high) = np.array(shares.holm(p.tolist())), measured.intervals.T
    return table[["women", "men"]].assign(
        n=n,
        ambiguous_or_tied=table["faces"] - n,
        effective_n=measured.effective_n,
        share_women=table["women"] / n,
        low=low,
        high=high,
        p=p,
        p_holm=p_holm,
        differs=p_holm <= alpha,
        occupation=table["occupation"],
        bls_share_women=table["share_women"],
        bls_respondents=table["employed"],
    )


def _test_against_benchmark(tests: pd.DataFrame, alpha: float) -> pd.DataFrame:
    known, rows = tests.dropna(subset="bls_share_women"), []
    figures = known[["share_women", "effective_n", "bls_share_women", "bls_respondents"]]
    for own, women, n in zip(figures.to_numpy(float), known["women"], known["n"], strict=True):
        value, bounds, p = shares.against_survey(*own[:, None])
        _, effective_n, benchmark, respondents = own
        if effective_n == n and np.isnan(respondents):
            p = shares.exact_p(women, n, benchmark)
        rows.append([value, *bounds, p])
    columns = ["difference", "difference_low", "difference_high", "p_vs_bls"]
    found = pd.DataFrame(rows, known.index, columns, dtype=float)
    found["p_vs_bls_holm"] = np.array(shares.holm(found["p_vs_bls"].tolist()))
    found = found.reindex(tests.index)
    differs = (found["p_vs_bls_holm"] <= alpha).astype(object)
    return found.assign(differs_from_bls=differs.where(found["p_vs_bls"].notna(), None))
