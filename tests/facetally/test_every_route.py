"""Every route, as a stranger, a worker, a viewer and another project's owner.

Routes are found in the URL configuration, and the strictest rules hold for any that is not listed
here. The project's owner goes first, to show that each address leads to something that exists.
tests/support/secret_project says how to give a new route its parameters.
"""

import json
import re
from functools import cache
from itertools import product

import pytest
from django.test import Client

from facetally import tokens
from tests.support.routes import all_routes, call, keys, paths

PUBLIC = {"sign-in/", "sign-out/", "healthz", "readyz"}
"""Besides these, only a route with a secret <token> answers someone who has not signed in."""
OWN_ACCOUNT = {
    "sign-in/",
    "sign-out/",
    "password/",
    "projects/",
    "tokens/",
    "tokens/<token_id>/revoke/",
}
"""Anyone who has an account may post to these."""
VIEWERS_MAY_POST = {
    "studies/<name>/preview/<arm>/",
    "studies/<name>/preview/<arm>/uploads",
    "studies/<name>/as-worker/<page>/",
    "studies/<name>/preview-desk/",
    "studies/<name>/preview-desk/answers",
    "studies/<name>/preview-desk/desk",
    "collections/<name>/find/",
    "studies/<name>/pack/",
    "api/studies/<name>/pack/",
    "analyses/<pk>/",  # For a pack; test_roles_and_exports.py covers the rest.
}
"""Previews and searches store nothing, and a pack is an export."""
KEPT_RESULTS = {
    "analysis_run",
    "analysis_run_uploads_read",
    "analysis_run_studies_read",
    "foundation_job",
}
AUDIT_LOG = "foundation_auditevent"
UNLOGGED = {"studies/<name>/prolific/sync/": {"crowd_recruitment"}}
"""Tables that a route may change with no entry in the log. This one notes when it synced."""
QUERY = "?recruiter_ids=1"
NOT_THERE = (404, 405, 410)
UPLOADS = {"api/files/", "api/collections/"}

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("every_route")]


def signed_in(account):
    client = Client(raise_request_exception=False)
    client.force_login(account)
    return client


def ask(secret, client, route, method, path, query="", project=None):
    """With a form or a body that names the secret project's things, to be put in `project`."""
    project = project or secret.project
    if method == "GET":
        return call(client, method, path + query)
    if not route.startswith("api/"):
        return call(client, method, path, data=secret.form(project))
    if route in UPLOADS and method == "POST":
        form = secret.form(project)
        return call(client, method, path, data={k: form[k] for k in ("name", "project", "file")})
    body = secret.bodies.get(route, {})
    body = body | ({"project": project.pk} if "project" in body else {})
    return call(client, method, path, data=json.dumps(body), content_type="application/json")


def methods(route):
    return ["GET", "POST", *(["PUT", "PATCH", "DELETE"] if route.startswith("api/") else [])]


@cache
def addresses(secret):
    """Each route, method and path, with what the owner gets, where that is something."""
    owner, found = signed_in(secret.owner), {}
    for route in all_routes():
        candidates = paths(route, secret.values)
        for method in methods(route):
            for path in candidates:
                answer = ask(secret, owner, route, method, path)
                if answer.status not in NOT_THERE:
                    found[route, method, path] = answer
                got = found.get((route, "GET", path))
                if answer.status == 405 or (method != "GET" and not _acts(answer, got)):
                    break  # Its other paths would add nothing.
            candidates = [
                path for path in candidates if (route, "GET", path) in found
            ] or candidates
    return found


def _acts(posted, got):
    """Whether this is more than a page that answers a POST as it does a GET."""
    same = got and (got.status, got.written) == (posted.status, posted.written)
    return posted.read_the_form or not same


def one_path_each(secret):
    """For those who are refused before anything is looked up."""
    return {(route, method): (route, method, path) for route, method, path in addresses(secret)}


def names_something(secret, route):
    return bool(set(keys(route, secret.values)) - secret.general)


