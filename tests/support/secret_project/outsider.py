from corpus.models import Collection
from crowd.studies import lifecycle
from tests.support.labelling import make_collection
from tests.support.secret_project.labelling import ON_PROLIFIC


def add(secret):
    """Another project, whose own pages must offer nothing of the secret one."""
    project = secret.other_project
    Collection.objects.create(name="other-photos", project=project, detector="none")
    labelling = {"collection": make_collection(1, "other-photos", files=True).name}
    document = {"design": "face-labelling", "labelling": labelling, "recruiting": ON_PROLIFIC}
    lifecycle.create("other-faces", document, project)
    lifecycle.open_study(lifecycle.create("other-trial", {"design": "image-search"}, project))
    secret.outsiders_values = {
        "projects/<pk>": [project.pk],
        "collections/<name>": ["other-photos"],
        "studies/<name>": ["other-faces", "other-trial"],
    }
