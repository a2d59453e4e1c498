"""An audit's tables."""

from audits.models import Audit
from foundation.errors import UserError, suggest
from foundation.tables.writer import Table

AUDIT_COLUMNS = ["audit", "audit_hash", "run_date"]


def table(audit: Audit, name: str) -> Table:
    """Every row names its audit, the hash of its document, and the day that it started."""
    if name not in (known := audit.kind.tables):
        raise UserError(f"'{audit.name}' has no table '{name}'. {suggest(name, known)}")
    plain = known[name].read(audit)
    stamp: list[object] = [audit.name, audit.hash, audit.run_date and audit.run_date.isoformat()]
    columns = [*plain.columns, *AUDIT_COLUMNS]
    if audit.document.simulated and "simulated" not in columns:
        columns, stamp = [*columns, "simulated"], [*stamp, True]
    return Table(columns, ([*row, *stamp] for row in plain.rows))