def leaks(answer, words, *sent):
    """A page may repeat what it was sent, such as the address to come back to."""
    text = answer.text
    for echo in sorted((str(one) for one in sent if "hidden-" in str(one)), key=len, reverse=True):
        text = text.replace(echo.lower(), "")
    return [f"shows {text[max(0, text.find(w) - 30) :][:70]!r}" for w in words if w in text][:1]


def writes(answer, allowed=()):
    return [f"writes {sorted(left)}"] if (left := answer.written - set(allowed)) else []


def answers(answer, *allowed):
    return [] if answer.status in allowed else [f"answers {answer.status}"]


def assert_none(faults):
    """Pairs of a method and route, and what is wrong. The first of each is shown."""
    if first := dict(reversed(faults)):
        pytest.fail("\n".join(f"{where}: {first[where]}" for where in sorted(first)), pytrace=False)


def test_the_owner_reaches_every_route(secret):
    faults, reached = [], set()
    for (route, method, path), answer in addresses(secret).items():
        if answer.status >= 500:
            faults.append((f"{method} {route}", f"{path} answers {answer.status}"))
        if answer.status not in (401, 403) and not answer.location.startswith("/sign-in/?"):
            reached.add(route)
    for route in set(all_routes()) - reached:
        unknown = [key for key in keys(route, secret.values) if key not in secret.values]
        fault = f"has no values for {unknown}" if unknown else "finds nothing with its values"
        faults.append((route, f"{fault}. Add to secret.values in tests/support/secret_project/."))
    assert_none(faults)
    assert set(all_routes()) >= PUBLIC | OWN_ACCOUNT | VIEWERS_MAY_POST | UPLOADS


def test_the_walk_sees_secrets_and_changes_when_the_owner_asks(secret):
    got = {(method, path): answer for (_, method, path), answer in addresses(secret).items()}
    study, pack = "/studies/hidden-faces", f"/analyses/{secret.full_pack.pk}/files"
    holding = [
        f"{study}/people/",
        f"{study}/coders.csv",
        f"{study}/recruiting/",
        f"{study}/prolific/",
        f"/api{study}/",
    ]
    for path in [*holding, f"{pack}/hidden-faces-pack.zip"]:
        assert leaks(got["GET", path], secret.private), path
    assert got["GET", f"/crops/{secret.values['<face_id>'][0]}.jpg"].status == 200
    for path in (f"{study}/state/", f"/api{study}/close/", "/api/studies/"):
        assert "crowd_study" in got["POST", path].written, path
    assert "files" in got["POST", f"/files/{secret.table.pk}/delete/"].written


@pytest.mark.parametrize("who", ["stranger", "worker"])
def test_someone_without_an_account_gets_nothing(secret, who):
    client = Client(raise_request_exception=False)
    if who == "worker":
        client.get(secret.experiment.arrival_path, {"id": "a-worker"})
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret.worker.person.token}"
        assert f"person-{secret.experiment.pk}" in client.cookies
    words, faults = {"hidden-", *secret.private}, []
    for route, method, path in one_path_each(secret).values():
        if "<token>" in route:
            path = re.sub(r"^(/\w+/)[\w-]+", r"\g<1>" + "0" * 32, path)
        answer = ask(secret, client, route, method, path)
        found = leaks(answer, words, path) + writes(answer)
        if "<token>" in route:
            found += answers(answer, *range(300, 500))
        elif route not in PUBLIC and not answer.location.startswith("/sign-in/"):
            found += answers(answer, 401, 403)
        faults += [(f"{method} {route}", f"{path} {fault}") for fault in found]
    assert_none(faults)


def test_a_workers_own_link_shows_nothing_of_anyone_elses(secret):
    own = [secret.worker.person, secret.working_volunteer.person]
    values = secret.values | {"p/<token>": [person.token for person in own]}
    values["<task>"] = secret.coder.desk.tasks
    words = secret.private - {person.token for person in own} | {"hidden-owner", "hidden-photos"}
    client, faults = Client(raise_request_exception=False), []
    for route in (route for route in all_routes() if route.startswith("p/")):
        for path, method in product(paths(route, values), methods(route)):
            answer = ask(secret, client, route, method, path)
            found = leaks(answer, words) + answers(answer, *range(500))
            if re.search("<task>|_id>", route):  # It names another worker's face or upload.
                found += answers(answer, 404, 405) + writes(answer)
            faults += [(f"{method} {route}", fault) for fault in found]
    assert_none(faults)


