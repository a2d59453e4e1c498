"""Tell imported coders from the others in a study's table of people."""

from typing import Any

from annotation.scheme import is_labelling
from crowd.models import Study
from crowd.participants.ids import IMPORTED
from foundation.tables.spec import Column

COLUMN = Column("Whether the coder is known only from an imported table.", "boolean")


def people_column(study: Study) -> tuple[dict[str, Column], dict[int, dict[str, Any]]]:
    if not is_labelling(study):
        return {}, {}
    people = study.people.filter(withdrawn=False).values_list("pk", "recruiter_id")
    marks = {pk: {"imported": own_id.startswith(IMPORTED)} for pk, own_id in people}
    return {"imported": COLUMN}, marks
