"""Our pages in Chromium."""

import shutil
from contextlib import contextmanager

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@contextmanager
def opened_file(browser, file, fragment="", **how):
    """Fails if the page logs anything, opens a dialog, or asks for any other file."""
    page, noises, url = browser.new_page(**how), [], file.as_uri()
    page.on("console", lambda message: noises.append(message.text))
    page.on("pageerror", noises.append)
    page.on("dialog", lambda dialog: (noises.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(url) or noises.append(request.url))
    page.goto(url + fragment)
    yield page
    page.close()
    assert noises == []
