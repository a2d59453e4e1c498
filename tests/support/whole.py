"""Everything that an installation can export."""

import audits.tables
import corpus.tables
import crowd.tables
from audits.models import Audit
from corpus.models import Collection
from crowd.models import Study


def every_table():
    """By "NAME/TABLE"."""
    for study in Study.objects.order_by("pk"):
        for name in crowd.tables.table_names(study):
            with_ids = name == crowd.tables.people_table_name(study)
            yield f"{study.name}/{name}", crowd.tables.table(study, name, recruiter_ids=with_ids)
    for collection in Collection.objects.order_by("pk"):
        for name, read in corpus.tables.TABLES.items():
            yield f"{collection.name}/{name}", read(collection)
    for audit in Audit.objects.order_by("pk"):
        for name in audit.kind.tables:
            yield f"{audit.name}/{name}", audits.tables.table(audit, name)


def every_export():
    return {name: [list(table.columns), *map(list, table.rows)] for name, table in every_table()}
