from django.db import models
from django.db.models import F, Q, Sum

from annotation.assignment.rules import Kind
from corpus.models import Collection, Face
from crowd.models import Person, Study
from foundation.db import fields
from foundation.tables.statuses import FaceState, Status

SLOT_IDS_PER_ITEM = 100
"""A slot's id is its item's id times this, plus its index.

That lets a plain check constraint tie a label's slot to the label's own face.
"""


def _is_slot_of_item(field: str) -> Q:
    first = F("item") * SLOT_IDS_PER_ITEM
    return Q(**{f"{field}__gte": first, f"{field}__lt": first + SLOT_IDS_PER_ITEM})


class Pool(models.Model):
    """The faces of a labelling study."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True)
    collection = models.ForeignKey(Collection, models.PROTECT)
    places = models.PositiveSmallIntegerField(help_text="Slots per face.")
    last_face_id = models.BigIntegerField(default=0, help_text="Preparing resumes after it.")


class Tally(models.Model):
    """A running count, such as 'face:resolved', so that no page counts a pool.

    It is the sum of its lanes' rows, since answers that are saved at once must not share one.
    """

    pool = models.ForeignKey(Pool, models.CASCADE, db_index=False)
    key = fields.TextField()
    lane = models.PositiveSmallIntegerField(default=0)
    count = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pool", "key", "lane"], name="one_tally_a_lane")
        ]

    @classmethod
    def of(cls, pool_id: int) -> dict[str, int]:
        totals = cls.objects.filter(pool=pool_id).values("key").annotate(total=Sum("count"))
        return {row["key"]: row["total"] for row in totals}


class Item(models.Model):
    """A face in a pool, or else a `KnownFace`, which is in none."""

    pool = models.ForeignKey(Pool, models.CASCADE, db_index=False, null=True)
    face = models.ForeignKey(Face, models.PROTECT)
    state = fields.TextField(default=FaceState.OPEN.value)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pool", "face"], name="one_item_a_face")]


class Slot(models.Model):
    """One of a face's N labels to fill. All of a face's slots are created at once."""

    # Always set explicitly. As an automatic field it is SQLite's row id, and needs no extra index.
    id = models.BigAutoField(primary_key=True)
    pool = models.ForeignKey(Pool, models.CASCADE, db_index=False)
    item = models.ForeignKey(Item, models.CASCADE)
    turn = models.FloatField(help_text="Free slots are handed out in this order.")
    free = models.BooleanField()

    class Meta:
        constraints = [
            models.CheckConstraint(condition=_is_slot_of_item("id"), name="slot_id_names_its_item")
        ]
        indexes = [
            models.Index(fields=["pool", "turn", "item"], condition=Q(free=True), name="free_slots")
        ]


class Coder(models.Model):
    person = models.OneToOneField(Person, models.CASCADE, primary_key=True)
    pool = models.ForeignKey(Pool, models.CASCADE)
    answered = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0, help_text="Reports included.")
    holds_until = models.DateTimeField(null=True)
    pending_until = models.DateTimeField(null=True)
    idle = models.BooleanField(default=False, help_text="Left before the check; may come back.")
    ran_out = models.BooleanField(default=False)
    last_label_id = models.BigIntegerField(null=True, help_text="The label that undo reopens.")

    class Meta:
        indexes = [
            models.Index(fields=["pool", "holds_until"], name="holds_due"),
            models.Index(fields=["pool", "pending_until"], name="pending_due"),
        ]


class Label(models.Model):
    """A face offered to a coder, with their latest answer to it."""

    item = models.ForeignKey(Item, models.CASCADE, db_index=False)
    coder = models.ForeignKey(Coder, models.CASCADE, db_index=False)
    slot = models.OneToOneField(Slot, models.RESTRICT, null=True)
    kind = fields.TextField(default=Kind.NONE.value)
    status = fields.TextField()
    noted = models.BooleanField(default=False)
    answers = fields.JSONField(null=True)
    revision = models.PositiveBigIntegerField(default=0)
    answered_at = models.DateTimeField(null=True)
    milliseconds = models.PositiveBigIntegerField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "coder"], name="one_label_a_coder_a_face"),
            # With a slot held by one label at most, these two cap a face at N counted labels.
            models.CheckConstraint(
                condition=Q(slot__isnull=False)
                | ~Q(status__in=[Status.COUNTED.value, Status.PENDING.value, Status.HELD.value]),
                name="counted_label_has_a_slot",
            ),
            models.CheckConstraint(
                condition=Q(slot=None) | _is_slot_of_item("slot"), name="slot_is_of_the_same_face"
            ),
        ]
        indexes = [models.Index(fields=["coder", "status"], name="labels_of_a_coder")]


class Revision(models.Model):
    """An answer exactly as it was given. Rows are only ever added."""

    label = models.ForeignKey(Label, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveBigIntegerField()
    request = fields.TextField(help_text="Chosen by the page; a retry repeats it.")
    kind = fields.TextField()
    answers = fields.JSONField(null=True)
    milliseconds = models.PositiveBigIntegerField(null=True)
    answered_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["label", "number"], name="one_revision_a_number"),
            models.UniqueConstraint(fields=["label", "request"], name="one_revision_a_request"),
        ]


class ErasedTask(models.Model):
    """The id of a label whose face was erased, so that an answer in transit is not rejected."""

    id = models.BigIntegerField(primary_key=True)
    coder = models.ForeignKey(Coder, models.CASCADE)


class Bar(models.Model):
    """A face that a person must not label, such as their own upload."""

    person = models.ForeignKey(Person, models.CASCADE, db_index=False)
    face = models.ForeignKey(Face, models.CASCADE)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "face"], name="one_bar_once")]


from annotation.importing.models import Import, ImportedLabel  # noqa: E402, F401
from annotation.machine.models import MachineCoder, MachineLabel, Review  # noqa: E402, F401
from annotation.quality.models import KnownFace, PracticeAnswer  # noqa: E402, F401
