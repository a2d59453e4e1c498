import gc

import django


def set_up_django() -> None:
    gc.disable()  # What start-up makes lasts for good, so searching it for rubbish is wasted.
    django.setup()
    gc.freeze()
    gc.enable()
