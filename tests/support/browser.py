"""Headless Chromium for pages and pictures on disk.

    from support.browser import browser  # noqa: F401 (a fixture)

    def test_picture(here, browser):
        browser.open(here / "flame.svg")
        browser.find("#search").click()
        assert browser.script("return document.title") == "flame graph"

A test fails if its page logs an error, opens an alert or asks for anything but itself.
"""
import base64
import contextlib
import json
import os
import tempfile
from pathlib import Path

import pytest

from support.needs import lacks_package, need_program

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-extensions",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars"]
WINDOW = (1280, 900)
A4, LETTER = (8.27, 11.69), (8.5, 11)


class Browser:
    """The few calls that tests need. For the rest, driver is Selenium's WebDriver."""

    def __init__(self, driver):
        self.driver = driver
        self._opened = set()

    def open(self, path, width=WINDOW[0], height=WINDOW[1], dark=False):
        """Returns once the page has loaded and its scripts have run."""
        self.resize(width, height)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}]})
        address = Path(path).resolve().as_uri()
        self._opened.add(address)
        self.driver.get(address)

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def script(self, body, *arguments):
        return self.driver.execute_script(body, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def find_all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        """The text of every match, in one round trip."""
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def point_at(self, element, x=None, y=None):
        """Moves the mouse to an offset from the element's top left corner, or to its middle."""
        box = self.script("arguments[0].scrollIntoView({block: 'nearest', behavior: 'instant'});"
                          "return arguments[0].getBoundingClientRect().toJSON()", element)
        place = {"x": box["x"] + (box["width"] / 2 if x is None else x),
                 "y": box["y"] + (box["height"] / 2 if y is None else y)}
        self.mouse("mouseMoved", **place)
        return place

    def mouse(self, kind, **details):
        """kind is mouseMoved, mousePressed, mouseReleased or mouseWheel."""
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, **details})

    def press(self, *keys):
        """Each is a character or the name of a key, such as TAB or ARROW_LEFT. Returns what then has the focus."""
        from selenium.webdriver import ActionChains, Keys
        ActionChains(self.driver, duration=0).send_keys(*(getattr(Keys, key, key) for key in keys)).perform()
        return self.script("return document.activeElement")

    def print_to(self, path, inches=A4):
        answer = self.driver.execute_cdp_cmd("Page.printToPDF", dict(zip(("paperWidth", "paperHeight"), inches)))
        Path(path).write_bytes(base64.b64decode(answer["data"]))

    def screenshot(self, path):
        self.driver.save_screenshot(str(path))

    def problems(self):
        """Errors in the console and requests for other resources, since the last call."""
        found = [entry["message"] for entry in self.driver.get_log("browser")
                 if entry["level"] == "SEVERE"]
        for entry in self.driver.get_log("performance"):
            message = json.loads(entry["message"])["message"]
            if message["method"] == "Network.requestWillBeSent":
                address = message["params"]["request"]["url"].partition("#")[0]
                if address not in self._opened and not address.startswith(("data:", "blob:")):
                    found.append(f"the page asked for {address}")
        return found


@contextlib.contextmanager
def start_browser():
    chromium = need_program("chromium")
    chromedriver = need_program("chromedriver", "chromium-driver")
    try:
        from selenium import webdriver
        from selenium.webdriver.chrome.service import Service
    except ImportError:
        lacks_package("python3-selenium")

    with tempfile.TemporaryDirectory(prefix="pcshim-browser.", ignore_cleanup_errors=True) as home:
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        # Chromium refuses to start its sandbox as root.
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in [*FLAGS, *sandbox, f"--user-data-dir={home}/profile"]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        options.ignore_local_proxy_environment_variables()
        service = Service(chromedriver, env={**os.environ, "HOME": home})
        driver = webdriver.Chrome(service=service, options=options)
        try:
            started = Browser(driver)
            driver.get("data:,")
            started.problems()  # those of Chromium's own first page
            yield started
        finally:
            driver.quit()


@pytest.fixture
def browser(request):
    """One Chromium serves all tests, since it takes seconds to start."""
    config = request.config
    if not hasattr(config, "pcshim_browser"):
        stack = contextlib.ExitStack()
        config.pcshim_browser = stack.enter_context(start_browser())
        config.add_cleanup(stack.close)
    yield config.pcshim_browser
    config.pcshim_browser.driver.get("data:,")
    assert config.pcshim_browser.problems() == []
