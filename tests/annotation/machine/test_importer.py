import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.machine.models import MachineCoder, MachineLabel
from foundation.errors import UserError
from tests.support.analyses import work
from tests.support.machine import FACE, OTHER_FACE, add_image, photos
from tests.support.models import saved

REKOGNITION = """\
file,Gender.Value,Gender.Confidence,AgeRange.Low,AgeRange.High,BoundingBox.Left,BoundingBox.Top,\
BoundingBox.Width,BoundingBox.Height
bucket/0.jpg,Female,99.5,20,30,0.39,0.04,0.22,0.14
bucket/1.jpg,Male,80,40,50,0.04,0.05,0.16,0.1
bucket/1.jpg,Female,60,10,14,0.4,0.05,0.2,0.12
bucket/1.jpg,Male,70,10,14,0.7,0.7,0.2,0.12
bucket/2.jpg,Male,70,10,14,0.4,0.05,0.2,0.12
bucket/9.jpg,Male,70,10,14,0.4,0.05,0.2,0.12
"""


@pytest.fixture
def bring(models, command, tmp_path):
    add_image(), add_image(faces=[FACE, OTHER_FACE]), add_image(faces=[])
    return lambda text: command(
        "machine", "import", "photos", saved(tmp_path, text), "--model", "service"
    )


def stored():
    return list(
        MachineLabel.objects.order_by("face").values_list("gender", "confidence", "raw_age")
    )


def test_rekognitions_rows_find_their_faces_by_their_boxes(bring):
    assert bring(REKOGNITION) == (
        "Imported 3 machine labels from table.csv. Rows left out: 1 (no face was found at its "
        "box); 1 (no face was found in the image); 1 (the collection has no such file).\n"
    )
    assert stored() == [("female", 0.995, 25), ("female", 0.6, 12), ("male", 0.8, 45)]


def test_an_age_range_a_percentage_and_a_signed_address_are_read(bring):
    bring(
        "url,dominant_gender,gender_confidence,age\nhttps://b.example/%30.jpg?s=1,Man,90%,20-29\n"
    )
    assert stored() == [("male", 0.9, 24.5)]


def test_a_table_without_genders_says_so(bring):
    assert "no gender for 1 of them" in bring("file,Geschlecht,age\n0.jpg,f,30\n")


def test_importing_again_replaces_labels_and_voids_the_calibration(bring, researcher):
    bring(REKOGNITION)
    MachineCoder.objects.update(calibration={"line": {}})
    assert "1 (the image has several faces, and" in bring("file,gender\n0.jpg,M\n1.jpg,F\n")
    assert (stored()[0], MachineCoder.objects.get().calibration) == (("male", None, None), None)
    assert "labelled 3 of 3 faces" in researcher.get("/collections/photos/machine/").text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,gender\n0.jpg,f\n1.jpg,0\n", "row 3: the gender '0' must be written as female"),
        ("file,gender\n0.jpg,f\n0.jpg,m\n", "rows 2 and 3: one face has two answers"),
        ("file,age\n0.jpg,200\n", "row 2: an age is not from 0 to 122"),
        ("file,age\n0.jpg,old\n", "row 2: 'old' is not a number"),
        ("file,age\n0.jpg,09-Mar\n", "row 2: '09-Mar' is a date"),
        ("file,age_low\n0.jpg,20\n", "needs both its low end and its high end"),
        ("face,gender\n987654,f\n", "has no face 987654"),
        ("file,mood\n0.jpg,calm\n", "needs a column called gender or age"),
        ("file,gender\n7.jpg,f\n", "no row that can be used: the collection has no such file"),
    ],
)
def test_a_faulty_table_stores_nothing(bring, text, message):
    with pytest.raises(UserError, match=message):
        bring(text)
    assert not MachineCoder.objects.exists()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (REKOGNITION, "Imported 3 machine labels from aws.csv"),
        ("a,b\n1,2\n", "aws.csv needs a column"),
    ],
)
def test_the_console_imports_by_a_job_and_keeps_no_file(bring, researcher, text, shown):
    table = SimpleUploadedFile("aws.csv", text.encode())
    address = f"{photos().get_absolute_url()}machine/"
    researcher.post(address, {"start": "import", "model": "rekognition", "table": table})
    assert "Importing labels" in researcher.get(address).text
    work()
    assert shown in researcher.get(address).text
    assert default_storage.listdir("intakes") == ([], [])
