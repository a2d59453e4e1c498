import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from rest_framework.test import APIClient, APIRequestFactory, force_authenticate

from analysis import kinds
from analysis.models import Run, Upload
from analysis.web.api import views
from facetally.models import ApiToken
from foundation.errors import UserError
from foundation.models import Researcher
from tests.support.analyses import HEIGHTS, RATINGS, upload, work
from tests.support.labelling import labelled_study, make_study

AGREEMENT = "/api/kinds/agreement/analyses/"


@pytest.fixture
def api(researcher, command, mean):
    token = command("token", "create", "tests", "--user", "researcher").strip()
    return with_token(token)


def with_token(token):
    client = APIClient(headers={"Authorization": f"Bearer {token}"})
    client.default_format = "json"
    return client


def start_mean(mean, body):
    request = APIRequestFactory().post("/", body, format="json")
    force_authenticate(request, Researcher.objects.get(username="researcher"))
    return views.start_view(mean).as_view()(request)


def test_several_inputs_with_a_column_chosen_for_one(api):
    study = labelled_study(2)
    file = upload(RATINGS.replace("gender", "Q1"), "old.csv")
    body = {
        "files": [file.pk],
        "more": [{"study": study.name}],
        "columns": {"old.csv:gender": "Q1"},
    }

    started = api.post(AGREEMENT, {**body, "settings": {"same_faces": False}})
    work()

    read_as = api.get(started.json()["url"]).json()["result"]["read_as"]
    assert [one["roles"]["gender"] for one in read_as["inputs"]] == ["gender", "Q1"]
    assert read_as["faces"] == 5


def test_a_file_is_uploaded_analysed_and_polled_to_the_commands_numbers(api, command, tmp_path):
    sent = {"file": SimpleUploadedFile("ratings.csv", RATINGS.encode())}
    file = api.post("/api/files/", sent, format="multipart").json()
    started = api.post(AGREEMENT, {"files": [file["id"]]})
    assert started.status_code == 202
    assert (started.json()["state"], started.json()["result"]) == ("queued", None)
    work()
    done = api.get(started.json()["url"]).json()
    (tmp_path / "ratings.csv").write_text(RATINGS)
    printed = command("analyze", "agreement", tmp_path / "ratings.csv", "--json")
    assert (done["state"], done["current"], done["result"]) == ("done", True, json.loads(printed))
    again = api.post(AGREEMENT, {"files": [file["id"]]})
    assert (again.status_code, again.json()) == (200, done)
    assert api.delete(f"/api/files/{file['id']}/").status_code == 204
    assert api.get(done["url"]).status_code == 404


