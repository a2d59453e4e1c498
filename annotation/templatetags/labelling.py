"""What the labelling app adds to pages that other apps render."""

from typing import Any

from django import template

from annotation import image_reports
from annotation.assignment import pools, schedule
from annotation.quality import known
from annotation.scheme import scheme_of
from crowd.models import Person, Study
from foundation.accounts import access

register = template.Library()


@register.simple_tag
def goal(study: Study, person: Person) -> int:
    """The most answers that a coder can give. A draft has no pool, so its collection is counted."""
    if study.state == Study.State.DRAFT:
        return known.workload(study, pools.count_faces(study)).answers
    scheme, seed = scheme_of(study), study.document.seed
    return schedule.count_answers_left(
        study.pk, scheme, seed, person.pk, person.number or 0, seen=0, limit=scheme.quota
    )


@register.inclusion_tag("annotation/_distrusted.html", takes_context=True)
def reports_to_dismiss(
    context: template.Context, study: Study, person: Person | None = None
) -> dict[str, Any]:
    """For an editor: the reports of distrusted coders in the study, or of this coder."""
    request = context["request"]
    people = study.people.filter(pk=person.pk) if person else study.people.all()
    found = image_reports.distrusted(people) if access.can_edit(request.user, study.project) else []
    return {"request": request, "distrusted": found}
