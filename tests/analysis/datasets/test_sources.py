"""Every kind gives the same numbers however its simulated table is saved or held."""

import csv
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

import facetally
from analysis import kinds
from foundation.errors import UserError
from tests.support import label_tables
from tests.support.analyses import work
from tests.support.label_tables import findings, saved

JOBS = ["Cook", "NA", "None", "Pâtissier", "Pilot", "Nurse"]
BANDS = np.array(["12-17", "18-24", "25-34", "35-54"])
GENDERS = {"female": ["F", "female", "Woman"], "male": ["Man", "MALE", "m", "male"]}


def simulated():
    random = np.random.default_rng(0)
    face, each = np.repeat(np.arange(48), 3), len(JOBS)
    gender = np.array(["female", "male"])[np.arange(48) // each % 2]
    labels = {
        "face": [f"{one:03}" for one in face],
        "coder": [["ann", "bob", "cy", "di"][(one + at) % 4] for at, one in enumerate(face)],
        "gender": np.where(random.random(144) < 0.1, "female", gender[face]),
        "age_bin": random.choice(BANDS, 144),
        "category": np.array(JOBS)[face % each],
        "status": np.where(np.arange(144) % 20, "counted", "excluded"),
        "face_score": random.uniform(1, 9, 48).round(2)[face],
    }
    faces = pd.DataFrame(labels).drop(columns=["coder", "status"])[::3]
    trials = faces.assign(subj=np.repeat(range(8), each), age=random.normal(40, 5, 48).round(1))
    by_job = {"occupation": JOBS}
    tables = {
        "labels": labels,
        "answers": {"task": labels["face"], "worker": labels["coder"], "label": labels["gender"]},
        "truth": {"task": faces["face"], "truth": gender},
        "coders": {"coder": ["ann", "bob", "cy", "di"], "gender": ["female", "male"] * 2},
        "categories": {"category": JOBS, "frequency": [1.125, 2.5, 3.375, 7.25, 9.625, 4.125]},
        "bls": by_job
        | {name: random.uniform(20, 60, each).round(1) for name in ("pct_women", "median_age")}
        | {"earnings": random.integers(500, 2500, each)},
        "by_sex": {
            "gender": np.repeat(["female", "male"], 3),
            "age_band": ["16-24", "25-54", "55+"] * 2,
            "employed": [1200, 4300, 900, 1100, 4800, 1300],
        },
        "matches": {"category": ["NA", "None"], "occupation": ["Pilot", "NA"]},
        "prestige": by_job | {"prestige": [41.125, 52.5, 63.375, 37.25, 79.625, 64.125]},
        "survey": {
            "rater": np.repeat(range(3), each),
            "occupation": JOBS * 3,
            "social_status": random.integers(-2, 3, 18),
        },
        "searches": faces[faces["category"].isin(JOBS[:2])].assign(
            faceism=random.uniform(0.2, 0.9, 16).round(2)
        ),
        "found": faces.assign(machine_gender=np.roll(gender, 1), faces=random.integers(0, 2, 48)),
        "trials": trials.drop(columns=["face", "age_bin", "face_score"]).assign(
            arm=np.repeat(["control", "image"], 24), trial_seconds=random.integers(3, 9, 48)
        ),
        "scores": {"category": JOBS}
        | {name: random.normal(size=each).round(4) for name in ("gender", "age")},
        "cosines": {"id": faces["face"]}
        | {name: random.random(48).round(4) for name in ("glove_f", "glove_m")},
        "resumes": trials[["gender", "category", "age"]].assign(
            name=np.repeat(["Ann", "Bo", "Nan", "Cy", "Di", "Ed", "Flo", "Gus"], each),
            status=np.where(np.arange(48) % 20, "read", "refused"),
        ),
    }
    return {name: pd.DataFrame(table) for name, table in tables.items()}


TABLES = simulated()
CASES = [
    ("agreement", ["labels"], {}),
    ("consensus", ["answers"], {"truth": "truth"}),
    ("age-gap", ["labels"], {"coder_table": "coders", "category_table": "categories"}),
    ("distribution", ["labels"], {}),
    ("census", ["labels", "bls", "by_sex"], {"matches": "matches"}),
    ("parity", ["labels", "bls"], {}),
    ("status", ["survey", "bls"], {"ages": "labels", "prestige": "prestige"}),
    ("representation", ["searches"], {}),
    ("faceism", ["searches"], {}),
    ("machine-coder", ["found"], {}),
    ("detection", ["found"], {}),
    ("experiment", ["trials"], {}),
    ("regress", ["labels"], {}),
    ("dimensions", ["scores"], {"features": "categories"}),
    ("postings", ["cosines"], {}),
    ("resumes", ["resumes"], {}),
]
OPTIONS = {
    "age-gap": {"by": ["age_bin"], "controls": ["coder_gender"]},
    "regress": {"outcome": "face_score", "terms": ["gender", "age_bin"], "effects": ["category"]},
}


def typed(table):
    """With a title, an empty row and a note, other spellings, and stray spaces."""

    def cell(text, row):
        if spellings := GENDERS.get(text):
            return spellings[row % len(spellings)]
        if band := re.fullmatch(r"(\d+)-(\d+)", text):
            return ["–", " - ", " to "][row % 3].join(band.groups())
        return f" {text.upper()} " if row % 2 and text.isalpha() and text != "Nan" else text

    rows = [[cell(one, at) for one in row] for at, row in enumerate(table.astype(str).to_numpy())]
    header = [name.upper() for name in table]
    return [["Our table"], [], header, rows[0], [], *rows[1:], [], ["Note: not yet checked"]]


def as_german_csv(table):
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows(typed(table))
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.getvalue()).encode("cp1252")


