"""The page without a mouse."""
import pytest

from support.browser import browser  # noqa: F401
from support.page import column, show
from support.reports import MS, S, energy, interval, save, save_all, thread

pytestmark = pytest.mark.no_counters


def focus(browser, selector):
    element = browser.find(selector)
    browser.script("arguments[0].focus()", element)
    return element


def tip_after(browser, *keys):
    browser.press(*keys)
    return browser.texts("#tip strong")[0] if browser.find("#tip").is_displayed() else None


def save_job(place):
    """Rank 1 starts late. Rank 0 is busy for the first half of its 8 seconds."""
    save_all(place, [thread("early", 4 * S, tid=1, wall_ns=8 * S, ranks=2),
                     thread("late", 2 * S, tid=2, at=6, wall_ns=2 * S, rank=1, ranks=2),
                     *(interval("early", 1, second, S * (second < 4), ranks=2) for second in range(8))])
    save(place / "r.energy.csv", [energy("package", 10**7 * (second + 1), at=second, wall_ns=S) for second in range(8)])


def test_tab_reaches_every_chart_and_control(here, browser):
    save_job(here)
    show(here, browser)
    count = browser.script("""
        window.unreached = new Set([...document.querySelectorAll("canvas, button, select, input")].filter(stop => !stop.hidden));
        addEventListener("focusin", event => unreached.delete(event.target));
        return unreached.size""")
    browser.press(*["TAB"] * count)
    assert len(browser.find_all("canvas")) == 4 and browser.script("return unreached.size") == 0


def test_keys_read_and_zoom_the_charts(here, browser):
    save_job(here)
    show(here, browser)
    focus(browser, "#ranks select")
    assert [tip_after(browser, key) for key in ("TAB", "ARROW_RIGHT", "ARROW_RIGHT", "HOME")] == \
        [f"rank {rank} on node" for rank in (0, 1, 1, 0)]
    focus(browser, "#timeline canvas")
    assert [tip_after(browser, key) for key in ("ARROW_DOWN", "ARROW_DOWN", "ARROW_UP")] == ["early [1]", "late [2]", "early [1]"]
    focus(browser, "#intervals canvas")
    assert [tip_after(browser, key) for key in ("ARROW_LEFT", "ARROW_RIGHT", "ARROW_RIGHT")][::2] == \
        ["3.80 s: 1 core", "4.20 s: 0 cores"]
    assert tip_after(browser, "HOME", "+", "END") == "4.00 s: 1 core"
    assert tip_after(browser, "ARROW_RIGHT") == "4.10 s: 0 cores", "at the edge, time moves"
    focus(browser, "#energy canvas")
    assert tip_after(browser, "HOME") == "100.0 ms" and browser.texts("#tip dd") == ["10.0 W"]
    assert tip_after(browser, "-", "END") == "8.00 s" and browser.texts("#tip dd") == ["80.0 W"]
    assert tip_after(browser, "ENTER", "ENTER", "HOME") == "6.00 s"
    assert tip_after(browser, "ESCAPE") == "0 ns"


def test_the_focus_stays_after_a_choice(here, browser):
    save(here / "r.csv", [thread("old", run="first"), *(thread(f"w-{number}", number * MS, at=60) for number in range(1, 31))])
    show(here, browser)
    more = focus(browser, "#threads .more button")
    assert browser.press("ENTER") == more and len(column(browser, "threads", "thread")) == 30
    assert browser.press("ENTER") == more and len(column(browser, "threads", "thread")) == 15
    for selector in "#threads th button", "#pools button.link":
        assert focus(browser, selector) == browser.press("ENTER")
    focus(browser, "#threads .chip")
    assert browser.press("ENTER") == browser.find("#threads input")
    focus(browser, "#timeline canvas")
    browser.press("+")
    focus(browser, "#timeline .controls button")
    assert browser.press("ENTER") == browser.find("#timeline input")
    focus(browser, "header select")
    assert browser.press("ARROW_DOWN") == browser.find("header select")
    assert column(browser, "threads", "thread") == ["old"]
