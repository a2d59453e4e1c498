from corpus.models import Collection
from foundation.errors import UserError, suggest


def find(name: str) -> Collection:
    if collection := Collection.objects.filter(name=name).first():
        return collection
    known = Collection.objects.values_list("name", flat=True)
    raise UserError(f"There is no collection '{name}'. {suggest(name, known)}")
