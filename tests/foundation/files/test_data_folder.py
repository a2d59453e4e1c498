import stat

import pytest

from foundation import names
from foundation.errors import UserError
from foundation.files import data_folder
from foundation.files.atomic import atomic_write
from foundation.progress import progress_bar


def test_the_folder_and_its_secret_are_private_and_made_once(tmp_path, monkeypatch):
    monkeypatch.setenv("FACETALLY_HOME", str(tmp_path / "new/data"))
    data_folder.create()
    secret = data_folder.secret_key()
    data_folder.create()
    assert data_folder.secret_key() == secret
    assert len(secret) >= 50
    paths = [data_folder.folder(), data_folder.folder() / data_folder.SECRET_FILE]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600]


def test_an_unusable_folder_is_explained(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FACETALLY_HOME", str(tmp_path / "file"))
    with pytest.raises(UserError, match="Set FACETALLY_HOME"):
        data_folder.create()


@pytest.mark.sqlite
def test_a_commit_waits_for_the_disk(db):
    from django.db import connection

    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert cursor.execute("PRAGMA synchronous").fetchone() == (2,)


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [one.read_bytes() for one in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("text", ["My photos", "../up", "-x", "a\n", "", "x" * 65, "हिन्दी", "?"])
def test_a_bad_name_is_refused_with_a_good_one(text):
    with pytest.raises(UserError, match="cannot be a name"):
        names.check(text)
    assert names.check(names.from_text(text))


def test_a_progress_bar_begins_with_its_total(capsys):
    with progress_bar("images") as progress:
        assert capsys.readouterr().err == ""
        progress("Cropping", 0, 7)
        assert "0/7" in capsys.readouterr().err
        progress("Cropping", 7, 7)
    assert "7/7" in capsys.readouterr().err
