import json

import pytest

from foundation.errors import UserError
from foundation.files import text
from foundation.tables.reader import read_table

RECORDS = [{"id": n, "data": {"by": "é€" * n, "seen": [True, None, -1.5e3]}} for n in range(30)]


@pytest.fixture
def read(tmp_path):
    def run(content, name="t.json"):
        (path := tmp_path / name).write_text(content, "utf-8")
        return read_table(path)

    return run


@pytest.mark.parametrize("block", [7, 16, 2**20])
@pytest.mark.parametrize("indent", [None, 1])
def test_nested_values_become_json_text_wherever_a_block_ends(read, monkeypatch, block, indent):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    objects = [json.dumps(record, indent=indent, ensure_ascii=False) for record in RECORDS]

    for content in (f"[{','.join(objects)}]", "\n".join(objects)):
        rows = [cells for _, cells in read(content).rows]
        assert [{"id": int(n), "data": json.loads(data)} for n, data in rows] == RECORDS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"n": 30, "tasks": RECORDS}, indent=1), r"object \(n, tasks\).* under 'tasks'"),
        ('{"face": {"0": 1}, "coder": {"0": 2}}', "one JSON object .* one object per row"),
        ('[{"a": 1}\n{"a": 2}]', "line 2: this is not JSON"),
        ('[{"a": 1},\n{"a": 2},', "line 2: this is not JSON"),
        ('[{"a": 1}]\n[{"a": 2}]', "line 2: this is not JSON"),
        ("[]", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_json_that_is_not_a_table_says_why(read, content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_lone_object_may_be_one_row(read):
    assert read('{\n"face": 1,\n"tags": ["a"]\n}').rows == [(1, ["1", '["a"]'])]
    assert read('{"a": [{}, {}]}', "t.jsonl").rows == [(1, ["[{}, {}]"])]


@pytest.mark.parametrize("key", ["id", "user_id", "taskId"])
def test_a_lone_object_with_an_id_is_a_row_whatever_lists_it_holds(read, key):
    assert read(json.dumps({key: 7, "pages": [[1], [2]]})).rows == [(1, ["7", "[[1], [2]]"])]
