"""Each table about people and faces gives the same result, however it was saved or spelt."""

import csv
import io

import openpyxl
import pytest
from django.db import transaction

from annotation.assignment import pools
from annotation.importing import options, parser
from annotation.machine import external_labels
from annotation.quality import truth
from annotation.scheme import scheme_of
from crowd.participants import flow
from crowd.recruiters.prolific import bonus_lists, demographics
from crowd.recruiters.prolific.models import Submission
from experiments import stimuli
from tests.support.labelling import make_study

RESPELT = {
    **{"Female": "F", "Male": "man", "25-34": "25–34", "75+": "75 OR OVER", "yes": "YES"},
    **{"nurse/0.jpg": r"C:\Photos\Nurse\0.JPG", "p0001": "P0001", "12-17": "12 to 17"},
}


def labels(study, path):
    table = parser.parse_file(study, path, options.Reading(assumed={"drawing": "no"}))
    return [(one.coder, one.answers["gender"], one.answers["age_bin"]) for one in table.answers]


def known(study, path):
    found = truth.read_truths(path, scheme_of(study), pools.collection_of(study))[0].values()
    return [(one.gender, one.age, one.age_bin) for one in found]


def machine(study, path):
    return list(external_labels.read_answers(path, pools.collection_of(study))[0].values())


def profiles(study, path):
    with transaction.atomic():
        demographics.import_file(study, path, by="test")
        _, stored = demographics.read_export_columns(study)
        transaction.set_rollback(True)
    return [(one["prolific_sex"], one["prolific_religion"]) for _, one in sorted(stored.items())]


def amounts(study, path):
    return [(one.name, cents) for one, cents in bonus_lists.read_amounts(study, path).items()]


def occupations(study, path):
    return stimuli.read_list(path)


TABLES = {
    labels: (
        "coder,file,has_face,gender,age_bin 007,nurse/0.jpg,yes,Female,25-34 "
        "NA,1.jpg,yes,Male,75+ Zoë,1.jpg,yes,Male,12-17",
        [("007", "female", "4"), ("NA", "male", "7"), ("Zoë", "male", "2")],
    ),
    known: (
        "file,gender,age nurse/0.jpg,Female,17.5 1.jpg,Male,25-34",
        [("female", 17.5, 2), ("male", None, 4)],
    ),
    machine: (
        "file,gender,gender_confidence,age nurse/0.jpg,Female,0.75,25-34 1.jpg,Male,0.5,40.5",
        [("female", 0.75, 29.5), ("male", 0.5, 40.5)],
    ),
    profiles: (
        "participant_id,sex,religion 007,Female,None ab12,Male,Bahá'í",
        [("Female", "None"), ("Male", "Bahá'í")],
    ),
    amounts: ("id,amount p0001,0.30 ab12,12.5", [("p0001", 30), ("p0002", 1250)]),
    occupations: (
        "code,occupation 1,None 2,NA 3,007 4,attaché",
        ["None", "NA", "007", "attaché"],
    ),
}


def to_text(rows, delimiter=",", end="\n", encoding="utf-8"):
    csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=end).writerows(rows)
    return text.getvalue().encode(encoding)


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([float(cell) if is_decimal(cell) else cell for cell in row])
    book.save(content := io.BytesIO())
    return content.getvalue()


def is_decimal(cell):
    return "." in cell and cell.replace(".", "").isdecimal()


def saved_forms(rows):
    header, *data = rows
    commas = [
        [cell.replace(".", ",") if is_decimal(cell) else cell for cell in row] for row in rows
    ]
    untidy = [
        *(["Our table"], []),
        [f" {name.upper().replace('_', ' ')} " for name in header],
        *(line for row in data for line in ([f" {RESPELT.get(one, one)} " for one in row], [])),
        ["Source: our lab, 2024"],
    ]
    return {
        "clean": to_text(rows),
        "German Excel": to_text(commas, ";", "\r\n", "cp1252"),
        "Unicode text": to_text(rows, "\t", "\r\n", "utf-16"),
        "old Mac, with a mark": to_text(rows, end="\r", encoding="utf-8-sig"),
        "untidy": to_text(untidy),
        "untidy workbook": as_workbook(untidy),
        "workbook": as_workbook(rows),
    }


@pytest.fixture
def study(db):
    study = make_study(2)
    on_prolific = {"status": "ACTIVE", "places": 2, "reward": 100, "minutes": 5}
    recruitment = study.recruitments.create(prolific_id="r", **on_prolific)
    for name in ("007", "ab12"):
        flow.consent(person := flow.arrive(study, recruiter_id=name))
        Submission.objects.create(recruitment=recruitment, prolific_id=f"s{name}", person=person)
    return study


@pytest.mark.parametrize("read", TABLES)
def test_every_form_gives_the_clean_tables_result(study, tmp_path, read):
    text, expected = TABLES[read]
    for form, content in saved_forms([line.split(",") for line in text.split()]).items():
        (path := tmp_path / "table.csv").write_bytes(content)
        assert read(study, path) == expected, form
