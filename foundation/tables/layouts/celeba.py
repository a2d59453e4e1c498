"""The attributes of CelebA and CelebAMask-HQ: 1 or -1 for each face and attribute.

The published file has the number of faces, then the attributes' names, then each face's file and
values, all separated by spaces. Copies as CSV name the first column.
"""

from dataclasses import replace

from foundation import vocabulary
from foundation.errors import UserError
from foundation.tables import values
from foundation.tables.layouts import sheets, tasks
from foundation.tables.layouts.base import CODER_NAMES, Candidate, Layout, Recognised

ATTRIBUTES = frozenset(
    """5_o_Clock_Shadow Arched_Eyebrows Attractive Bags_Under_Eyes Bald Bangs Big_Lips Big_Nose
    Black_Hair Blond_Hair Blurry Brown_Hair Bushy_Eyebrows Chubby Double_Chin Eyeglasses Goatee
    Gray_Hair Heavy_Makeup High_Cheekbones Male Mouth_Slightly_Open Mustache Narrow_Eyes No_Beard
    Oval_Face Pale_Skin Pointy_Nose Receding_Hairline Rosy_Cheeks Sideburns Smiling Straight_Hair
    Wavy_Hair Wearing_Earrings Wearing_Hat Wearing_Lipstick Wearing_Necklace Wearing_Necktie
    Young""".split()  # noqa: SIM905
)
MALE, YOUNG, FILE, GENDER = "Male", "Young", "image_id", "gender"
GENDERS = {
    **dict.fromkeys(["1", "true"], vocabulary.MALE),
    **dict.fromkeys(["-1", "0", "false"], vocabulary.FEMALE),
}
MANY_ATTRIBUTES = 6
"""So many are CelebA's even in a copy that has 0 for -1."""


def matches(table: Candidate) -> bool:
    names = " ".join(table.header).split()
    if MALE not in names or (attributes := len(ATTRIBUTES.intersection(names))) < 2:
        return False
    table = _align(table)
    if table.count(GENDER, *CODER_NAMES) or not (codes := table.filled(MALE)):
        return False
    has_minus = any("-1" in cells for _, cells in table.below)
    return codes[0].casefold() in GENDERS and (has_minus or attributes >= MANY_ATTRIBUTES)


def read(table: Candidate) -> Recognised:
    sheet = _align(table).to_sheet()
    genders = []
    for (number, _), code in zip(sheet.rows, sheets.cells_of(sheet, MALE), strict=True):
        if code.casefold() not in GENDERS and not values.is_missing(code):
            raise UserError(f"{sheet.name}, row {number}: {MALE} is '{code}', and not 1 or -1.")
        genders.append(GENDERS.get(code.casefold(), ""))
    answers = {"gender": GENDER} | sheets.find_roles(sheet, young=[YOUNG])
    image = tasks.find_image(sheet, [one for one in sheet.columns if one not in ATTRIBUTES])
    stated = "".join(table.above[-1][1]) if table.above else ""
    notes = []
    if stated.isdecimal() and stated != str(len(sheet.rows)):
        notes.append(f"{sheet.name} says that it lists {stated} faces, and has {len(sheet.rows)}.")
    roles = {"unit": image, "image": image} if image else {}
    layout = Layout("CelebA", roles, answers, is_face_set=True, notes=notes)
    return sheets.with_columns(sheet, {GENDER: genders}), layout


def _align(table: Candidate) -> Candidate:
    """Split at spaces and name the files' column, also if a spreadsheet has split the lines."""
    names = " ".join(table.header).split()
    first = " ".join(table.below[0][1]).split() if table.below else []
    lacks_a_name = len(first) == len(names) + 1 and ATTRIBUTES.issuperset(names)
    if not lacks_a_name and sum(map(bool, table.header)) > 1:
        return table
    header = [FILE, *names] if lacks_a_name else names
    below = [(number, _split(cells)) for number, cells in table.below]
    for number, cells in below:
        # A value that is missing would put the later ones under the wrong names.
        if table.name and len(cells) != len(header) and tasks.IMAGE_FILE.fullmatch(cells[0]):
            raise UserError(
                f"{table.name}, row {number}: it has {len(cells) - 1} values, for "
                f"{len(header) - 1} attributes."
            )
    return replace(table, header=header, below=below)


def _split(cells: list[str]) -> list[str]:
    # Eight million values share two strings.
    return ["-1" if word == "-1" else word for word in " ".join(cells).split()] or [""]
