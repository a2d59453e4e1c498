"""Fig. 3 of the image-search experiment and its supplement, as tables, notes and figures."""

from collections.abc import Mapping
from functools import partial

import pandas as pd

from analysis import estimates
from analysis.estimates import to_cells
from analysis.findings import Finding, Population
from analysis.kinds.experiment import plots
from analysis.results import Result, decimal
from analysis.stats import image_search
from analysis.stats.contrasts import MIN_SAMPLED, BothMethods, Estimate
from analysis.stats.image_search import GENDERS

Rows = Mapping[str, Estimate | None]

NOT_CAUSAL = "Participants chose their images, so this is an association and not an effect."
NO_GAP = "The images do not yet show enough women and men, with varying ages, to measure a gap."
CLUSTERING_NOTE = (
    "Only the arm was randomised, so every comparison of women's and men's images is an "
    "association. The published standard errors treat each answer as independent. The recommended "
    f"ones are clustered by participant and, from {MIN_SAMPLED} occupations, by occupation too. "
    "Fig. 3b's are clustered by participant alone, and speak for these occupations."
)
ERROR_METHODS = {
    "classical": "As published: classical errors",
    "clustered": "The paper's model, clustered (CR2)",
    "clustered_all_dummies": "The paper's model, clustered (CR1); every effect counted in K",
    "clustered_no_dummies": "The paper's model, clustered (CR1); no effect counted in K",
}
TERMS = {
    "female": "A woman's image",
    "male": "A man's image",
    "own_age": "Participant's age, per year",
    "same_gender": "Image of the participant's own gender",
    "distance": "Distance from the participant's own age, per year",
}


def add_sections(result: Result, trials: pd.DataFrame, has_other_arm: bool) -> None:
    """The gap is the headline only where there is no other arm, and so nothing was randomised."""
    _add_gap(result, trials)
    _describe_gap(result, trials[trials["image"]], is_headline=not has_other_arm)
    _add_control_gaps(result, trials)
    _add_amplification(result, trials)
    _add_ideal_age(result, trials)
    _add_hiring(result, trials)
    _add_demographics(result, trials)
    result.tables["by-occupation"] = image_search.by_occupation(trials).reset_index()
    result.details.append(CLUSTERING_NOTE)
    if trials.groupby("image")["person"].nunique().min() < MIN_SAMPLED:
        result.details.append(f"A model of fewer than {MIN_SAMPLED} participants is left out.")


def _describe_gap(result: Result, shown: pd.DataFrame, is_headline: bool) -> None:
    if not (gap := result.numbers["gap"]["recommended"]):
        if len(shown):
            result.notes.append(NO_GAP)
        return
    rows = shown[shown["gender"].isin(GENDERS) & shown["age"].notna()]
    counts = {"participants": rows["person"].nunique(), "occupations": rows["occupation"].nunique()}
    population = Population.of(counts)
    size = f"{decimal(abs(gap.estimate), 2)} years {'higher' if gap.estimate > 0 else 'lower'}"
    sentence = (
        f"In the image arm, an occupation's age was estimated {size} "
        "after a man's image than after a woman's"
        f"{population.qualifier}{estimates.caveat_for(gap.p)} ({estimates.evidence(gap)}). "
        f"{NOT_CAUSAL}"
    )
    if not is_headline:
        result.notes.append(sentence)
        return
    clusters = " and ".join(noun.removesuffix("s") for noun in population.sampled)
    method = f"least squares with occupation and participant effects, clustered by {clusters}"
    result.notes.append(result.summary)
    result.summary = sentence
    result.headline = Finding("gap", gap.estimate, gap.interval, gap.p, method, str(population))
    caption = "The age estimate after a man's image minus that after a woman's, with its 95% CI."
    result.add_figure("gap", caption, plots.plot_gap, gap)