def as_workbook(table):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in typed(table):
        number = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?").fullmatch
        book.active.append([float(cell) if number(cell) else cell for cell in row])
    book.save(file)
    return file.getvalue()


def as_clean_csv(table):
    return table.to_csv(index=False).encode()


def analysed(kind, paths, **options):
    return label_tables.numbers(kind, *paths, **options)


def numbers(found):
    if isinstance(found, dict | list):
        parts = found.values() if isinstance(found, dict) else found
        return [number for part in parts for number in numbers(part)]
    return [found] if isinstance(found, int | float) else []


def test_every_kind_has_a_case():
    assert {kind for kind, _, _ in CASES} == set(kinds.all_kinds())


@pytest.mark.parametrize(("kind", "inputs", "further"), CASES, ids=[case[0] for case in CASES])
def test_a_file_as_people_save_it_gives_the_clean_files_numbers(tmp_path, kind, inputs, further):
    def result(save):
        for name in (*inputs, *further.values()):
            (tmp_path / name).write_bytes(save(TABLES[name]))
        tables = {setting: tmp_path / name for setting, name in further.items()}
        paths = [tmp_path / name for name in inputs]
        return sorted(numbers(analysed(kind, paths, **tables, **OPTIONS.get(kind, {}))))

    clean = result(as_clean_csv)

    assert len(set(clean)) > 6
    assert result(as_german_csv) == pytest.approx(clean, abs=1e-6)
    assert result(as_workbook) == pytest.approx(clean, abs=1e-6)


FRAME_READERS = {
    "numpy": lambda frame: frame,
    "arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda frame: frame.astype("category"),
    "indexed": lambda frame: frame.convert_dtypes().set_index(frame.columns[0]),
}


@pytest.mark.parametrize(("kind", "inputs", "further"), CASES, ids=[case[0] for case in CASES])
def test_a_data_frame_gives_the_numbers_of_its_file(tmp_path, kind, inputs, further):
    paths = {name: saved(tmp_path, TABLES[name], name) for name in (*inputs, *further.values())}

    def result(sources):
        tables = {option: sources[name] for option, name in further.items()}
        given = [sources[name] for name in inputs]
        report = facetally.analyze(kind, *given, **tables, **OPTIONS.get(kind, {}))
        return numbers(report.to_dict())

    expected = result(paths)

    for convert in FRAME_READERS.values():
        frames = {
            name: convert(pd.read_csv(path, keep_default_na=False)) for name, path in paths.items()
        }
        originals = {name: frame.copy() for name, frame in frames.items()}
        assert result(frames) == pytest.approx(expected, abs=1e-9)
        for name, frame in frames.items():
            pd.testing.assert_frame_equal(frame, originals[name])


