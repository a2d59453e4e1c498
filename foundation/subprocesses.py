"""Command lines and the environment for child processes. No Django."""

import os
import sys
from collections.abc import Callable
from pathlib import Path


def count_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def django_command(function: Callable[..., None], *arguments: str) -> list[str]:
    """A command line that sets up Django and then calls a module-level function."""
    name = f"{function.__module__}:{function.__name__}"
    # -P: a folder named like one of our packages must not be imported in its place.
    return [sys.executable, "-P", "-m", "foundation.startup", name, *arguments]


def environment() -> dict[str, str]:
    """Each child computes on one thread, since there may be one child per core."""
    variables = {**os.environ, "OMP_NUM_THREADS": "1"}
    root = Path(__file__).resolve().parent.parent
    if (root / "manage.py").exists():  # A checkout need not be installed.
        paths = [str(root), os.environ.get("PYTHONPATH", "")]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return variables


def last_error_line(errors: bytes) -> str:
    """The last line of a child's standard error, which says why it failed."""
    return errors.decode(errors="replace").strip().rpartition("\n")[2]
