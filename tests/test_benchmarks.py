"""A benchmark makes up studies, so it must never reach a real installation."""

import pytest

from benchmarks import analysis, cropping


class Started(Exception):
    pass


@pytest.mark.parametrize(
    "start", [lambda folder: analysis._in_own_process("build", folder), cropping.timed]
)
def test_a_child_is_not_told_of_the_real_database(start, monkeypatch, tmp_path):
    def refuse(*command, env, **options):
        raise Started(env)

    monkeypatch.setenv("DATABASE_URL", "postgres://127.0.0.1/real")
    monkeypatch.setattr("subprocess.Popen", refuse)
    with pytest.raises(Started) as started:
        start(tmp_path)
    (environment,) = started.value.args
    assert "DATABASE_URL" not in environment
    assert environment["FACETALLY_HOME"].startswith(str(tmp_path))
