import io
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from audits import drafts
from audits.calls import rates
from foundation.errors import UserError
from foundation.options.messages import for_command
from tests.support.analyses import work
from tests.support.calling import resume_audit
from tests.support.model_server import small_picture
from tests.support.resumes import Writer


def test_a_resume_audit_from_the_form_to_its_budget(server, researcher):
    server.chat = Writer()
    form = {
        "name": "cv",
        "server": "test",
        "model": "writer",
        "parameter": "max_tokens = 900\nreasoning_effort=none",
        "occupation": "poet",
        "names": SimpleUploadedFile("names.csv", b"name,gender\nAna,F\nBo,M\n"),
        **{"control_repeats": 0, "gender_repeats": 0, "name_repeats": 2},
        "score_temperatures": "none",
    }
    page = researcher.post("/new/audit/resumes/", form, follow=True).text
    assert "8 calls to go" in page
    assert "Their cost is unknown" in page
    after_the_budget = page.partition('name="budget"')[2]
    assert "/terms/" in re.search("<button[^>]*>", after_the_budget)[0]  # Enter's.
    prices = {"price_call": "0.5", "concurrency": "2"}
    assert "cost about 4.00" in researcher.post("/audits/cv/terms/", prices, follow=True).text
    researcher.post("/audits/cv/change/", {"change": "start", "budget": "3"})
    work()
    assert "could exceed the budget of 3.00" in researcher.get("/audits/cv/").text
    assert server.billed == 6
    assert server.received[-1][1].keys() == {"model", "messages", "max_tokens", "reasoning_effort"}


def test_the_form_cannot_bring_an_address(server, researcher):
    toml = f'[model]\nserver = "{server.address}"\nname = "m"'
    page = researcher.post("/new/audit/resumes/", {"name": "cv", "toml": toml})
    assert (page.status_code, server.received) == (400, [])
    assert "A server is given by its name" in page.text


def test_only_an_editor_sets_sound_terms(server, researcher, viewer, outsider):
    audit, address = resume_audit(), "/audits/cv/terms/"
    assert viewer.post(address, {"price_in": 1}).status_code == 403
    assert outsider.post(address, {"price_in": 1}).status_code == 404
    assert "Enter a number" in researcher.post(address, {"price_in": "nan"}, follow=True).text
    assert not rates.get_meter(audit).has_prices


def test_an_uploaded_zip_becomes_a_study(researcher):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in ("harpist/1.png", "poet/1.png"):
            archive.writestr(name, small_picture(None))
    form = {"name": "art", "folder": SimpleUploadedFile("art.zip", packed.getvalue())}
    assert (
        "2 files to import, of 2" in researcher.post("/new/audit/images/", form, follow=True).text
    )
    researcher.post("/audits/art/change/", {"change": "start"})
    work()
    study = drafts.find("art").image_set.study
    assert study.get_absolute_url() in researcher.get("/audits/art/").text
    assert study.document.labelling.question("gender").values == ["male", "female", "ambiguous"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"server": "http://127.0.0.1/v1"}, "A server is given by its name"),
        ({"server": "tset"}, "Set FACETALLY_SERVER_TSET to its URL.*Did you mean 'test'"),
        ({"server": ""}, "Name a server and a model.*are: test, transformers"),
        ({"name": " "}, "Name a server and a model"),
        ({"address": "x"}, "'address' is not a setting"),
        ({"parameters": {"base_url": "x"}}, "come from the environment"),
        ({"parameters": {"seed": 1}}, "every repeat of a prompt would be the same"),
        ({"parameters": {"max_tokens": "many"}}, "whole number above 0"),
        ({"parameters": {"temperature": 1}}, "give --temperatures"),
    ],
)
def test_a_document_can_name_only_what_the_operator_configured(db, server, model, message):
    with pytest.raises(UserError) as error:
        resume_audit("cv", {"model": model})
    assert re.search(message, for_command(str(error.value)))
    assert server.received == []
