"""The product's settings, on a scratch data folder and with no downloads."""

import atexit
import os
import shutil
import tempfile
from importlib.util import find_spec

from facetally import backends
from foundation.files import data_folder
from tests.support import servers
from tests.support.reference import SHARED

os.environ["FACETALLY_HOME"] = tempfile.mkdtemp(prefix="facetally-tests-")
os.environ["FACETALLY_OFFLINE"] = "1"
os.environ.pop("FACETALLY_PUBLIC_URL", None)
for name in servers.VARIABLES:
    os.environ.pop(name, None)
os.environ.pop("FACETALLY_PROLIFIC_TOKEN", None)
_OUTSIDE = ("SERVER_", "KEY_", "SEARXNG", "SERPAPI", "COMMONS", "ALLOW", "WORDNET")
for name in [n for n in os.environ if n.startswith(tuple(f"FACETALLY_{o}" for o in _OUTSIDE))]:
    del os.environ[name]
if not find_spec("yuface") and (SHARED / "models").is_dir():
    os.environ.setdefault("FACETALLY_MODELS", str(SHARED / "models"))
atexit.register(shutil.rmtree, os.environ["FACETALLY_HOME"], ignore_errors=True)
data_folder.create()

from facetally.settings import *  # noqa: E402, F403
from facetally.settings import DATABASES, HOME  # noqa: E402

if servers.ON_POSTGRES:
    # conftest.py starts a server, and sets the port.
    DATABASES["default"] = backends.postgres("postgresql://facetally@127.0.0.1:1/facetally")
else:
    # A file, not memory, so that threads meet the same locks as in production.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "facetally.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
