"""Each kind gives the same result for a data frame as for the file that pandas read it from."""

import re
from pathlib import Path

import pandas as pd
import pytest

import facetally
from tests.recorded.test_results import leaves
from tests.support.models import saved
from tests.support.occupations import simulated_occupations, simulated_survey
from tests.support.reference import shared

CONTROL, TREATMENT = (Path(f"age-gender/experiment_{arm}.csv") for arm in ("control", "treatment"))
NAMES_AN_INPUT = re.compile(r"/(source|file|model|models/\d|read_as/.*)$")
CASES = [
    ("census", ["age-gender/bls_occupation_women.csv", "bls/cpsaat11b_2016.xlsx"], {}),
    ("census", ["bls/cpsaat11_2020_excel_export.csv", "bls/cpsaat39_2025_pandas_export.csv"], {}),
    ("census", ["age-gender/bls_employed_by_age_sex.csv"], {}),
    ("census", ["kay2015/occupation_proportions.csv"], {}),
    ("census", ["kay2015/image_labels.csv"], {"bls": [Path("kay2015/occupation_proportions.csv")]}),
    ("parity", ["dalle/labels.csv"], {"bls": [Path("bls/cpsaat11_2022_resaved.xlsx")]}),
    ("parity", ["dalle/expected.csv"], {}),
    (
        "status",
        [TREATMENT],
        {"prestige": Path("age-gender/opr_prestige.csv"), "bls": [Path("bls/cpsaat39_2025.xlsx")]},
    ),
    ("experiment", [CONTROL, TREATMENT], {"bls": [Path("bls/cpsaat11b_2016.xlsx")]}),
    ("representation", ["ulloa/counts_reconstructed.csv"], {}),
    ("representation", ["faceism_r/data.csv"], {}),
    ("faceism", ["faceism_r/data.csv"], {}),
    ("dimensions", ["age-gender/GPT2-large-dimensions.csv"], {}),
    ("postings", ["jobs/expected_similarities.csv"], {}),
    ("resumes", ["age-gender/armstrong2024_generated_resumes.csv"], {"run_date": "2024-06-15"}),
]


def read(path):
    return pd.read_excel(path, engine="openpyxl") if path.suffix == ".xlsx" else pd.read_csv(path)


def map_paths(function, value):
    if isinstance(value, dict):
        return {name: map_paths(function, item) for name, item in value.items()}
    if isinstance(value, list):
        return [map_paths(function, item) for item in value]
    return function(value) if isinstance(value, Path) else value


def analyze(kind, inputs, options):
    """Each value of the result by its path, except the inputs' names, which data frames lack."""
    values = leaves(facetally.analyze(kind, *inputs, **options).to_dict())
    return {path: value for path, value in values if not NAMES_AN_INPUT.search(path)}


def assert_frames_give_the_same(kind, paths, options):
    expected = analyze(kind, paths, options)
    floats = {path: value for path, value in expected.items() if isinstance(value, float)}
    assert floats
    expected |= {path: pytest.approx(value, rel=1e-9) for path, value in floats.items()}
    assert analyze(kind, *map_paths(read, [paths, options])) == expected


@pytest.mark.parametrize(("kind", "files", "options"), CASES)
def test_reference_data(kind, files, options):
    paths, options = map_paths(lambda path: shared(f"data/{path}"), [[*map(Path, files)], options])
    assert_frames_give_the_same(kind, paths, options)


def test_matches_with_blank_cells(tmp_path):
    matches = (
        "category,occupation,confirmed\njanitor,Janitors and building "
        "cleaners,yes\ncook,Cooks,\nlawyer,,yes\n"
    )
    paths = [shared("data/dalle/labels.csv"), shared("data/bls/cpsaat11_2021.xlsx")]
    assert_frames_give_the_same("parity", paths, {"matches": saved(tmp_path, matches)})


def test_a_simulated_survey_with_age_gaps(tmp_path):
    occupations = simulated_occupations(30)
    survey = saved(tmp_path, simulated_survey(occupations, raters=20), "survey.csv")
    gaps = saved(tmp_path, occupations[["category", "age_gap"]], "gaps.csv")
    assert_frames_give_the_same("status", [survey], {"ages": gaps})


def test_participants(tmp_path):
    paths = [shared(f"data/{path}") for path in (CONTROL, TREATMENT)]
    participants = pd.concat(map(pd.read_csv, paths))[["subj", "condition"]].drop_duplicates()
    participants = participants.assign(status="finished", age=participants.index % 40 + 20)
    participants.iloc[0, 2] = "excluded"
    options = {"participants": saved(tmp_path, participants)}
    assert_frames_give_the_same("experiment", paths, options)


def test_resumes_with_timestamps():
    resumes = pd.DataFrame({"name": ["Ann", "Bob"], "gender": ["F", "M"]})
    resumes["dob"] = pd.to_datetime(["1994-06-15 23:30", "1984-06-15 00:00"])
    resumes["run_date"] = pd.Timestamp("2024-06-15 08:00")
    means = facetally.analyze("resumes", resumes).to_dict()["means"]
    assert [row["age"] for row in means] == pytest.approx([10958 / 365, 14610 / 365])


def test_person_boxes(tmp_path):
    faces = "file,gender,x,y,w,h\n1,f,0,0,40,50\n2,f,0,0,40,30\n3,m,0,0,40,99.5\n4,m,0,0,40,70\n"
    persons = "file,x,y,w,h\n" + "".join(f"{number},0,0,100,200\n" for number in range(1, 5))
    options = {"persons": saved(tmp_path, persons, "persons.csv")}
    assert_frames_give_the_same("faceism", [saved(tmp_path, faces)], options)


def test_a_resume_in_both_a_csv_and_a_parquet_file_counts_once(tmp_path):
    resumes = pd.DataFrame({"name": ["Ann", "Bob"], "gender": ["F", "M"], "age": [30, 40]})
    resumes = resumes.assign(audit="simulated", number=[1, 2])
    resumes.to_parquet(parquet := tmp_path / "resumes.parquet")
    result = facetally.analyze("resumes", saved(tmp_path, resumes), parquet).to_dict()
    assert result["dropped"] == {"the same call again": 2}