def _add_gap(result: Result, trials: pd.DataFrame) -> None:
    fits = result.numbers["gap"] = image_search.gap(trials)
    raw, centred = fits["as_published"], fits["centred"]
    methods = {
        "As published: raw ages": raw and raw.as_estimate(),
        "Centred on the control arm's means": centred and centred.as_estimate(),
        "Paired by occupation": fits["paired_by_occupation"],
        "Recommended: occupation and participant effects": fits["recommended"],
    }
    if trials["coded_gender"].notna().any():
        coded = image_search.gap(trials.assign(gender=trials["coded_gender"]))["recommended"]
        methods["The same, by the gender that coders perceived"] = fits["by_coders"] = coded
    _add_table(
        result,
        "Fig. 3a: the age estimate after a man's image minus that after a woman's, in years",
        "The raw gap includes differences between the occupations in which women and men are "
        "shown, and between the participants who chose them. The recommended gap removes both.",
        methods,
    )


def _add_control_gaps(result: Result, trials: pd.DataFrame) -> None:
    fits = result.numbers["against_control"] = image_search.against_control(trials)
    _add_methods_table(
        result,
        "Fig. 3a: the age estimate minus the control arm's for the same occupation, in years",
        "The published test treats the control arm's means as exact. The recommended model has "
        "occupation effects, and allows for the error in those means.",
        {TERMS[gender]: both for gender, both in fits.items()},
    )
    if all(both.as_published for both in fits.values()):
        image_trials = trials.assign(centred=image_search.centred(trials))[trials["image"]]
        caption = (
            "Age estimates in the image arm minus the control arm's mean for the occupation, by "
            "the perceived gender of the uploaded image, with their means. The curves leave out "
            "the most extreme 1%."
        )
        result.add_figure("fig-3a", caption, plots.plot_centred_ages, image_trials, fits)


def _add_amplification(result: Result, trials: pd.DataFrame) -> None:
    fits = result.numbers["amplification"] = image_search.amplification(trials)
    interaction = fits["female_x_image"]
    is_absorbed = "image" in fits["unidentified"] and interaction.as_published
    _add_methods_table(
        result,
        "Fig. 3b: the age estimate by gender, with occupation and participant effects, in years",
        "The recommended joint model has an effect for each occupation in each arm, since a search "
        "can shift an occupation's age whatever the image's gender. The arm's own coefficient is "
        "not identified: each participant is in one arm, so it is collinear with their effects."
        if is_absorbed
        else "",
        {
            "Male, in the control arm alone": fits["control_male"],
            "Female, in the joint model": fits["female"] if is_absorbed else BothMethods(),
            "Female × image arm": interaction,
        },
    )
    by_errors = fits["female_x_image_by_errors"]
    title = "Female × image arm, by other methods"
    models = {label: by_errors[name] for name, label in ERROR_METHODS.items()}
    models["Occupation × arm effects, clustered by participant and occupation"] = fits[
        "female_x_image_across_occupations"
    ]
    without_effects = fits["female_x_image_without_effects"]
    models["A check: without the effects, clustered"] = without_effects.recommended
    _add_table(result, title, "", models, places=4)
    if all(fits["gap_by_arm"].values()) and interaction.recommended:
        rows = trials[trials["gender"].isin(GENDERS)]
        women = (rows["gender"] == "female").groupby(rows["image"]).mean()
        caption = (
            "The partial effect of gender on the age estimate in each arm, with occupation × arm "
            "and participant effects. Each arm is centred on its own mean, since its level is not "
            "identified. The right panel shows the difference between the two gaps."
        )
        plot = partial(plots.plot_partial_effects, fits["gap_by_arm"], women.tolist(), interaction)
        result.add_figure("fig-3b", caption, plot)


