"""Labels from an outside service, such as Rekognition, as a machine coder of their own."""

import secrets
import tempfile
from pathlib import Path, PurePosixPath

from django.core.files import File
from django.core.files.storage import default_storage

from annotation.machine import external_labels
from annotation.machine.models import MachineLabel
from corpus import collections
from corpus.bodies import totals
from corpus.models import Collection, Face
from foundation import jobs, names
from foundation.batches import batched
from foundation.db.transactions import writing
from foundation.errors import UserError
from foundation.files import storage
from foundation.wording import count

LABELS_PER_TRANSACTION = 900


def import_labels(collection: Collection, name: str, path: Path, *, by: str) -> str:
    """The whole table is checked first. A face's earlier label from this service is replaced."""
    names.check(name)
    answers, left_out = external_labels.read_answers(path, collection)
    for some in batched(answers, LABELS_PER_TRANSACTION):
        with writing():
            coder, _ = collection.machine_coders.get_or_create(name=name)
            present = list(Face.objects.filter(pk__in=some).values_list("pk", flat=True))
            replaced, _ = coder.labels.filter(face__in=present).delete()
            MachineLabel.objects.bulk_create(
                MachineLabel(coder=coder, face_id=pk, **answers[pk]._asdict()) for pk in present
            )
            # A calibration holds only for the ages that it was fitted to.
            collection.machine_coders.filter(pk=coder.pk).update(calibration=None)
            totals.add(collection.pk, {coder.total_key: len(present) - replaced})
    outcome = f"Imported {count(len(answers), 'machine label')} from {path.name}."
    if without := sum(not answer.gender for answer in answers.values()):
        outcome += f" The table gave no gender for {without:,} of them."
    if left_out:
        reasons = "; ".join(f"{rows:,} ({reason})" for reason, rows in left_out.items())
        outcome += f" Rows left out: {reasons}."
    with writing():
        collection.machine_coders.filter(name=name).update(imported=outcome)
        collections.log(collection, by, "imported", f"Machine labels by {name}, from {path.name}")
    return outcome


def start(collection: Collection, name: str, file: File, *, by: str) -> None:
    names.check(name)
    stored = f"intakes/machine-{secrets.token_hex(8)}"
    storage.put_file(stored, file)
    title = PurePosixPath(str(file.name)).name.encode()[-200:].decode(errors="ignore")
    import_stored.enqueue(f"{collection.pk}:{stored}", collection.pk, name, stored, title, by)


@jobs.job("machine-import", "Importing machine labels", jobs.Owner("collection_id", Collection))
def import_stored(collection_id: int, name: str, stored: str, title: str, by: str) -> None:
    if not storage.exists(stored):  # It finished, but its worker process was stopped just after.
        return
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, title)).write_bytes(storage.get(stored))
        try:
            import_labels(Collection.objects.get(pk=collection_id), name, path, by=by)
        except UserError:
            default_storage.delete(stored)
            raise
    default_storage.delete(stored)
