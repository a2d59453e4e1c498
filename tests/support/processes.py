import time

import psutil


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.02)


def wait_until_ended(processes):
    assert processes
    wait_until(lambda: all(map(_has_ended, processes)))


def _has_ended(process):
    try:
        # In a container, nobody may collect an orphan.
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
