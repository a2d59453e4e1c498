"""Start Django, in the main process or in a child (see `subprocesses.django_command`)."""

import gc
import pkgutil
import signal
import sys

import django


def set_up_django() -> None:
    gc.disable()  # Objects created at start-up live forever, so collecting garbage is wasted.
    django.setup()
    gc.freeze()
    gc.enable()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    set_up_django()
    pkgutil.resolve_name(sys.argv[1])(*sys.argv[2:])
