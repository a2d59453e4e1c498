from urllib.parse import urlsplit

import pytest

from crowd import recruiters
from crowd.participants import personal_links
from foundation.errors import UserError
from tests.support.labelling import make_study
from tests.support.visitors import PROLIFIC, Visitor

pytestmark = pytest.mark.django_db

PAGE = "/studies/faces/recruiting/"


@pytest.fixture
def study():
    return make_study(recruiting={"recruiter": "links"})


def test_a_link_leads_to_its_own_record_and_a_name_does_not(study, command):
    printed = command("people", "links", "faces", "Coder A (lab)", "Coder B")
    first, second = (f"?{urlsplit(line.split(chr(9))[1]).query}" for line in printed.splitlines())
    visitor = Visitor(study, first)
    visitor.start()

    assert Visitor(study, first).path == visitor.path != Visitor(study, second).path
    for query in ("", "?id=Coder B", "?key=Coder B", first[:-1], "?key=%00"):
        assert Visitor(study, query).page == "refused"
    listed = [line.split("\t") for line in command("people", "links", "faces").splitlines()]
    assert [[name, *rest] for name, _, *rest in listed] == [
        ["Coder A (lab)", "p0001", "started"],
        ["Coder B", "", "arrived"],
    ]


def test_the_console_makes_a_link_a_name_and_keeps_those_that_exist(study, researcher):
    researcher.post(f"{PAGE}links/", {"names": "Coder A\r\n\r\n  coder  a \r\n=Coder B\r\n"})
    key = study.personal_links.first().key
    page = researcher.post(f"{PAGE}links/", {"names": "CODER A\nCoder C"}, follow=True).text

    names = list(study.personal_links.values_list("name", flat=True))
    assert names == ["Coder A", "=Coder B", "Coder C"]
    assert "Created 1 new link." in page and f"?key={key}" in page
    assert key in researcher.get(f"{PAGE}links.csv").getvalue().decode()
    events = study.project.audit_events.filter(action="issued").order_by("pk")
    assert [one.detail for one in events] == ["2 personal links", "1 personal link"]


@pytest.mark.parametrize("names", [" \n", "Coder A\n" + "x" * 101, "Coder\x07A", "p0002"])
def test_unusable_names_make_no_link(study, researcher, names):
    assert researcher.post(f"{PAGE}links/", {"names": names}).status_code == 400
    assert not study.personal_links.exists()


def test_only_a_study_of_personal_links_has_them(command):
    make_study()
    with pytest.raises(UserError, match='recruiter = "links"'):
        command("people", "links", "faces", "Coder A")


def test_a_viewer_sees_no_link_and_no_code(study, researcher, viewer):
    [link] = personal_links.issue_links(study, ["Coder A"], by="researcher")
    code = recruiters.get_codes(make_study(name="paid", **PROLIFIC)).finished

    for page, secret in [(PAGE, link.key), ("/studies/paid/recruiting/", code)]:
        assert secret in researcher.get(page).text and secret not in viewer.get(page).text
    assert viewer.get(f"{PAGE}links.csv").status_code == 403
    assert viewer.post(f"{PAGE}links/", {"names": "Coder B"}).status_code == 403
