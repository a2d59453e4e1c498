import logging
import re

SECRET_PATH = re.compile(r"/(p|join|welcome|invitation)/[\w-]+")


class HideSecretPaths(logging.Filter):
    """A worker's address and a sign-in link are credentials, so they stay out of the log."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = SECRET_PATH.sub(r"/\1/…", record.getMessage()), ()
        return True
