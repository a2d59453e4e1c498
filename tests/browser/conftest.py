import pytest

from tests.support.browsers import chromium, watch_policy


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_page(browser):
    """Each is another person's browser. A script's error or a policy's breach fails the test."""
    contexts, errors = [], []

    def open_page(**options):
        contexts.append(browser.new_context(**options))
        contexts[-1].on("weberror", lambda event: errors.append(event.error))
        watch_policy(contexts[-1], errors)
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
