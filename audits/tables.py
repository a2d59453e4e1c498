"""The catalog of an audit's tables. Each kind defines its own."""

from audits.models import Audit
from foundation.tables.catalog import Catalog, catalogs
from foundation.tables.spec import Column, Table

AUDIT_COLUMNS = {
    "audit": Column("The audit's name."),
    "audit_hash": Column("The SHA-256 of the audit's document."),
    "run_date": Column("The day on which the audit first started, in UTC."),
}
SIMULATED = Column("True if the model was a simulated one.", "boolean")


def _add_audit_columns(audit: Audit, table: Table) -> Table:
    run_date = audit.run_date and audit.run_date.isoformat()
    table = table.with_constants(AUDIT_COLUMNS, [audit.name, audit.hash, run_date])
    if audit.document.simulated and "simulated" not in table.columns:
        return table.with_constants({"simulated": SIMULATED}, [True])
    return table


def _count_calls(audit: Audit) -> int:
    meter = getattr(audit, "meter", None)
    return sum(map(meter.stored, meter.tally)) if meter else 0


catalogs[Audit] = Catalog(lambda audit: audit.kind.tables, _count_calls, _add_audit_columns)
