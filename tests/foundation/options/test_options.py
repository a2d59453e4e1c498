from argparse import ArgumentParser
from typing import Annotated, Literal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from pydantic import Field

from foundation.errors import UserError
from foundation.options import Input, Options, flags
from foundation.options.forms import OptionsForm
from foundation.options.messages import (
    START,
    by_audience,
    for_command,
    for_page,
    for_python,
    mention,
    mention_column,
)


class Example(Options):
    price_in: float | None = Field(default=None, ge=0, title="Prompt price")
    bins: Literal[5, 7] = 7
    ages: tuple[float, float] | None = None
    by: list[str] = []
    screeners: Annotated[list[str], Input(items="repeat", flag="--screener")] = []
    vectors: Annotated[list[str], Input("file", items="spaces")] = []
    batch: bool = True
    layer: Annotated[int | None, Input(only="command")] = None


ENTERED = Example(
    price_in=0,
    bins=5,
    ages=(1, 90),
    by=["a", "b, c"],
    screeners=["Age: 18, 19", "Sex"],
    vectors=["x.vec", "y.vec"],
    batch=False,
)


def parse_flags(*arguments):
    parser = ArgumentParser()
    flags.add_flags(parser, Example)
    return Example.parse(flags.read_flags(Example, vars(parser.parse_args(arguments))))


def test_flags_give_the_options():
    assert parse_flags(
        *("--price-in", "0", "--bins", "5", "--ages", "1", "90", "--by", 'a,"b, c"', "--no-batch"),
        *("--screener", "Age: 18, 19", "--screener", "Sex", "--vectors", "x.vec", "y.vec"),
    ) == ENTERED  # fmt: skip


def test_flags_that_are_not_given_stay_unset():
    assert parse_flags("--layer", "2").model_dump(exclude_unset=True) == {"layer": 2}


def test_an_empty_path_is_rejected(capsys):
    with pytest.raises(SystemExit):
        parse_flags("--vectors", " ")
    assert "--vectors: the path is empty" in capsys.readouterr().err


def test_options_can_be_written_back_as_flags():
    given = [option for option in Example.describe() if option.name in ENTERED.model_fields_set]
    written = (flags.to_arguments(option, getattr(ENTERED, option.name)) for option in given)
    assert parse_flags(*(word for words in written for word in words)) == ENTERED


def test_the_form_gives_the_same_options():
    data = QueryDict(mutable=True)
    data.update({"price_in": "0", "bins": "5", "ages_0": "1", "ages_1": "90", "by": 'a,"b, c"'})
    data["screeners"] = "Age: 18, 19\r\n\r\nSex"
    files = [SimpleUploadedFile(name, b"a 1") for name in ("x.vec", "y.vec")]
    form = OptionsForm(Example, data, MultiValueDict({"vectors": files}))
    assert form.is_valid()
    assert form.options == ENTERED
    assert "layer" not in form.fields


def test_an_invalid_value_is_reported_in_each_users_words():
    problem = "should be greater than or equal to 0."
    assert OptionsForm(Example, {"price_in": "-1"}).errors == {"price_in": [f"It {problem}"]}
    with pytest.raises(UserError) as caught:
        parse_flags("--price-in", "-1")
    assert for_command(str(caught.value)) == f"--price-in: it {problem}"
    assert for_python(str(caught.value)) == f"`price_in`: it {problem}"
    assert for_page(caught.value) == f"“Prompt price”: it {problem}"


def test_an_unknown_option_gets_a_suggestion():
    with pytest.raises(UserError, match=r"no setting 'bin'\. Did you mean 'bins'"):
        Example.parse({"bin": 5})


@pytest.mark.parametrize(
    ("text", "command", "page", "python"),
    [
        (Example.mention("screeners"), "--screener", "“Screeners”", "`screeners`"),
        (mention("by", "set"), "--by set", "“By” set to set", '`by="set"`'),
        (mention("by", "a|b"), "--by 'a|b'", "“By” set to a|b", '`by="a|b"`'),
        (mention("ages", (1, 9)), "--ages 1 9", "“Ages” set to 1 to 9", "`ages=(1, 9)`"),
        (mention("batch", False), "--no-batch", "“Batch” turned off", "`batch=False`"),
        (mention_column("arm"), "--column arm=NAME", "“Arm”", '`columns={"arm": "NAME"}`'),
        (by_audience(command=f"run {mention('by')}"), "run --by", "", "run `by`"),
    ],
)
def test_a_mention_is_rendered_for_its_reader(text, command, page, python):
    rendered = [render(f"Use {text}.") for render in (for_command, for_page, for_python)]
    assert rendered == [f"Use {expected}." for expected in (command, page, python)]


def test_a_page_uses_its_own_labels():
    assert for_page(mention("bls"), {"bls": "Census ages"}) == "“Census ages”"


@pytest.mark.parametrize("cell", ["--by", "{", "1", '{"page": 1}'])
def test_users_text_is_never_rewritten(cell):
    assert for_page(f"'{START}{cell}' in {mention('by')}") == f"'{cell}' in “By”"


def test_options_under_a_heading_come_after_the_others():
    class Reading(Options):
        heading = "Reading"
        sheet: int = 1

    class Own(Reading):
        level: int = 1

    headings = [(option.name, option.heading) for option in Own.describe()]
    assert headings == [("level", ""), ("sheet", "Reading")]
