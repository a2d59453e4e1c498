from django.core.files.base import ContentFile

from audits import drafts, kinds, runner
from audits.files import Origin
from audits.models import load_kinds
from audits.postings import explanations
from tests.support import vectors


def postings_audit(name, project):
    uploads = {
        "p.csv": ContentFile(vectors.POSTINGS.replace("Nurse", "hidden-title").encode()),
        "v.txt": ContentFile(vectors.to_text(vectors.gendered(3))),
    }
    audit = drafts.create(
        kinds.get_kind("postings"),
        name,
        {"postings": "p.csv", "models": [{"vectors": "v.txt"}]},
        origin=Origin(console=True, uploads=uploads),
        project=project,
    )
    runner.run_in_foreground(audit, lambda *progress: None)
    return audit


def add(secret):
    audit = postings_audit("hidden-audit", secret.project)
    pasted = explanations.request_explanation(audit, "hidden-posting for a nurse", 1, by="owner")
    explanations.explain_pasted(pasted.pk)
    secret.values["audits/<name>"] = [audit.name]
    secret.values["tables/<table>"] = [*secret.values.get("tables/<table>", []), "postings"]
    secret.values["<pasted_id>"] = [pasted.pk]
    secret.values["new/audit/<kind>"] = list(load_kinds())
    secret.general.add("new/audit/<kind>")
    secret.fields.setdefault("text", "a nurse")
