"""Tell imported coders from the others in a study's table of people."""

from typing import Any

from annotation.importing.planning import ID_PREFIX
from annotation.scheme import is_labelling
from crowd.designs import Column
from crowd.models import Study

IMPORTED = Column("Whether the coder is known only from an imported table.", "boolean")


def people_column(study: Study) -> tuple[dict[str, Column], dict[int, dict[str, Any]]]:
    if not is_labelling(study):
        return {}, {}
    people = study.people.filter(withdrawn=False).values_list("pk", "recruiter_id")
    marks = {pk: {"imported": own_id.startswith(ID_PREFIX)} for pk, own_id in people}
    return {"imported": IMPORTED}, marks
