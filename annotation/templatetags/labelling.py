"""What the labelling app adds to pages that other apps draw."""

from typing import Any

from django import template

from annotation import image_reports
from annotation.assignment import goals
from crowd.models import Person, Study
from foundation.accounts import access

register = template.Library()
register.simple_tag(goals.before_work, name="goal")


@register.inclusion_tag("annotation/_distrusted.html", takes_context=True)
def reports_to_dismiss(
    context: template.Context, study: Study, person: Person | None = None
) -> dict[str, Any]:
    """For an editor: of the study's people, or of this one."""
    request = context["request"]
    people = study.people.filter(pk=person.pk) if person else study.people.all()
    found = image_reports.distrusted(people) if access.can_edit(request.user, study.project) else []
    return {"request": request, "distrusted": found}
