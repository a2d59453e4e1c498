from tests.support.machine import models  # noqa: F401
