from corpus.models import Collection
from foundation import names
from foundation.accounts import audit_log, researchers
from foundation.db.transactions import writing
from foundation.errors import UserError, suggest
from foundation.models import Project


def find(name: str, project: Project | None = None) -> Collection:
    """With `project`, other projects' collections are neither found nor suggested."""
    candidates = Collection.objects.filter(project=project) if project else Collection.objects.all()
    if collection := candidates.filter(name=name).first():
        return collection
    known = candidates.values_list("name", flat=True)
    raise UserError(f"There is no collection '{name}'. {suggest(name, known)}")


def find_or_create(name: str) -> Collection:
    """For commands, which create it in the default project."""
    with writing():
        found = Collection.objects.filter(name=names.check(name)).first()
        return found or Collection.objects.create(name=name, project=researchers.default_project())


def create(project: Project, name: str, *, by: str) -> Collection:
    with writing():
        if Collection.objects.filter(name=names.check(name)).exists():
            raise UserError(f"The name '{name}' is taken. Choose another.")
        collection = Collection.objects.create(name=name, project=project)
        log(collection, by, "created", "a collection")
        return collection


def log(collection: Collection, by: str, action: str, detail: str) -> None:
    """Add an event to the audit log. Call it inside the transaction of the change."""
    name = collection.name
    audit_log.record(collection.project, by=by, action=action, subject=name, detail=detail)
