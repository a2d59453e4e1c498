"""The researcher's pages for a labelling study, and who may open them."""

import pytest

from corpus.models import Face, Report
from corpus.moderation import reports
from crowd.models import ExclusionEvent, Person, Study
from tests.support.labelling import Coder, labelled_study, make_study

PAGES = [
    *(f"/studies/faces/{page}" for page in ("", "progress/", "people/", "data/", "study.toml")),
    *(f"/studies/faces/{name}" for name in ("labels.csv", "coders.csv", "images.zip")),
    *("/collections/faces-photos/", "/collections/faces-photos/faces.csv"),
    *("/crops/{face}.jpg", "/images/{image}.jpg"),
]
ACTIONS = ["/studies/faces/state/", "/studies/faces/people/1/exclude/", "/reports/{report}/"]
FORM = {"change": "close", "reason": "careless", "decision": "removed"}


@pytest.fixture
def study(db):
    return labelled_study(2, files=True)


@pytest.fixture
def ids(study):
    reported, face = Face.objects.all()
    reports.report_face(reported.pk, reporter="p0001", reason="")
    return {"face": face.pk, "image": face.image_id, "report": Report.objects.get().pk}


@pytest.fixture
def coder_client(client, study):
    client.get(f"{study.arrival_path}?id=someone")
    return client


def decisions():
    excluded = Person.objects.get(number=1).excluded
    return Study.objects.get().state, excluded, Report.objects.get().decision


def test_only_the_projects_researchers_see_its_pages(ids, researcher, outsider, coder_client):
    for page in PAGES:
        path = page.format(**ids)
        own, other, coder = (one.get(path) for one in (researcher, outsider, coder_client))
        assert (own.status_code, other.status_code, coder.status_code) == (200, 404, 302), path
        assert own.getvalue() and coder.url.startswith("/sign-in"), path
    assert "faces-photos" not in outsider.get("/").text


def test_only_the_projects_researchers_change_anything(ids, researcher, outsider, coder_client):
    for action in ACTIONS:
        outsider.post(action.format(**ids), FORM)
        coder_client.post(action.format(**ids), FORM)
        researcher.get(action.format(**ids), FORM)
    assert decisions() == ("open", False, "")

    for action in ACTIONS:
        researcher.post(action.format(**ids), FORM)
    assert decisions() == ("closed", True, "removed")


def test_an_exclusion_needs_a_reason_is_recorded_and_can_be_undone(study, researcher):
    def act(verb, **form):
        text = researcher.post(f"/studies/faces/people/2/{verb}/", form, follow=True).text
        return text, researcher.get("/studies/faces/progress/").text

    assert "Give a reason" in act("exclude", reason=" ")[0]
    people, progress = act("exclude", reason="<i>careless</i>")
    assert "&lt;i&gt;careless" in people
    assert "0 of 2 faces resolved" in progress and "About 2 more labels" in progress
    assert "already excluded" in act("exclude", reason="again")[0]
    assert "2 of 2 faces resolved" in act("restore")[1]
    assert list(ExclusionEvent.objects.values_list("excluded", "by", "reason")) == [
        (True, "researcher", "<i>careless</i>"),
        (False, "researcher", ""),
    ]


def test_a_coder_is_found_by_name_id_or_code(researcher):
    study = make_study(1)
    Coder(study, "other").work()
    code = Coder(study, "wanted").work().person.completion_code

    for search in ("p0002", "wanted", code.lower()):
        text = researcher.get("/studies/faces/people/", {"q": search}).text
        assert code in text and "p0001" not in text


def test_the_list_of_coders_costs_the_same_for_any_number(researcher, django_assert_num_queries):
    study = make_study(1)
    Coder(study)
    with django_assert_num_queries(100, exact=False) as one:
        researcher.get("/studies/faces/people/")
    queries = len(one)
    for _ in range(3):
        Coder(study)

    with django_assert_num_queries(queries):
        assert "p0004" in researcher.get("/studies/faces/people/").text


def test_a_draft_has_its_pages_and_opens_from_them(researcher):
    study = make_study(draft=True)
    for page in ("", "people/", "data/", "labels.csv", "consensus.csv", "images.zip"):
        response = researcher.get(f"/studies/faces/{page}")
        assert response.status_code == 200 and response.getvalue()

    text = researcher.post("/studies/faces/state/", {"change": "open"}, follow=True).text

    assert study.arrival_path in text and "0 of 6 faces resolved" in text