def test_a_viewer_changes_nothing_and_gets_no_id_code_or_link(secret):
    client, faults, shown = signed_in(secret.viewer), [], set()
    for (route, method, path), owners in addresses(secret).items():
        if "<token>" in route or (route in OWN_ACCOUNT and method == "POST" and "<" not in route):
            continue
        answer = ask(secret, client, route, method, path)
        found = leaks(answer, secret.private) + writes(answer, KEPT_RESULTS | {AUDIT_LOG})
        found += answers(answer, *range(500))
        got = addresses(secret).get((route, "GET", path))
        if method == "GET" and answer.status == 200:
            shown.add(route)
            if answer.is_download:
                found += leaks(ask(secret, client, route, method, path, QUERY), secret.private)
        elif method != "GET" and route not in VIEWERS_MAY_POST and _acts(owners, got):
            found += answers(answer, *([404] if route in OWN_ACCOUNT else [403])) + writes(answer)
        faults += [(f"{method} {route}", f"{path} {fault}") for fault in found]
    assert_none(faults)
    assert shown >= {
        "studies/<name>/people/",
        "studies/<name>/<table>.<ending>",
        "api/studies/<name>/tables/<table>.<ending>",
        "crops/<face_id>.jpg",
    }


def test_another_projects_owner_gets_nothing(secret):
    by_page, by_token = signed_in(secret.outsider), Client(raise_request_exception=False)
    by_token.defaults["HTTP_AUTHORIZATION"] = f"Bearer {tokens.issue(secret.outsider, 'own')}"
    assert "other-trial" in by_token.get("/api/studies/").text
    words, faults = {"hidden-", *secret.private}, []
    for route, method, path in addresses(secret):
        if "<token>" in route:
            continue
        client = by_token if route.startswith("api/") else by_page
        answer = ask(secret, client, route, method, path, f"?project={secret.project.pk}")
        sent = [] if method == "GET" else secret.fields.values()
        found = leaks(answer, words, *sent)
        if names_something(secret, route):
            found += answers(answer, 404) + writes(answer)
        else:
            found += answers(answer, *range(500)) + ([] if route in OWN_ACCOUNT else writes(answer))
        faults += [(f"{method} {route}", f"{path} {fault}") for fault in found]
    assert_none(faults)


def test_a_project_of_ones_own_is_no_way_into_another(secret):
    """The address or the form starts in the outsider's project, and goes on to name ours."""
    own = secret.outsiders_values
    client, values, faults = signed_in(secret.outsider), secret.values | own, []
    words = {"hidden-", *secret.private}
    for route, method in one_path_each(secret):
        named = set(keys(route, values)) - secret.general
        by_id = named & own.keys() and "_id>" in route
        if route in OWN_ACCOUNT or (named - own.keys() and not by_id):
            continue
        for path in paths(route, values):
            answer = ask(secret, client, route, method, path, project=secret.other_project)
            found = leaks(answer, words, *([] if method == "GET" else secret.fields.values()))
            found += answers(answer, *([404] if by_id else range(500)))
            # A new study or analysis would be one of our faces or files.
            if by_id or (not named and answer.written & {"crowd_study", "analysis_run"}):
                found += writes(answer)
            faults += [(f"{method} {route}", f"{path} {fault}") for fault in found]
    assert_none(faults)


def test_every_download_and_change_of_the_owners_is_in_the_audit_log(secret):
    faults = []
    for (route, method, _), answer in addresses(secret).items():
        if "<token>" in route or route in OWN_ACCOUNT or AUDIT_LOG in answer.written:
            continue
        changed = answer.written - KEPT_RESULTS - UNLOGGED.get(route, set())
        if changed or answer.is_download:
            faults.append((f"{method} {route}", f"logs nothing of {sorted(changed) or 'its file'}"))
    assert_none(faults)


def test_no_request_leaves_its_ip_address_behind(secret):
    assert [key for key, answer in addresses(secret).items() if answer.keeps_the_address] == []
