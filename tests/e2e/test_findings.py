"""Each finding has the same words under the table, on the page and in JSON."""
import pytest

from support.browser import browser  # noqa: F401
from support.reports import MS, S, as_json, interval, region, remainder, save_all, thread, unwrapped

pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized]


def ranks(*seconds):
    return [thread("app", each * S, rank=rank, ranks=len(seconds), entry="main") for rank, each in enumerate(seconds)]


def workers(*milliseconds):
    return [thread(f"w-{number}", each * MS, tid=number) for number, each in enumerate(milliseconds, 1)]


CASES = {
    "missing-ranks": (ranks(4, 4, 4)[:2], "1 of 3 ranks is missing: 2."),
    "unseen-work": ([thread(), remainder(3 * S)], "3.00 s of CPU time has no row but the remainder's"),
    "killed-threads": ([thread(), interval("lost", 5, 0, S, entry="other")], "1 thread has no final row"),
    "outlier": (ranks(4, 4, 8, 4), "Outlier in CPU time (median 4.00 s): rank 2, 8.00 s (2.00x)."),
    "busiest": (ranks(2, 6), "Most CPU time: rank 1, 6.00 s (1.50x the mean)."),
    "uneven-pool": (workers(1000, 1000, 4000), "Work is uneven in w-*: w-3 used 4.00 s, 2.00x the mean."),
    "longest-process": ([thread("app", seconds * S, entry="main", pid=seconds, command=f"app <{seconds}>")
                         for seconds in (1, 2, 6)], "The longest app used 6.00 s, 2.00x the mean: app <6>"),
    "uneven-region": ([*workers(900, 900), region("solve", S, 1), region("solve", 3 * S, 2)],
                      "Time is uneven in solve: tid 2 took 3.00 s, 1.50x the mean."),
}


@pytest.mark.parametrize("kind", CASES)
def test_the_table_and_json_say_it_alike(here, kind):
    rows, words = CASES[kind]
    save_all(here, rows)
    finding, = as_json(here, "r.csv")["runs"][0]["findings"]
    assert finding["kind"] == kind and finding["text"].startswith(words)
    assert finding["text"] in unwrapped(here.pcshim("report", "r.csv").stdout)


@pytest.mark.parametrize("kind", CASES)
def test_so_does_the_page(here, browser, kind):
    save_all(here, CASES[kind][0])
    (here / "p.html").write_text(here.pcshim("report", "--format", "html", "r.csv").stdout)
    browser.open(here / "p.html")
    run, = as_json(here, "r.csv")["runs"]
    assert browser.texts("#answer li") == [finding["text"] for finding in run["findings"]] != []
    assert browser.texts("#answer .remark") == run["remarks"]


@pytest.mark.parametrize("rows", [ranks(9, 10, 11, 10), workers(950, 1000, 1100), workers(1, 1, 4),
                                  [thread(entry="main"), remainder(MS // 4)]],
                         ids=["even ranks", "even pool", "too brief to matter", "teardown"])
def test_a_healthy_run_has_none(here, rows):
    save_all(here, rows)
    run, = as_json(here, "r.csv")["runs"]
    assert run["findings"] == [] and "partial" not in run["total"]["note"]
