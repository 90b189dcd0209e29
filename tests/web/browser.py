"""The machine's own Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.servers import NotInstalledError


@contextmanager
def launch_chromium():
    if not (program := shutil.which("chromium")):
        raise NotInstalledError("chromium is not installed (apt-get install chromium)")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)
