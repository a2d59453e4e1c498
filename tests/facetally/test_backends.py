import pytest

from facetally import backends
from foundation.errors import UserError
from foundation.files import data_folder

DATABASE = {"DATABASE_URL": "postgresql://db.invalid/name"}
KEYS = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "hunter2"}


def read_all(folder):
    return (
        backends.database(folder),
        backends.broker(),
        backends.storage(),
        data_folder.secret_key(),
    )


def test_an_address_is_taken_apart():
    found = backends.postgres("postgres://a%40b:p%2Fw@db.invalid:6543/my%20db?sslmode=require")
    parts = [found[part] for part in ("USER", "PASSWORD", "HOST", "PORT", "NAME")]
    assert parts == ["a@b", "p/w", "db.invalid", 6543, "my db"]
    assert found["OPTIONS"]["sslmode"] == "require"


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"DATABASE_URL": "mysql://a:hunter2@db.invalid/name"}, "must look like postgresql://"),
        ({"DATABASE_URL": "postgresql://a:hunter2/x@db.invalid/name"}, "percent-encoded"),
        ({"DATABASE_URL": "postgresql://a:hunter2@db.invalid"}, "must look like"),
        ({"CELERY_BROKER_URL": "amqp://:hunter2@mq.invalid"}, "must look like redis://"),
        ({"CELERY_BROKER_URL": "redis://mq.invalid"}, "cannot share SQLite"),
        ({"CELERY_BROKER_URL": "redis://mq.invalid", **DATABASE}, "needs FACETALLY_SECRET_KEY"),
        ({"FACETALLY_SECRET_KEY": "hunter2"}, "at least 50"),
        ({"FACETALLY_S3_BUCKET": "b", "AWS_ACCESS_KEY_ID": ""}, "needs AWS_ACCESS_KEY_ID"),
        ({"FACETALLY_S3_BUCKET": "b", "FACETALLY_S3_ENDPOINT": "s3", **KEYS}, "must look like"),
    ],
)
def test_a_wrong_setting_is_named_and_its_secret_is_not(monkeypatch, tmp_path, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=message) as refusal:
        read_all(tmp_path)
    assert "hunter2" not in str(refusal.value)


def test_a_missing_driver_names_the_install_line(monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"pip install \"\.\[servers\]\""):
        backends.postgres(DATABASE["DATABASE_URL"])
