from django.db.models import Q

from audits.embeddings.document import SERVED, STATIC, EmbeddingsDocument, EmbeddingsOptions
from audits.embeddings.tables import TABLES
from audits.kinds import AuditKind, Plan, Status
from audits.models import Audit
from audits.runner import Turn
from foundation.errors import UserError


class Embeddings(AuditKind):
    name = "embeddings"
    title = "Age and gender in embeddings"
    purpose = "Score categories on a model's gender and age axes, and correlate the two."
    document_type, options_type = EmbeddingsDocument, EmbeddingsOptions
    analysis = "dimensions"
    tables = TABLES
    has_budget = uses_gpu = True

    def plan(self, audit: Audit) -> Plan:
        from audits.embeddings import extraction

        return extraction.plan(audit)

    def run(self, audit: Audit, turn: Turn) -> None:
        from audits.embeddings import extraction

        extraction.run(audit, turn)

    def calls_server(self, audit: Audit) -> bool:
        return any(subject.sort == SERVED for subject in audit.document.models)

    def spent(self, audit: Audit) -> float:
        billed = dict(audit.spaces.values_list("label", "billed_tokens"))
        return sum(subject.cost(billed.get(subject.label, 0)) for subject in audit.document.models)

    def check_budget(self, audit: Audit) -> None:
        for subject in audit.document.models:
            if subject.sort == SERVED and subject.price_per_million_tokens is None:
                raise UserError(
                    f"A budget needs the price of {subject.label}. Create the audit with "
                    f"{EmbeddingsOptions.mention('price')}, or with price_per_million_tokens in "
                    "its audit file; or set no budget."
                )

    def has_results(self, audit: Audit) -> bool:
        # Vectors from a file cost nothing, and may be stored before it proves to be the wrong one.
        costly = [subject.label for subject in audit.document.models if subject.sort != STATIC]
        is_result = Q(scored=True) | Q(label__in=costly, embeddings__isnull=False)
        return audit.spaces.filter(is_result).exists()

    def status(self, audit: Audit) -> Status:
        spaces = list(audit.spaces.all())
        done, total = sum(space.scored for space in spaces), len(audit.document.models)
        lines = [f"Models scored: {done} of {total}."]
        if billed := sum(space.billed_tokens for space in spaces):
            lines.append(f"Tokens billed: {billed:,}.")
        return Status(done, total, lines)


KIND = Embeddings()