@pytest.mark.parametrize("kind", ["agreement", "consensus", "age-gap"])
def test_a_filtered_frame_with_gaps_gives_the_result_of_its_file(tmp_path, kind):
    frame = label_tables.simulated_labels(faces=90, categories=4, coders=5)
    frame["age_bin"] = frame["age_bin"].mask(frame.index % 11 == 0)
    frame["gender"] = frame["gender"].mask(frame.index % 13 == 0)
    frame["category"] = frame["category"].str[-1].astype(float).mask(frame["face"] % 9 == 0)
    frame["has_face"] = (frame["face"] % 17 > 0).astype(object).mask(frame.index % 7 == 0)
    frame = frame[frame["face"] % 5 > 0].sample(frac=1, random_state=0)
    path = saved(tmp_path, frame.convert_dtypes())

    assert findings(analysed(kind, [frame])) == findings(analysed(kind, [path]))


def test_a_frame_with_one_column_per_coder(tmp_path):
    path = saved(tmp_path, ",unit,ann,bob,cy\n0,1,1,1,\n1,2,2,2,2\n2,3,3,2,3\n")

    result = analysed("agreement", [pd.read_csv(path)])

    assert findings(result) == findings(analysed("agreement", [path]))


def test_the_upload_page_reads_them_alike(researcher, mean):
    table = pd.DataFrame({"name": ["Épicéa", "NA"], "height": [1.5, 2.25]})
    file = SimpleUploadedFile("Größen (2).csv", as_german_csv(table))

    page = researcher.post("/analyses/new/mean/", {"files_new": file}).url
    page = page.removesuffix("preview/")
    work()

    found = researcher.get(f"{page}numbers.json").json()
    assert (found["source"], found["mean"]) == ("Größen (2).csv", 1.875)


def test_categories_called_na_and_none_are_searches_like_any_other(tmp_path):
    found = analysed("representation", [saved(tmp_path, TABLES["found"].drop(columns="faces"))])

    assert {one["query"] for one in found["shares"]} == set(JOBS)
    assert not found["dropped"]


def test_a_search_for_woman_is_not_one_for_female(tmp_path):
    path = saved(tmp_path, "query,women,men\nwoman,9,1\nfemale,7,3\n")

    found = analysed("representation", [path], gender_from="face")

    assert {one["query"]: one["mean"] for one in found["shares"]} == {"woman": 0.9, "female": 0.7}


def test_the_genders_on_offer_may_be_typed_in_any_way(tmp_path):
    path = saved(tmp_path, TABLES["labels"])

    found = analysed("age-gap", [path], genders=["Woman", "Male"])

    assert found["recommended"] == analysed("age-gap", [path])["recommended"] is not None


def test_each_file_has_its_own_decimal_mark(tmp_path):
    german = saved(tmp_path, "gender;age\nf;20,5\nf;30,5\n", "a.csv")
    english = saved(tmp_path, "gender,age\nm,40.125\nm,50.375\n", "b.csv")

    found = analysed("age-gap", [german, english])["recommended"]

    assert (found["mean_female"], found["mean_male"]) == (25.5, 45.25)


def test_counts_may_be_in_groups_of_thousands(tmp_path):
    path = saved(tmp_path, 'occupation,women,men\ncook,"1,290",710\n')

    assert analysed("parity", [path])["recommended"][0]["n"] == 2000


def test_a_truth_whose_ids_lost_their_zeros_is_pointed_out(tmp_path):
    truth = saved(tmp_path, "task,truth\n7,female\n100,male\n", "truth.csv")
    path = saved(tmp_path, "task,worker,label\n007,a,F\n100,a,M\n")

    found = analysed("consensus", [path], truth=truth)

    assert found["truth"]["label"]["methods"]["majority"]["accuracy"] == 1
    assert "truth.csv has no row for 1 value of task, such as '007'." in found["notes"]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("agreement", {}),
        ("regress", OPTIONS["regress"]),
        ("regress", {"outcome": "face_score", "terms": ["gender"], "effects": ["age_bin"]}),
        ("machine-coder", {"by": ["age_bin"]}),
    ],
)
@pytest.mark.parametrize("date", ["Dec-17", "45643"])
def test_a_bin_that_became_a_date_is_named(tmp_path, kind, options, date):
    table = TABLES["labels"].assign(machine_gender="male").replace("12-17", date)

    with pytest.raises(UserError, match=rf"labels.csv, row \d+, column age_bin: '{date}' .*date"):
        analysed(kind, [saved(tmp_path, table)], **options)


def test_long_ids_that_a_spreadsheet_rounded_do_not_become_one_face(tmp_path):
    path = saved(tmp_path, "face,gender,age\n17,f,20\n1.23457E+11,f,30\n1.23457E+11,m,40\n")

    with pytest.raises(UserError, match="row 3, column face: a long id has been rounded"):
        analysed("age-gap", [path])
