from corpus.models import Collection
from foundation import accounts, names
from foundation.db import writing
from foundation.errors import UserError, suggest
from foundation.models import Project


def find(name: str, project: Project | None = None) -> Collection:
    """Given a project, another's collections are neither found nor suggested."""
    ours = Collection.objects.filter(project=project) if project else Collection.objects.all()
    if collection := ours.filter(name=name).first():
        return collection
    known = ours.values_list("name", flat=True)
    raise UserError(f"There is no collection '{name}'. {suggest(name, known)}")


def find_or_create(name: str) -> Collection:
    """For commands, which create it in the default project."""
    with writing():
        found = Collection.objects.filter(name=names.check(name)).first()
        return found or Collection.objects.create(name=name, project=accounts.default_project())
