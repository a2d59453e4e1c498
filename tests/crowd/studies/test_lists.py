import pytest

from crowd.studies import lists, presets
from crowd.studies.forms import StudyForm


@pytest.mark.parametrize(
    "pasted",
    [
        "None\r\n\r\n café  owner \r\n007\r\nnone",
        "\ufeffNone\ncafe\u0301\xa0owner\u200b\n'007",
        "•\tNone\n•\tcafé owner\n•\t007",
        "1. None\n2. café owner\n3. 007",
    ],
)
def test_a_list_as_people_paste_it(pasted):
    assert lists.clean_entries(pasted.splitlines()) == ["None", "café owner", "007"]
    assert not any(map(lists.has_columns, pasted.splitlines()))


def test_a_number_that_only_some_entries_have_is_part_of_them():
    assert lists.clean_entries(["1. FC fan", "nurse"]) == ["1. FC fan", "nurse"]


def test_two_pasted_columns_do_not_become_one_stimulus():
    data = {"experiment-stimuli": "nurse\t\n29-1141\tpilot"}
    form = StudyForm(presets.load_preset("occupation-status"), None, data)
    assert form.errors["experiment-stimuli"] == ["Line 2 has several columns. Paste only one."]
