import csv
import html
import io
import logging
import re
from datetime import timedelta

import pytest
from django.contrib import auth
from django.test import Client
from django.utils import timezone

from foundation.accounts import audit_log, invitations, projects, researchers
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.logs import RedactionFilter
from foundation.models import Invitation, Project, Researcher

PASSWORD = "a long test password"
NEW_ACCOUNT = {"username": "colleague", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def project(researcher):
    return researchers.default_project()


def invite(client, project, role="viewer"):
    page = client.post(f"/projects/{project.pk}/invitations/", {"role": role, "note": "the RA"})
    return re.search(r"http://testserver(/invitation/\w+/)", page.text)[1]


def roles(project):
    return dict(project.memberships.values_list("researcher__username", "role"))


def events(project):
    return list(project.audit_events.order_by("pk").values_list(*list(audit_log.COLUMNS)[1:]))


def member_path(project, username, action):
    return (
        f"/projects/{project.pk}/members/{Researcher.objects.get(username=username).pk}/{action}/"
    )


def said(client, path, **form):
    return html.unescape(client.post(path, form, follow=True).text)


def test_a_project_is_created_renamed_and_listed(researcher, project):
    researcher.post("/projects/", {"name": "  Ads  <2027> "})
    new = Project.objects.get(name="Ads <2027>")
    researcher.post(f"/projects/{new.pk}/name/", {"name": "Adverts"})
    assert roles(new) == {"researcher": "owner"}
    assert re.findall(r"<h3>(\w+) <span", researcher.get("/team/").text) == ["Main", "Adverts"]
    assert events(new) == [
        ("researcher", "created project", "Ads <2027>", ""),
        ("researcher", "renamed project", "Adverts", "was Ads <2027>"),
    ]


@pytest.mark.parametrize(
    ("name", "problem"),
    [(" ", "needs a name"), ("x" * 101, "up to 100"), ("a\0", "printable"), ("MAIN", "already")],
)
def test_a_bad_name_is_refused(researcher, project, name, problem):
    assert problem in said(researcher, "/projects/", name=name)
    assert Project.objects.count() == 1


def test_a_link_makes_one_account_with_its_role(researcher, project, client):
    link = invite(researcher, project, "editor")
    assert "an editor" in client.get(link).text
    assert "too short" in client.post(link, NEW_ACCOUNT | {"password1": "a", "password2": "a"}).text
    assert "already exists" in client.post(link, NEW_ACCOUNT | {"username": "Researcher"}).text
    assert client.post(link, NEW_ACCOUNT)["Location"] == "/"
    assert auth.get_user(client).username == "colleague"
    assert Client().post(link, NEW_ACCOUNT | {"username": "late"}).status_code == 410
    assert roles(project) == {"researcher": "owner", "colleague": "editor"}
    assert events(project) == [
        ("researcher", "invited", "the RA", "as editor"),
        ("colleague", "accepted invitation", "the RA", "as editor"),
    ]


def test_an_existing_account_signs_in_and_joins(researcher, project, client):
    Researcher.objects.create_user("colleague", password=PASSWORD)
    link = invite(researcher, project)
    assert f"/sign-in/?next={link}" in client.get(link).text
    form = {"username": "colleague", "password": PASSWORD}
    assert "Join as colleague" in said(client, f"/sign-in/?next={link}", **form)
    assert "colleague" not in roles(project)
    assert "You have joined Main" in said(client, link)
    assert roles(project)["colleague"] == "viewer"


def test_a_member_who_tries_the_link_keeps_their_role_and_the_link(researcher, project):
    link = invite(researcher, project)
    assert "already" in researcher.post(link).text
    assert roles(project) == {"researcher": "owner"}
    assert Client().post(link, NEW_ACCOUNT).status_code == 302


def test_two_who_hold_the_form_at_once_make_one_account(researcher, project):
    invitation = invitations.find(invite(researcher, project).split("/")[2])
    invitations.accept(invitation, Researcher(username="first"))
    with pytest.raises(UserError, match="has been used"):
        invitations.accept(invitation, Researcher(username="second"))
    assert Researcher.objects.count() == 2


@pytest.mark.parametrize("end", ["expired", "cancelled", "demoted", "removed"])
def test_a_link_stops_working(researcher, project, end):
    link = invite(researcher, project)
    project.members.add(Researcher.objects.create_user("second owner"))
    if end == "expired":
        Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif end == "cancelled":
        researcher.post(f"/projects/{project.pk}/invitations/{Invitation.objects.get().pk}/cancel/")
    else:
        action = "role" if end == "demoted" else "remove"
        researcher.post(member_path(project, "researcher", action), {"role": "editor"})
    answer = Client().post(link, NEW_ACCOUNT)
    assert (answer.status_code, "ask an owner" in answer.text) == (410, True)


def test_a_link_is_shown_once_and_neither_stored_nor_logged(researcher, project):
    token = invite(researcher, project).split("/")[2]
    record = logging.makeLogRecord({"msg": f"Failed: /invitation/{token}/"})
    RedactionFilter().filter(record)
    page = researcher.get(project.get_absolute_url()).text
    assert "the RA" in page
    assert token not in f"{page} {Invitation.objects.values()} {events(project)} {record.msg}"


def test_no_link_makes_an_owner(researcher, project):
    path = f"/projects/{project.pk}/invitations/"
    assert "editor or a viewer" in said(researcher, path, role="owner")
    assert not Invitation.objects.exists()


def test_a_project_always_keeps_an_owner(researcher, viewer, project):
    for action in ("role", "remove"):
        path = member_path(project, "researcher", action)
        assert "only owner" in said(researcher, path, role="viewer")
    promote = member_path(project, "viewer", "role")
    assert "must be owner, editor or viewer" in said(researcher, promote, role="admin")
    researcher.post(promote, {"role": "owner"})
    assert researcher.post(member_path(project, "researcher", "remove"))["Location"] == "/"
    assert roles(project) == {"viewer": "owner"}
    assert events(project) == [
        ("researcher", "changed role", "viewer", "from viewer to owner"),
        ("researcher", "removed member", "researcher", ""),
    ]


def test_a_removed_member_is_out_at_once(researcher, viewer, project):
    assert viewer.get(project.get_absolute_url()).status_code == 200
    researcher.post(member_path(project, "viewer", "remove"))
    assert viewer.get(project.get_absolute_url()).status_code == 404
    assert "You are in no project" in viewer.get("/").text


def test_an_editor_can_leave_but_not_manage_the_team(researcher, viewer, project):
    projects.change_role(project, auth.get_user(viewer), "editor", by="researcher")
    invite(researcher, project)
    paths = [
        f"/projects/{project.pk}/name/",
        f"/projects/{project.pk}/invitations/",
        f"/projects/{project.pk}/invitations/{Invitation.objects.get().pk}/cancel/",
        member_path(project, "viewer", "role"),
        member_path(project, "researcher", "remove"),
    ]
    form = {"name": "Mine", "role": "viewer"}
    assert [viewer.post(path, form).status_code for path in paths] == [403] * 5
    viewer.post(member_path(project, "viewer", "remove"))
    assert roles(project) == {"researcher": "owner"}


def test_an_event_is_undone_with_its_change(project):
    with pytest.raises(UserError), writing():
        audit_log.record(project, by="researcher", action="opened", subject="faces")
        raise UserError
    assert events(project) == []


def test_the_log_is_paged_searched_and_exported(viewer, project):
    for number in range(101):
        audit_log.record(
            project, by="ed", action="excluded", subject="faces", detail=f"p{number:04}"
        )
    path = f"/projects/{project.pk}/log"

    def shown(query):
        return re.findall(r">(p\d{4})<", viewer.get(f"{path}/?{query}").text)

    assert (shown("")[0], len(shown("")), shown("page=2")) == ("p0100", 100, ["p0000"])
    assert shown("q=Excluded+p0042") == ["p0042"]
    rows = list(csv.reader(io.StringIO(viewer.get(f"{path}.csv").getvalue().decode())))
    assert (rows[0], len(rows)) == (list(audit_log.COLUMNS), 103)
    assert rows[-1][1:] == ["viewer", "exported", "Main", "log.csv"]
    assert viewer.get(f"{path}.parquet").getvalue().startswith(b"PAR1")
    assert viewer.get(f"{path}.exe").status_code == 404
