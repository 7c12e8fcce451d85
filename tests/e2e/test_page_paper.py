"""The page, printed to PDF and read back from that."""
import re

import pytest

from support.browser import A4, LETTER, browser  # noqa: F401
from support.page import column, pool_run, printed, show
from support.reports import MS, S, save, thread, unwrapped

pytestmark = pytest.mark.no_counters


@pytest.mark.parametrize("width, inches", [(1280, A4), (390, LETTER)])
def test_every_cell_of_a_wide_and_long_table_is_printed(here, browser, width, inches):
    rows = [thread("cc1", (100 - number) * MS, {f"event-{event}": 7_000_000 + 1000 * number + event for event in range(20)},
                   pid=500 + number, entry="main", program="cc1", command=f"cc1 -O2 -quiet -o unit{number}.s unit{number}.c")
            for number in range(80)]
    save(here / "r.csv", rows)
    show(here, browser, width=width, dark=True)
    sheets = printed(here, browser, inches=inches)
    lines = "".join(sheets).splitlines()
    for row in rows:
        own = {word for line in lines if line.split()[:2] == ["cc1", str(row["tid"])] for word in line.split()}
        assert {f"{count:,}" for count in row["events"].values()} <= own
    assert {row["command"].split()[-1] for row in rows} <= set("".join(sheets).split())
    assert all(re.search(r"thread +tid", sheet) for sheet in sheets[1:-1]) and len(sheets) > 3
    assert not re.search("Show all|Filter|Drag|Only the first", "".join(sheets))
    assert len(column(browser, "threads", "tid")) == 15, "the screen is as it was"


def test_paper_says_what_it_leaves_out(here, browser):
    save(here / "r.csv", [thread(f"w-{number}", number * MS, at=60) for number in range(1, 1101)]
         + [thread("old", run="earlier")])
    show(here, browser)
    text = unwrapped("".join(printed(here, browser)))
    assert set(re.findall(r"w-(\d+) \d{5}", text)) == {str(number) for number in range(101, 1101)}
    assert "Only the first 1,000 of 1,100 lines are printed" in text and "one of 2 runs" in text


def test_paper_names_the_filter_and_why_cells_are_empty(here, browser):
    save(here / "r.csv", pool_run() + [thread("idle", S, {"cycles": "", "instructions": ""}, note="no-fds")])
    show(here, browser)
    browser.find("#threads input").send_keys("dle")
    threads = unwrapped("".join(printed(here, browser))).partition(" Threads dle ")[2]
    assert "idle" in threads and "worker" not in threads
    assert "Not measured: no descriptor was left for the counter." in threads
