"""The statuses of labels and faces, as the labelling tables give them and analyses read them."""

from enum import StrEnum


class Status(StrEnum):
    HELD = "held"
    EXPIRED = "expired"
    COUNTED = "counted"
    PENDING = "pending"
    SURPLUS = "surplus"
    NON_BINARY = "non_binary"
    NO_FACE = "no_face"
    OUTVOTED = "outvoted"
    ABANDONED = "abandoned"
    FAILED_CHECK = "failed_check"
    EXCLUDED = "excluded"
    RETURNED = "returned"
    BARRED = "barred"
    REMOVED = "removed"
    SKIPPED = "skipped"
    REPORTED = "reported"


class FaceState(StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"
    NO_FACE = "no_face"
    NON_BINARY = "non_binary"
    WITHHELD = "withheld"
    REMOVED = "removed"
