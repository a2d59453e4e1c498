"""Fig. 3 of the image-search experiment and its supplement, as tables, notes and figures."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from analysis import estimates
from analysis.estimates import cells
from analysis.kinds.experiment import search_plots
from analysis.results import DisplayTable, FigureSpec, Result, decimal
from analysis.stats import image_search
from analysis.stats.associations import MIN_CLUSTERS
from analysis.stats.contrasts import Estimate, estimate_of
from analysis.stats.image_search import GENDERS, Both
from analysis.stats.means import Welch

CHOSEN = (
    "Only the arm was randomised. Participants chose their images and gave the gender that they "
    "perceived, so every comparison of women's with men's images is an association, not an effect."
)
CLUSTERS = (
    "The published errors take each answer for new evidence; the recommended ones are clustered "
    "by participant, since each gave many."
)
ERRORS = {
    "classical": "As published: classical",
    "clustered": "Recommended: clustered; participant effects not counted in K",
    "clustered_all_dummies": "Clustered; every effect counted in K",
    "clustered_no_dummies": "Clustered; no effect counted in K",
}
TERMS = {
    "female": "A woman's image",
    "male": "A man's image",
    "own_age": "Participant's age, a year",
    "same_gender": "Image of the participant's own gender",
    "distance": "Distance from the participant's own age, a year",
}


def add_to(result: Result, trials: pd.DataFrame) -> None:
    for section in (_gap, _against_control, _amplification, _ideal_age, _hiring, _demographics):
        section(result, trials)
    result.tables["by-occupation"] = image_search.by_occupation(trials).reset_index()
    result.notes += [CHOSEN, CLUSTERS]
    smallest = trials.groupby("image")["person"].nunique().min()
    result.notes += estimates.few_clusters(int(smallest), "participants in an arm")
    if smallest < MIN_CLUSTERS:
        result.notes.append(f"A model of fewer than {MIN_CLUSTERS} participants is left out.")


def finding(result: Result) -> str | None:
    """A clause on the gap, by the soundest method that the data allow."""
    raw, gap = (result.numbers["gap"][method] for method in ("as_published", "recommended"))
    if not raw:
        return None
    found = gap or raw.as_estimate()
    women_minus_men = estimate_of(-found.estimate, found.se, found.df)
    doubt = estimates.doubt(found.p)
    published = f"{_years(raw.gap)} as published" if gap else "raw, for want of data to adjust it"
    return (
        f"people put an occupation's age {_years(found.estimate)} when they had chosen a woman's "
        f"image rather than a man's{doubt} ({estimates.evidence(women_minus_men)}; {published})"
    )


def _years(gap: float) -> str:
    return f"{decimal(abs(gap), 2)} years {'lower' if gap > 0 else 'higher'}"


def _gap(result: Result, trials: pd.DataFrame) -> None:
    found = result.numbers["gap"] = image_search.gap(trials)
    methods = {
        "As published: raw ages": _from_welch(found["as_published"]),
        "Centred on the control arm's means": _from_welch(found["centred"]),
        "Paired by occupation": found["paired_by_occupation"],
        "Recommended: occupation and participant effects": found["recommended"],
    }
    if trials["coded_gender"].notna().any():
        coded = image_search.gap(trials.assign(gender=trials["coded_gender"]))["recommended"]
        methods["The same, by the gender that coders perceived"] = found["by_coders"] = coded
    _show(
        result,
        "Fig. 3a: the age estimate after a man's image minus that after a woman's, in years",
        "The raw gap also holds the difference between the occupations in which women and men are "
        "shown, and between the people who chose them; the recommended one holds both constant.",
        methods,
    )


def _against_control(result: Result, trials: pd.DataFrame) -> None:
    found = result.numbers["against_control"] = image_search.against_control(trials)
    _show_both(
        result,
        "Fig. 3a: the age estimate minus the control arm's for the same occupation, in years",
        "The published test takes the control arm's means as exact; the recommended model has "
        "occupation effects and allows for their error.",
        {TERMS[gender]: both for gender, both in found.items()},
    )
    if all(both.as_published for both in found.values()):
        shown = trials.assign(centred=image_search.centred(trials))[trials["image"]]
        result.figures["fig-3a"] = FigureSpec(
            "Age estimates in the image arm, less the control arm's mean for the occupation, by "
            "the perceived gender of the uploaded image; and their means. The curves leave out "
            "the most extreme 1%.",
            partial(search_plots.centred_ages, shown, found),
        )


def _amplification(result: Result, trials: pd.DataFrame) -> None:
    found = result.numbers["amplification"] = image_search.amplification(trials)
    interaction = found["female_x_image"]
    absorbed = "image" in found["unidentified"] and interaction.as_published
    _show_both(
        result,
        "Fig. 3b: the age estimate by gender, with occupation and participant effects, in years",
        "The arm's own coefficient is not identified: each participant is in one arm, so it cannot "
        "be told apart from their effects. The arms are compared below."
        if absorbed
        else "",
        {
            "Male, in the control arm alone": found["control_male"],
            "Female, in the joint model": found["female"] if absorbed else Both(),
            "Female × image arm": interaction,
        },
    )
    by_errors = found["female_x_image_by_errors"]
    title = "Female × image arm, by method"
    models = {words: by_errors[name] for name, words in ERRORS.items()}
    models["A check: without the effects, clustered"] = found[
        "female_x_image_without_effects"
    ].recommended
    _show(result, title, "", models, places=4)
    if all(found["gap_by_arm"].values()) and interaction.recommended:
        rows = trials[trials["gender"].isin(GENDERS)]
        women = (rows["gender"] == "female").groupby(rows["image"]).mean()
        result.figures["fig-3b"] = FigureSpec(
            "The partial effect of gender on the age estimate in each arm, with occupation and "
            "participant effects. Each arm is centred on its own mean, since its level is not "
            "identified. Beside it, the difference between the two gaps.",
            partial(search_plots.partial_effects, found["gap_by_arm"], women.tolist(), interaction),
        )


def _ideal_age(result: Result, trials: pd.DataFrame) -> None:
    found = result.numbers["ideal_age"] = image_search.ideal_age(trials)
    names = {
        "ratings": "The control arm's ratings",
        "uploads": "The image arm's uploads",
        "ratings_without_not_sure": "Ratings, without 'not sure'",
        "uploads_without_not_sure": "Uploads, without 'not sure'",
    }
    if rows := [
        [words, *estimates.statistic(r.n, r)] for n, words in names.items() if (r := found[n])
    ]:
        result.shown.append(
            DisplayTable(
                ["Gender by", "Occupations", "r", "95% interval", "p"],
                rows,
                "Fig. 3c: how male an occupation is, against its ideal hiring age",
                "The published method is also the recommended one: each occupation counts once, "
                "with female as −1, not sure as 0 and male as 1.",
            )
        )
    if found["ratings"] or found["uploads"]:
        result.figures["fig-3c"] = FigureSpec(
            "Each occupation's ideal hiring age against its gender, by the control arm's ratings "
            "and by the image arm's uploads, with fitted lines and 95% bands.",
            partial(search_plots.ideal_ages, image_search.by_occupation(trials), found),
        )
    distance = result.numbers["distance_from_ideal"] = image_search.distance_from_ideal(trials)
    title = "The estimate's distance from the control arm's ideal age, in years (Table S23)"
    _show_both(result, title, "", {"A man's image, against a woman's": distance})


def _hiring(result: Result, trials: pd.DataFrame) -> None:
    if trials["hire"].isna().all():
        result.notes.append("There are no ratings of the willingness to hire to set against age.")
        return
    found = result.numbers["hire"] = image_search.hiring(trials)
    tests = {"spearman": "Spearman, raw age", "pearson_scaled": "Pearson, age scaled by occupation"}
    rows = [
        [TERMS[gender], tests[name], *estimates.statistic(test.n, test)]
        for gender, own in found["as_published"].items()
        for name, test in own.items()
        if test
    ]
    if rows:
        headings = ["Upload", "Test", "Answers", "r", "95% interval", "p"]
        result.shown.append(
            DisplayTable(headings, rows, "As published: the hire rating against age")
        )
        result.figures["hire"] = FigureSpec(
            "The mean willingness to hire in each fifth of the age estimates, by the perceived "
            "gender of the image, with 95% intervals clustered by participant.",
            partial(search_plots.hiring, image_search.hire_by_age(trials)),
        )
    _show(
        result,
        "Recommended: the change in the hire rating with ten years of age",
        "The correlations mix differences between people and between occupations with that of "
        "age; this model has effects for both.",
        {TERMS.get(name, "Women's minus men's"): one for name, one in found["recommended"].items()},
        places=3,
        heading="Upload",
    )


def _demographics(result: Result, trials: pd.DataFrame) -> None:
    if trials["own_age"].nunique() < 2 and trials["own_gender"].nunique() < 2:
        result.notes.append("There are no participants' ages or genders to control for.")
        return
    found = result.numbers["demographic_controls"] = image_search.demographic_controls(trials)
    sections = {
        "against_control": (
            "Against the control arm, with demographic controls (Table S19)",
            "Participants' genders are compared with the first that is not listed, usually female.",
        ),
        "within_image_arm": (
            "Within the image arm, with demographic controls (Table S20)",
            "The published model controls for the estimate's distance from the participant's age, "
            "which is made from the outcome itself; the recommended one uses their age.",
        ),
    }
    for name, (title, note) in sections.items():
        named = {
            TERMS.get(term, term.replace("own_gender=", "Participant's gender: ")): both
            for term, both in found[name].items()
        }
        _show_both(result, title, note, named)


def _from_welch(test: Welch | None) -> Estimate | None:
    return test.as_estimate() if test else None


def _show(
    result: Result,
    title: str,
    note: str,
    rows: Mapping[str, Estimate | None],
    places: int = 2,
    heading: str = "Method",
) -> None:
    if lines := [[name, *cells(one, places)] for name, one in rows.items() if one]:
        result.shown.append(DisplayTable([heading, *estimates.HEADINGS], lines, title, note))


def _show_both(result: Result, title: str, note: str, rows: Mapping[str, Both]) -> None:
    lines = [
        [name, method, *cells(one)]
        for name, both in rows.items()
        for method, one in (("as published", both.as_published), ("recommended", both.recommended))
        if one
    ]
    if lines:
        result.shown.append(
            DisplayTable(["Term", "Method", *estimates.HEADINGS], lines, title, note)
        )
