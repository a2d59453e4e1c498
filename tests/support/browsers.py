import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

# The shell first: with no window to draw, it needs a third of the processor's time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
BREACH = "Breach of policy:"
LISTEN = f"""document.addEventListener("securitypolicyviolation", (e) =>
  console.warn(`{BREACH} ${{location.pathname}} ${{e.effectiveDirective}} ${{e.blockedURI}}`))
"""


@contextmanager
def chromium():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        pytest.skip("needs Chromium on the PATH, or its path in CHROMIUM")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield launched
        launched.close()


def watch_policy(context, breaches):
    """Whatever a page's content security policy blocks is added to `breaches`."""
    context.add_init_script(LISTEN)
    context.on("console", lambda note: note.text.startswith(BREACH) and breaches.append(note.text))
