"""What a user who makes a mistake sees on the command line."""

import socket
import subprocess

import pytest

from tests.support.installation import Installation


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("prepared"))


def assert_refused(done, message):
    assert done.returncode != 0
    assert message in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["quikstart"], "Did you mean 'quickstart'?"),
        (["images", "add", "photos", "~no such folder"], "There is no folder or file at"),
        (["images", "add", "photos", ""], "the path is empty"),
        (["images", "add", "My photos", "."], "such as 'my-photos'"),
        (["images", "crop", "photos", "--workers", "0"], "not a whole number from 1 to 256"),
        (["serve", "--host", ""], "--host is empty"),
    ],
)
def test_a_mistake_gets_one_clear_message(prepared, arguments, message):
    assert_refused(prepared.attempt(*arguments), message)


def test_a_busy_port_is_reported_before_any_work(prepared):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = prepared.attempt("quickstart", "--port", taken.getsockname()[1])
    assert_refused(done, "Choose another with --host or --port.")
    assert not (prepared.home / "sample").exists()


@pytest.mark.parametrize(
    ("name", "value"), [("FACETALLY_OFFLINE", "maybe"), ("FACETALLY_PUBLIC_URL", "example.org")]
)
def test_a_bad_setting_is_named(installation, name, value):
    installation.environment[name] = value
    assert_refused(installation.attempt("signin"), f"{name} must")


@pytest.mark.sqlite
def test_a_damaged_database_is_named_and_left_alone(installation):
    installation.home.mkdir()
    database = installation.home / "facetally.sqlite3"
    database.write_text("not a database" * 99)
    assert_refused(installation.attempt("signin"), "cannot be opened")
    assert database.read_text() == "not a database" * 99


def test_commands_that_start_together_share_one_new_data_folder(installation):
    installation.first_start = True
    started = [installation.start("signin", stdout=subprocess.PIPE) for _ in range(3)]
    links = {process.communicate()[0] for process in started}
    assert [process.returncode for process in started] == [0, 0, 0]
    assert len(links) == 3
    assert not (installation.home / "backups").exists()
