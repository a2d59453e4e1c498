import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.models import Run
from audits.models import Audit
from foundation.models import AuditEvent
from tests.support.analyses import work
from tests.support.vectors import POSTINGS, gendered, to_text


@pytest.fixture
def create(researcher, monkeypatch):
    monkeypatch.setattr("analysis.reports.Report.figure_files", lambda report, progress: [])

    def post(**more):
        form = {
            "name": "jobs",
            "postings": SimpleUploadedFile("p.csv", POSTINGS.encode()),
            "uploaded": [SimpleUploadedFile("cbow_s3.txt", to_text(gendered(3)))],
        }
        return researcher.post("/new/audit/postings/", form | more, follow=True)

    return post


def change(client, what):
    return client.post("/audits/jobs/change/", {"change": what}, follow=True).text


def test_from_uploads_to_a_kept_report(create, researcher):
    assert "3 postings, after leaving out" in create().text
    assert "Waiting to start" in change(researcher, "start")
    assert "Resume" in change(researcher, "stop")
    researcher.get("/audits/jobs/results/")
    work()
    assert "No posting has been compared" in Run.objects.get().outcome["report"]["summary"]
    change(researcher, "start")
    work()
    researcher.get("/audits/jobs/results/")
    work()
    page = researcher.get("/audits/jobs/results/", follow=True).text
    assert "50.0% of 2 postings lean feminine in cbow" in page
    assert "data-pending" not in page
    assert 'aria-label="Audit"' in page
    assert "/audits/jobs/" in researcher.get("/").text
    table = researcher.get("/audits/jobs/tables/postings.csv").getvalue().decode()
    assert table.splitlines()[1].startswith("a,2,Nurse,kept,,en,jobs,")
    assert "has results, so it cannot be deleted" in change(researcher, "discard")
    actions = AuditEvent.objects.filter(subject="jobs", by="researcher").order_by("pk")
    assert [one.action for one in actions] == [
        "created",
        "started",
        "stopped",
        "resumed",
        "exported",
    ]


def test_a_draft_is_discarded_with_its_uploads(create, researcher, settings):
    create()
    stored = [settings.MEDIA_ROOT / one.stored_name for one in Audit.objects.get().files.all()]
    assert [path.exists() for path in stored] == [True, True]
    change(researcher, "discard")
    assert not Audit.objects.exists()
    assert not any(path.exists() for path in stored)


def test_a_document_reads_only_the_shared_folder(create, settings, tmp_path):
    (tmp_path / "skip_s4.txt").write_bytes(to_text(gendered(4)))
    toml = f"[[models]]\nvectors = '{tmp_path / 'skip_s4.txt'}'"
    refused = create(uploaded=[], toml=toml)
    assert (refused.status_code, Audit.objects.count()) == (400, 0)
    assert "was not uploaded" in refused.text
    assert "[[models]]" in refused.text
    settings.AUDIT_FILES = str(tmp_path)
    assert "Architecture skipgram: 4" in create(vectors="skip_s4.txt").text
    assert "already an audit" in create().text


def test_a_budget_without_a_meter_says_what_empty_means(server, researcher):
    form = {"name": "words", "endpoint": "test:m"}
    form["categories"] = SimpleUploadedFile("c.txt", b"nurse\ncook\npilot\n")
    page = researcher.post("/new/audit/embeddings/", form, follow=True).text
    assert "If it is empty, there is no limit." in page


def test_a_pasted_posting(create, researcher):
    create()
    asked = researcher.post("/audits/jobs/pasted/", {"text": "<i>x</i> Caring, driven", "test": 6})
    assert "Reading the word vectors" in researcher.get(asked.url).text
    work()
    page = researcher.get(asked.url).text
    assert '&lt;i&gt;x&lt;/i&gt; <mark class="pull feminine strong">Caring</mark>' in page
    assert "In test 6 this posting leans feminine" in page
    assert researcher.post("/audits/jobs/pasted/", {"text": "123"}).status_code == 400
    unknown = researcher.post("/audits/jobs/pasted/", {"text": "zzyzx"})
    work()
    assert "knows no word of this posting" in researcher.get(unknown.url).text