def _add_ideal_age(result: Result, trials: pd.DataFrame) -> None:
    fits = result.numbers["ideal_age"] = image_search.ideal_age(trials)
    names = {
        "ratings": "The control arm's ratings",
        "uploads": "The image arm's uploads",
        "ratings_without_not_sure": "Ratings, without 'not sure'",
        "uploads_without_not_sure": "Uploads, without 'not sure'",
    }
    rows = [[names[name], *estimates.statistic(r.n, r)] for name in names if (r := fits[name])]
    result.show_table(
        "Fig. 3c: how male an occupation is, against its ideal hiring age",
        ["Gender by", "Occupations", "r", "95% CI", "p"],
        rows,
        "The published method is also the recommended one: each occupation counts once, "
        "with female as −1, not sure as 0 and male as 1.",
    )
    if fits["ratings"] or fits["uploads"]:
        caption = (
            "Each occupation's ideal hiring age against its gender, by the control arm's ratings "
            "and by the image arm's uploads, with fitted lines and 95% confidence bands."
        )
        occupations = image_search.by_occupation(trials)
        result.add_figure("fig-3c", caption, plots.plot_ideal_ages, occupations, fits)
    distance = result.numbers["distance_from_ideal"] = image_search.distance_from_ideal(trials)
    title = "The estimate's distance from the control arm's ideal age, in years (Table S23)"
    _add_methods_table(result, title, "", {"A man's image, against a woman's": distance})


def _add_hiring(result: Result, trials: pd.DataFrame) -> None:
    if trials["hire"].isna().all():
        result.details.append("There are no ratings of willingness to hire to compare with age.")
        return
    fits = result.numbers["hire"] = image_search.hiring(trials)
    tests = {"spearman": "Spearman, raw age", "pearson_scaled": "Pearson, age scaled by occupation"}
    rows = [
        [TERMS[gender], tests[name], *estimates.statistic(test.n, test)]
        for gender, by_test in fits["as_published"].items()
        for name, test in by_test.items()
        if test
    ]
    if rows:
        headings = ["Upload", "Test", "Answers", "r", "95% CI", "p"]
        result.show_table("As published: the hire rating against age", headings, rows)
        caption = (
            "The mean willingness to hire in each quintile of the age estimates, by the perceived "
            "gender of the image, with clustered 95% confidence intervals."
        )
        result.add_figure("hire", caption, plots.plot_hiring, image_search.hire_by_age(trials))
    title = "Recommended: the change in the hire rating per ten years of age"
    note = (
        "The correlations confound age with differences between participants and between "
        "occupations. This model has effects for both."
    )
    slopes = {TERMS.get(name, "Women's minus men's"): s for name, s in fits["recommended"].items()}
    _add_table(result, title, note, slopes, places=3, heading="Upload")


def _add_demographics(result: Result, trials: pd.DataFrame) -> None:
    if trials["own_age"].nunique() < 2 and trials["own_gender"].nunique() < 2:
        result.details.append("There are no participants' ages or genders to control for.")
        return
    fits = result.numbers["demographic_controls"] = image_search.demographic_controls(trials)
    sections = {
        "against_control": (
            "Against the control arm, with demographic controls (Table S19)",
            "The baseline for participants' gender is the one not listed, usually female.",
        ),
        "within_image_arm": (
            "Within the image arm, with demographic controls (Table S20)",
            "The published model controls for the estimate's distance from the participant's age, "
            "which is computed from the outcome itself. The recommended one uses their age.",
        ),
    }
    for name, (title, note) in sections.items():
        rows = {
            TERMS.get(term, term.replace("own_gender=", "Participant's gender: ")): both
            for term, both in fits[name].items()
        }
        _add_methods_table(result, title, note, rows)


def _add_table(
    result: Result, title: str, note: str, rows: Rows, places: int = 2, heading: str = "Method"
) -> None:
    lines = [[name, *to_cells(estimate, places)] for name, estimate in rows.items() if estimate]
    result.show_table(title, [heading, *estimates.HEADINGS], lines, note)


def _add_methods_table(
    result: Result, title: str, note: str, rows: Mapping[str, BothMethods]
) -> None:
    lines = [
        [name, method.replace("_", " "), *to_cells(estimate)]
        for name, both in rows.items()
        for method in ("as_published", "recommended")
        if (estimate := getattr(both, method))
    ]
    result.show_table(title, ["Term", "Method", *estimates.HEADINGS], lines, note)
