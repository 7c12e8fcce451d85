"""What the page makes of real samples, and the flame graph by keyboard, on a phone and on paper."""
import re
import shutil

import pytest

from support.browser import browser  # noqa: F401
from support.page import printed, show, table
from support.reports import unwrapped
from support.samples import folded

DEPTH = 100


def record(place, *command):
    place.pcrun("-q", "--sample", "cpu-clock@999hz,stack=0", "-e", "page-faults", "-o", "r.csv", *command)


def open_graph(place, browser, form, **window):
    if form == "page":
        show(place, browser, "r.csv", **window)
    else:
        (place / "graph.svg").write_text(place.pcshim("flame", "r.csv").stdout)
        browser.open(place / "graph.svg", **window)


def in_sight(browser):
    return set(browser.texts(".frames svg:not(.outside) text"))


def test_the_top_functions_are_the_tables(here, browser):
    record(here, here.product.subject("shares.c"), 200)
    text = here.pcshim("report", "r.csv").stdout
    listed = {name: (share, samples) for name, share, samples in re.findall(r"^    (\S+) +([\d.]+%) +(\d+)", text, re.M)}
    show(here, browser, "r.csv")
    shown = {}
    for row in table(browser, "functions"):
        shown.setdefault(row["function"], row["samples"])
    stacks = folded(here, "r.csv")
    for name in "sixty", "thirty", "ten":
        assert shown[name] == listed[name][1] == str(sum(count for stack, count in stacks.items() if stack[-1] == name))
    top = table(browser, "functions")[0]
    assert (top["function"], top["share"]) == ("sixty", listed["sixty"][0])
    summary, = browser.texts("#functions > .remark")
    assert f"{stacks.total()} samples of cpu-clock" in summary and summary in unwrapped(text)


def test_the_page_says_why_it_lacks_names_or_samples(here, browser):
    shutil.copy(here.product.subject("shares.c"), here / "<b>app")
    record(here, "./<b>app", 50)
    shutil.copy(here.product.subject("sampled.c"), here / "<b>app")
    [path] = here.folder.glob("r.*.perf")
    path.write_bytes(path.read_bytes()[:path.stat().st_size * 3 // 4 | 1])
    warnings = [line.removeprefix("pcshim: ") for line in here.pcshim("report", "r.csv").stderr.splitlines()]
    assert any("<b>app: it has changed" in text for text in warnings) and any("cut short" in text for text in warnings)
    show(here, browser, "r.csv")
    remarks = browser.texts("#functions > .remark")
    assert [remarks.count(f"Warning: {text}.") for text in warnings] == [1] * len(warnings)
    path.write_text("main;work 12\n")
    [warning] = here.pcshim("report", "r.csv").stderr.splitlines()
    show(here, browser, "r.csv")
    assert warning.removeprefix("pcshim: ") in " ".join(browser.texts(".remark"))


@pytest.mark.parametrize("form", ["page", "svg"])
def test_keys_walk_zoom_and_search_the_flame_graph(here, browser, form):
    record(here, here.product.subject("shares.c", "-fno-omit-frame-pointer"), 200)
    open_graph(here, browser, form)
    browser.script("document.querySelector('.flame').scrollIntoView()")
    search, frames = browser.find(".flame input"), browser.find(".frames")
    assert browser.press("/") == search and browser.press("TAB") == frames
    for _ in range(12):
        browser.press("ARROW_DOWN")
        if "sixty" in browser.texts(".detail")[0]:
            break
    name, = browser.texts(".current text")
    assert "sixty" in name and browser.texts(".detail")[0].endswith(f": {name}")
    browser.press("ENTER")
    assert "sixty" in in_sight(browser) and "thirty" not in in_sight(browser)
    browser.press("ESCAPE", "ARROW_RIGHT")
    assert "thirty" in in_sight(browser) and browser.texts(".current text") != [name]
    browser.press("ARROW_LEFT", "ENTER", "/", *"sixty")
    assert "sixty" in browser.texts(".match text") and "thirty" not in in_sight(browser)
    assert browser.press("ESCAPE") == frames
    assert "thirty" in in_sight(browser) and not browser.find_all(".match")
    browser.press("ENTER")
    browser.script("document.activeElement.blur()")
    browser.press("ESCAPE")
    assert "thirty" in in_sight(browser)
    if form == "page":
        browser.find("#threads input").send_keys("a/b")
        assert browser.find("#threads input").get_attribute("value") == "a/b"


@pytest.mark.parametrize("form", ["page", "svg"])
def test_a_deep_graph_is_whole_on_a_phone_and_on_paper(here, browser, form):
    record(here, here.product.subject("sampled.c", "-fno-omit-frame-pointer"), "deep", DEPTH)
    open_graph(here, browser, form, width=390)
    assert browser.script("""
        const frames = document.querySelector(".frames rect").getBoundingClientRect();
        return [...document.querySelectorAll(".head > *")].filter(part => {
            const box = part.getBoundingClientRect();
            return box.right > innerWidth || box.bottom > frames.top || part.scrollHeight > part.clientHeight + 1;
        }).map(part => part.className)""") == []
    assert "Press / to search" in browser.texts(".head")[0]
    text = "".join(printed(here, browser))
    assert text.count("recurse") > DEPTH and "samples of cpu-clock" in text and "Click a frame" not in text
