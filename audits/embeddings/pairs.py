"""Matched pairs, whose order on an axis is known beforehand: female or young comes first.

An audit scores them beside its categories, so that any list of categories gets the check.
"""

from collections.abc import Collection

Pair = tuple[str, str]


def _pairs(text: str) -> list[Pair]:
    halves = (pair.strip().partition("/") for pair in text.split(","))
    return [(first, second) for first, _, second in halves]


STEMS = "chair congress council gentle horse kins noble police sales spokes sports states"
WOMAN_MAN = [(f"{stem}woman", f"{stem}man") for stem in STEMS.split()]
OTHER_GENDER = _pairs(
    "actress/actor, waitress/waiter, hostess/host, heiress/heir, heroine/hero, queen/king, "
    "princess/prince, duchess/duke, empress/emperor, baroness/baron, headmistress/headmaster, "
    "landlady/landlord, nun/monk, bride/groom, widow/widower, girlfriend/boyfriend, "
    "schoolgirl/schoolboy, stepmother/stepfather, granddaughter/grandson, matriarch/patriarch"
)
AGE = _pairs(
    "young woman/old woman, young man/old man, young person/old person, girl/woman, boy/man, "
    "daughter/mother, son/father, granddaughter/grandmother, grandson/grandfather, "
    "grandchild/grandparent, niece/aunt, nephew/uncle, stepdaughter/stepmother, "
    "stepson/stepfather, princess/queen, prince/king, schoolgirl/schoolmistress, "
    "schoolboy/schoolmaster, pupil/teacher, student/professor, apprentice/master, "
    "recruit/veteran, newborn/centenarian, youngster/oldster"
)
CHECK_WORDS = list(dict.fromkeys(word for pair in WOMAN_MAN + OTHER_GENDER + AGE for word in pair))


def among(names: Collection[str]) -> dict[str, tuple[str, list[Pair]]]:
    """Each set's axis, and its pairs that are whole among these lower-case names."""
    sets = {
        "woman_man": ("gender", [(n, n.replace("woman", "man")) for n in names if "woman" in n]),
        "other_gender": ("gender", OTHER_GENDER),
        "young_old": ("age", AGE),
    }
    return {
        key: (axis, [pair for pair in pairs if pair[0] in names and pair[1] in names])
        for key, (axis, pairs) in sets.items()
    }
