import logging
import re

SECRET_PATH = re.compile(r"/(p|join|welcome|invitation)/[\w-]+")
CONNECTION = re.compile(r"(<waitress\.\S+) [^<>]*>")
"""How waitress names a connection that failed, with the IP address at its other end."""


class HideSecretPaths(logging.Filter):
    """A worker's address and a sign-in link are credentials, so they stay out of the log."""

    def filter(self, record: logging.LogRecord) -> bool:
        message = CONNECTION.sub(r"\1>", record.getMessage())
        record.msg, record.args = SECRET_PATH.sub(r"/\1/…", message), ()
        return True
