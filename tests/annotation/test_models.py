"""The database refuses what the rules forbid, whatever code asks for it."""

import pytest
from django.db import IntegrityError, connection, transaction

from annotation.models import Item, Label, Revision, Slot
from tests.support.labelling import Coder, labelled_study


@pytest.fixture
def fourth(db):
    """A fourth coder's unsaved label, on a face that has its three."""
    coder = Coder(labelled_study(2))
    return Label(item=Item.objects.first(), coder_id=coder.person.pk, status="counted")


@pytest.mark.parametrize("status", ["counted", "pending", "held"])
def test_a_label_cannot_take_part_without_a_slot(fourth, status):
    fourth.status = status
    with pytest.raises(IntegrityError, match="counted_label_has_a_slot"):
        fourth.save()


def test_a_slot_holds_one_label(fourth):
    fourth.slot = fourth.item.slot_set.first()
    with pytest.raises(IntegrityError, match=r"(?i)unique.*slot_id"):
        fourth.save()


def test_a_slot_cannot_be_borrowed_from_another_face(fourth):
    Label.objects.exclude(item=fourth.item).update(slot=None, status="surplus")
    fourth.slot = Slot.objects.exclude(item=fourth.item).first()
    with pytest.raises(IntegrityError, match="slot_is_of_the_same_face"):
        fourth.save()


def test_a_slot_cannot_be_moved_to_another_face(fourth):
    with pytest.raises(IntegrityError, match="slot_id_names_its_item"):
        Slot.objects.update(item=fourth.item)


def test_a_slot_cannot_be_made_up(fourth):
    fourth.slot_id = fourth.item.slot_set.order_by("pk").last().pk + 1
    fourth.save()
    with pytest.raises(IntegrityError, match="annotation_slot"), transaction.atomic():
        connection.check_constraints()
    fourth.delete()


def test_a_coder_labels_a_face_once(fourth):
    fourth.coder, fourth.status = fourth.item.label_set.first().coder, "surplus"
    with pytest.raises(IntegrityError, match=r"(?is)unique.*item_id.*coder_id"):
        fourth.save()


@pytest.mark.parametrize("change", [{"number": 2}, {"request": "another"}])
def test_a_revision_is_stored_once(fourth, change):
    revision = Revision.objects.values().first()
    with pytest.raises(IntegrityError, match=r"(?i)unique"):
        Revision.objects.create(**{**revision, "id": None, **change})


@pytest.mark.sqlite
def test_a_commit_is_on_the_disk_before_it_is_acknowledged(db):
    with connection.cursor() as cursor:
        settings = [
            cursor.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("journal_mode", "synchronous", "foreign_keys")
        ]
    assert settings == ["wal", 2, 1]
