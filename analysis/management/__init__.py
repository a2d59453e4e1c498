from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from analysis.results import Step


@contextmanager
def steps_shown() -> Iterator[Step]:
    """On a terminal, once the work has taken a few seconds."""
    with tqdm(bar_format="{desc} [{elapsed}]", delay=2, leave=False, disable=None) as line:

        def step(words: str, done: int = 0, total: int = 0) -> None:
            line.set_description_str(f"{words}: {done:,} of {total:,}" if total else words, False)
            line.update()

        yield step
