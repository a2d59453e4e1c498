"""How long-running work reports its progress, to a terminal or to a job's row. No Django."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Protocol

THROTTLE_SECONDS = 0.5


class Progress(Protocol):
    def __call__(self, stage: str, done: int = 0, total: int = 0, /) -> None:
        """Report what is being done, such as "Cropping". A total of 0 means that it is unknown."""


def no_progress(stage: str, done: int = 0, total: int = 0, /) -> None:
    """The default, for callers that have nowhere to show progress."""


def throttle(progress: Progress) -> Progress:
    """Pass on each stage's first and last report, and at most two per second in between."""
    last_stage, last_time = "", 0.0

    def report(stage: str, done: int = 0, total: int = 0, /) -> None:
        nonlocal last_stage, last_time
        now = time.monotonic()
        if stage != last_stage or 0 < total == done or now - last_time > THROTTLE_SECONDS:
            last_stage, last_time = stage, now
            progress(stage, done, total)

    return report


@contextmanager
def progress_bar(unit: str = "", delay: float = 0, *, keep: bool = True) -> Iterator[Progress]:
    """Show one bar per stage on standard error, starting `delay` seconds into the work.

    Without `keep`, bars appear only on a terminal and are erased when their stage ends.
    """
    from tqdm import tqdm

    visible_from = time.monotonic() + delay
    bar = None
    with ExitStack() as open_bar:

        def show(stage: str, done: int = 0, total: int = 0, /) -> None:
            nonlocal bar
            if bar is None or bar.desc != stage:
                open_bar.close()
                bar = tqdm(
                    desc=stage,
                    total=total,
                    unit=f" {unit or 'done'}",
                    bar_format=None if done or total else "{desc} [{elapsed}]",
                    # A log file gets a line now and then, not ten per second.
                    mininterval=0.1 if sys.stderr.isatty() else 10,
                    delay=max(0, visible_from - time.monotonic()),
                    leave=keep,
                    disable=False if keep else None,
                )
                bar.desc = stage  # A disabled bar does not store it.
                open_bar.enter_context(bar)
            if done or total:
                bar.total, bar.bar_format = total or None, None
            bar.update(done - bar.n)

        yield show
