from tests.audits.conftest import server  # noqa: F401
