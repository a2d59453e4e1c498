from functools import partial

from foundation.progress import progress_bar

steps_shown = partial(progress_bar, delay=2, keep=False)
