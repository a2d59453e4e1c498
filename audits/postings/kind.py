from audits.kinds import AuditKind, Plan, Status
from audits.models import Audit
from audits.postings.document import PostingsDocument, PostingsOptions
from audits.postings.tables import TABLES
from audits.runner import Turn


class Postings(AuditKind):
    name = analysis = "postings"
    title = "Job postings"
    purpose = "Compare job postings with feminine and masculine word vectors."
    document_type, options_type = PostingsDocument, PostingsOptions
    tables = TABLES
    panel = "audits/_postings.html"

    def plan(self, audit: Audit) -> Plan:
        from audits.postings import similarity

        return similarity.plan(audit)

    def run(self, audit: Audit, turn: Turn) -> None:
        from audits.postings import similarity

        similarity.run(audit, turn)

    def has_results(self, audit: Audit) -> bool:
        return audit.comparisons.exists()

    def status(self, audit: Audit) -> Status:
        done, total = audit.comparisons.count(), len(audit.document.models)
        return Status(done, total, [f"Models compared: {done} of {total}."])


KIND = Postings()
