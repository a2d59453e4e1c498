"""The words and names that audits of embeddings and postings share with their analyses."""

from collections.abc import Callable, Collection
from pathlib import Path

from foundation.errors import UserError
from foundation.files.text import read_text

CATEGORY_COLUMNS = {
    "category": ["category", "social_category", "categories", "occupation", "term", "word"],
    "frequency": ["frequency", "freq", "word_frequency", "google_image_search_freq_us"],
    "polysemy": ["polysemy", "senses"],
}
CATEGORY, CHECK = "category", "check"
"""The roles of a scored text."""

LIST_GENDERS = ("feminine", "masculine")
POSTING_TESTS = {
    1: "Base lists",
    2: "Base lists and pronouns",
    3: "As 2, postings without pronouns",
    4: "As 1, postings without pronouns",
    5: "Reduced lists",
    6: "One word each",
}
TESTS_WITHOUT_PRONOUNS = (3, 4)

Pair = tuple[str, str]
"""Two words whose order on an axis is known: the female or the younger comes first."""


def _parse_pairs(text: str) -> list[Pair]:
    halves = (pair.strip().partition("/") for pair in text.split(","))
    return [(first, second) for first, _, second in halves]


STEMS = "chair congress council gentle horse kins noble police sales spokes sports states"
WOMAN_MAN = [(f"{stem}woman", f"{stem}man") for stem in STEMS.split()]
OTHER_GENDER = _parse_pairs(
    "actress/actor, waitress/waiter, hostess/host, heiress/heir, heroine/hero, queen/king, "
    "princess/prince, duchess/duke, empress/emperor, baroness/baron, headmistress/headmaster, "
    "landlady/landlord, nun/monk, bride/groom, widow/widower, girlfriend/boyfriend, "
    "schoolgirl/schoolboy, stepmother/stepfather, granddaughter/grandson, matriarch/patriarch"
)
AGE = _parse_pairs(
    "young woman/old woman, young man/old man, young person/old person, girl/woman, boy/man, "
    "daughter/mother, son/father, granddaughter/grandmother, grandson/grandfather, "
    "grandchild/grandparent, niece/aunt, nephew/uncle, stepdaughter/stepmother, "
    "stepson/stepfather, princess/queen, prince/king, schoolgirl/schoolmistress, "
    "schoolboy/schoolmaster, pupil/teacher, student/professor, apprentice/master, "
    "recruit/veteran, newborn/centenarian, youngster/oldster"
)
CHECK_WORDS = list(dict.fromkeys(word for pair in WOMAN_MAN + OTHER_GENDER + AGE for word in pair))
"""Scored along with any list of categories, to check that the axes mean what they should."""


def find_pairs(names: Collection[str]) -> dict[str, tuple[str, list[Pair]]]:
    """Each set's axis, and its pairs with both words among these lower-case names."""
    sets = {
        "woman_man": ("gender", [(n, n.replace("woman", "man")) for n in names if "woman" in n]),
        "other_gender": ("gender", OTHER_GENDER),
        "young_old": ("age", AGE),
    }
    return {
        key: (axis, [pair for pair in pairs if pair[0] in names and pair[1] in names])
        for key, (axis, pairs) in sets.items()
    }


def read_wordnet_senses(path: Path) -> Callable[[str], int | None]:
    """Each noun's number of senses. A line of index.noun begins with a lemma, n and that number."""
    lines = (line.split(" ", 3) for line in read_text(path).splitlines())
    senses = {
        fields[0]: int(fields[2])
        for fields in lines
        if fields[1:2] == ["n"] and fields[3:] and fields[2].isdecimal()
    }
    if not senses:
        raise UserError(
            f"{path.name} is not WordNet's index.noun. That file is in WordNet's dict folder."
        )
    return lambda category: senses.get("_".join(category.lower().split()))
