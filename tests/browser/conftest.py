import os
import shutil

import pytest
from driving import Gatviz, Server, quiet_chromium


@pytest.fixture(scope="package")
def browser():
    """Playwright occupies this thread's event loop while it is open, and other tests need it."""
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    # The headless shell is the same engine, and opens a page in two thirds of the time.
    usual = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    names = (os.environ.get("GATVIZ_CHROMIUM"), *usual)
    path = next(filter(None, (shutil.which(name) for name in names if name)), None)
    with api.sync_playwright() as playwright:
        path = path or shutil.which(playwright.chromium.executable_path)
        if not path:
            pytest.skip("needs Chromium: put it on PATH, or run `playwright install chromium`")
        browser = quiet_chromium(playwright, path, "--process-per-site")
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """`panel serve app`, as the README starts it."""
    with Server.panel(tmp_path_factory.mktemp("site")) as server:
        yield server


@pytest.fixture(scope="package")
def profile(browser, site):
    """While one tab stays open, new tabs share its compiled scripts, and open a third sooner."""
    with browser.new_context() as context:
        context.new_page().goto(site.url)
        yield context


@pytest.fixture
def visit(browser, profile):
    """Opens pages. Each must end with no console error, having asked no other host.

    With `fresh`, or any option of a browser context, the page has a profile and cache of its own.
    """
    opened = []

    def visit(url, size=(1366, 768), wait=True, fresh=False, **options):
        page = browser.new_page(**options) if fresh or options else profile.new_page()
        page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        opened.append(app := Gatviz(page))
        page.goto(str(url))
        return app.settled() if wait else app

    yield visit
    for app in opened:
        app.page.close()
    assert [problem for app in opened for problem in app.problems] == []