def test_settings_columns_tables_and_figures(api, mean):
    labelled_study(2)
    file = upload(HEIGHTS)
    plain = {"draw": True, "places": 2, "between": [1, 2], "words": ["a, b"], "by": None}
    settings = {**plain, "more": [{"file": file.pk}, {"study": "faces"}]}
    body = {"files": [file.pk], "columns": {"value": "weight"}, "settings": settings}
    address = start_mean(mean, body).data["url"]
    work()
    done = api.get(address).json()
    assert (done["result"]["mean"], done["result"]["more"]) == (20, [3, 6])
    assert done["result"]["settings"].items() >= plain.items()
    table = api.get(done["tables"]["values"], headers={"Accept": "text/csv"})
    assert table.getvalue().split()[1] == b"ash,10.0,false,false"
    assert api.get(done["figures"]["mean"]["png"]).getvalue().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"settings": {"scael": 2}}, "Did you mean 'scale'?"),
        ({"settings": {"scale": 0}}, "greater than 0"),
        ({"settings": {"matches": "matches.csv"}}, "Expected a dictionary"),
        ({"settings": {"matches": {}}}, "either a file or a study"),
        ({"settings": {"between": [1]}}, "at least 2 elements"),
        ({"columns": {"vlaue": "x"}}, "Did you mean 'value'?"),
        ({"files": [10**30]}, "does not exist"),
        ({"files": [[1]]}, "valid integer"),
        ({"files": []}, "Choose a study, a collection or files"),
        ({"study": "absent"}, "does not exist"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(api, mean, body, message):
    refused = start_mean(mean, {"files": [upload(HEIGHTS).pk], **body})
    assert (refused.status_code, Run.objects.count()) == (400, 0)
    assert message in json.dumps(refused.data)


def test_data_that_cannot_be_analysed_fails_with_a_message(api):
    address = api.post(AGREEMENT, {"files": [upload("face,gender\n1,7\n").pk]}).json()["url"]
    work()
    failed = api.get(address).json()
    assert (failed["state"], failed["result"]) == ("failed", None)
    assert "table.csv" in failed["error"]


def test_kinds_describe_their_roles_and_settings(api):
    listed = {kind["name"]: kind for kind in api.get("/api/kinds/").json()}
    assert list(listed) == list(kinds.all_kinds())
    assert listed["mean"] == api.get("/api/kinds/mean/").json()
    assert listed["mean"]["designs"] == ["face-labelling"]
    assert listed["mean"]["roles"]["value"]["usual_names"] == ["height", "age_bin"]
    places = listed["mean"]["settings"][3]
    assert (places["shape"], places["choices"], places["default"]) == ("choice", [1, 2], 1)


def test_a_study_lists_its_tables(api):
    labelled_study(2)
    (study,) = api.get("/api/studies/").json()["results"]
    assert len(api.get(study["tables"]["labels"]).getvalue().splitlines()) == 7


def test_only_a_projects_members_reach_its_data(api, researcher, outsider):
    make_study()
    file = upload(RATINGS)
    run = api.post(AGREEMENT, {"files": [file.pk]}).json()["id"]
    lists = ["analyses/", "files/", "studies/"]
    own = [f"analyses/{run}/", f"files/{file.pk}/", f"files/{file.pk}/content/", "studies/faces/"]
    own.append("studies/faces/tables/labels.csv")
    for address in [*lists, *own, "kinds/", "schema/"]:
        seen = researcher.get(f"/api/{address}")
        assert (seen.status_code, bool(seen.getvalue())) == (200, True), address
        assert APIClient().get(f"/api/{address}").status_code == 401, address
    assert {outsider.get(f"/api/{address}").json()["count"] for address in lists} == {0}
    assert {outsider.get(f"/api/{address}").status_code for address in own} == {404}
    assert {outsider.delete(f"/api/{address}").status_code for address in own[:2]} == {404}
    assert outsider.post("/api/studies/faces/pack/").status_code == 404
    for body in ({"files": [file.pk]}, {"study": "faces"}):
        assert outsider.post(AGREEMENT, body, "application/json").status_code == 400
    sent = {"file": SimpleUploadedFile("a.csv", b"a"), "project": file.project_id}
    assert outsider.post("/api/files/", sent).status_code == 404
    assert (Run.objects.count(), Upload.objects.count()) == (1, 1)


def test_a_session_needs_its_csrf_token_to_write(researcher):
    client = APIClient(enforce_csrf_checks=True)
    client.force_login(Researcher.objects.get())
    assert "CSRF" in client.post(AGREEMENT, {}, format="json").json()["detail"]


def test_a_token_is_stored_hashed_and_can_be_revoked(researcher, command):
    token = command("token", "create", "laptop").strip()
    assert token[3:] not in str(ApiToken.objects.values().get())
    assert command("token", "list").startswith("laptop")
    with pytest.raises(UserError, match="'laptop' already"):
        command("token", "create", "laptop")
    assert with_token(token).get("/api/kinds/").status_code == 200
    command("token", "revoke", "laptop")
    assert with_token(token).get("/api/kinds/").status_code == 401


def test_the_schema_is_valid_and_has_every_kinds_settings(researcher):
    schema = researcher.get("/api/schema/").json()
    validate_schema(schema)
    assert not GENERATOR_STATS
    assert schema["components"]["securitySchemes"]["tokenAuth"]["scheme"] == "bearer"
    for name, kind in kinds.all_kinds().items():
        assert "post" in schema["paths"][f"/api/kinds/{name}/analyses/"]
        settings = f"{name.title().replace('-', '')}SettingsRequest"
        described = schema["components"]["schemas"].get(settings, {}).get("properties", {})
        assert list(described) == [option.name for option in kind.options.describe()]
