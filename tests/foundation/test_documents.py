import re

import pytest
from pydantic import Field

from foundation import documents
from foundation.errors import UserError
from foundation.options.messages import for_command, for_page


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_keeps_its_own_curly_quotes(tmp_path, encoding):
    (path := tmp_path / "s.toml").write_bytes('t = """\r\n“Âge”\r\nit’s"""\r\n'.encode(encoding))
    assert documents.read(path) == {"t": "“Âge”\nit’s"}


def test_an_accent_has_one_spelling():
    assert documents.parse('t = "cafe\u0301"', "s.toml") == {"t": "caf\xe9"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("title = “Faces”", "See line 2: title = “Faces”\nIt has a curly quotation mark"),
        ('title = "Faces”', "curly quotation mark"),
        ("list = ['a', ‘b’]", "curly quotation mark"),
        ('title = "It’s" x', "Unexpected character: 'x'."),
        ("quota\xa0= 1", "no-break space"),
        (r'folder = "C:\Users"', "write each backslash twice"),
        ("pilot = True", "true or false, in lower case"),
        ("step = 0,5", "with a decimal point"),
        ("title = Faces", "Put text in quotation marks"),
        ("quota: 5", "Put = between"),
        ("quota = ", "A value, a closing quotation mark or a closing bracket is missing."),
        ("seed = 2", 'Key "seed" already exists. Give each setting'),
        (r"{\rtf1\ansi", "rich text"),
        ("```", "Remove the lines"),
    ],
)
def test_a_mistake_is_shown_with_a_hint(line, message):
    with pytest.raises(UserError, match=f"(?s)s.toml is not valid TOML.*{re.escape(message)}"):
        documents.parse(f"seed = 1\n{line}\nlast = 1\n", "s.toml")


class Size(documents.Section):
    quota: int = Field(ge=1, title="Quota")
    sizes: list[int] = []


class Example(documents.Section):
    seed: int = 0
    size: Size


PRESET = "seed = 1\n\n[size]\nquota = 5 # per coder\nsizes = [1, 2]\n"


def test_later_layers_win_and_the_preset_keeps_its_comments():
    layers = [{"size": {"quota": 6, "sizes": [3]}}, {"size": {"quota": 7}}]
    text = documents.compose(Example, PRESET, *layers, noun="example")
    assert text == "seed = 1\n\n[size]\nquota = 7 # per coder\nsizes = [3]\n"


def test_each_problem_names_its_key_or_a_label():
    with pytest.raises(documents.DocumentError) as refusal:
        documents.compose(Example, PRESET, {"size": {"quota": 0, "sizes": [1, 2.5]}}, noun="plan")

    assert str(refusal.value).splitlines() == [
        "The plan has errors:",
        "  size.quota must be at least 1.",
        "  size.sizes[2] must be a whole number, not 2.5.",
    ]
    assert refusal.value.problems[0].describe("Quota") == "Quota must be at least 1."


def test_a_setting_is_mentioned_by_its_key_or_on_a_page_by_its_label():
    mention = Example.mention("size.quota")
    assert (for_command(mention), for_page(mention)) == ("size.quota", "“Quota”")
