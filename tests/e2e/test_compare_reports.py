"""pcshim compare --reports on made-up runs, whose right answer is known."""
import html
import random
import re
import statistics

import pytest

from support.needs import lacks_package, need_program
from support.reports import MS, S, save, thread, unattributed
from support.verdicts import compare, gates

pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized]

BOTH = ["--reports", "old.csv", "new.csv"]


def store(place, side, counts, more=lambda run: [], **cells):
    """A run for each count of instructions. more gives a run's further rows."""
    save(place / f"{side}.csv", [
        row for index, count in enumerate(counts)
        for row in [thread(events={"instructions": count}, run=f"r{index}", **cells), *more(f"r{index}")]])


@pytest.mark.parametrize("old_runs, new_runs, confidence", [
    (2, 2, 0.9), (2, 30, 0.99), (3, 5, 0.99), (10, 10, 0.99), (10, 10, 0.9999), (900, 700, 0.95)])
def test_the_interval_ends_where_scipy_s_welch_test_rejects(here, old_runs, new_runs, confidence):
    try:
        from scipy import stats
    except ImportError:
        lacks_package("python3-scipy")
    dice = random.Random(old_runs)
    old = [round(dice.gauss(1e9, 4e6)) for _ in range(old_runs)]
    new = [round(dice.gauss(1.2e9, 2e7)) for _ in range(new_runs)]
    store(here, "old", old)
    store(here, "new", new)
    found = compare(here, f"--confidence={100 * confidence}%", *BOTH)["events"]["instructions"]
    ratio = statistics.mean(new) / statistics.mean(old)
    assert found["change"] == pytest.approx(ratio - 1)
    assert found["new"]["deviation"] == pytest.approx(statistics.stdev(new))
    shares = [stats.sem(new) ** 2, (ratio * stats.sem(old)) ** 2]
    degrees = sum(shares) ** 2 / (shares[0] ** 2 / (new_runs - 1) + shares[1] ** 2 / (old_runs - 1))
    for end, sign in (("low", 1), ("high", -1)):
        t = stats.ttest_ind(new, [(1 + found[end]) * count for count in old], equal_var=False).statistic
        assert t == pytest.approx(sign * stats.t.isf((1 - confidence) / 2, degrees), rel=1e-4)


@pytest.mark.parametrize("old, new, verdict", [
    ([1000, 1001, 999], [1020, 1021, 1019], "pass"),
    ([1000, 1001, 999], [1040, 1041, 1039], "regression"),
    ([1000, 1001, 999], [1030, 1031, 1029], "cannot tell"),
    ([1000, 1300, 700], [1000, 1300, 700], "cannot tell"),
    ([1000], [10], "cannot tell"),
    ([1000], [9000, 9000], "cannot tell"),
    ([1, 1], [2, 2], "cannot tell"),
    ([0, 0, 0], [0, 0, 0], "pass"),
    ([0, 0, 0], [50, 51, 52], "regression"),
    ([50, 51, 52], [0, 0, 0], "pass"),
    ([2**63] * 3, [2**64 - 1] * 3, "regression"),
    ([1000] * 4, [10, 10, 10, ""], "cannot tell"),
])
def test_verdicts_at_three_percent(here, old, new, verdict):
    store(here, "old", old)
    store(here, "new", new)
    assert compare(here, "--fail-above=3%", *BOTH)["verdict"] == verdict
    assert f"verdict: {verdict}\n" in here.pcshim("compare", *BOTH, status=None).stdout


GAPS = {
    "an empty cell": {"more": lambda run: [thread("b", MS, {"instructions": ""}, run=run, note="no-fds")]},
    "much unattributed": {"more": lambda run: [unattributed(S, {"instructions": ""}, run=run)]},
    "more unattributed": {"more": lambda run: [unattributed(20 * MS, {"instructions": ""}, run=run)]},
    "a missing rank": {"ranks": 2},
}


@pytest.mark.parametrize("gap", GAPS)
@pytest.mark.parametrize("side, new_count, verdict", [
    ("new", 5000, "cannot tell"), ("new", 20000, "regression"),
    ("old", 20000, "cannot tell"), ("old", 5000, "pass")])
def test_a_gap_voids_only_the_verdict_that_it_could_overturn(here, gap, side, new_count, verdict):
    for name, count in (("old", 10000), ("new", new_count)):
        store(here, name, [count] * 3, **(GAPS[gap] if name == side else {}))
    result = compare(here, *BOTH)
    assert result["verdict"] == verdict and result["events"]["instructions"][side]["incomplete"]


def test_the_same_sliver_on_both_sides_is_no_gap(here):
    for side in ("old", "new"):
        store(here, side, [10000] * 3, **GAPS["more unattributed"])
    assert compare(here, *BOTH)["verdict"] == "pass"


@pytest.mark.parametrize("arguments, limits, verdict", [
    ([], {"instructions": 0.03}, "pass"),
    (["-e", "CPU-cycles", "-e", "page-faults,", "--fail-above=60%"],
     {"cycles": 0.6, "page-faults": 0.6}, "pass"),
    (["-e", "cycles,page-faults", "--fail-above", "faults = 10 %, "], {"page-faults": 0.1}, "regression"),
    (["--fail-above=1%,cycles=60%"], {"instructions": 0.01, "cycles": 0.6}, "pass"),
    (["--fail-above=far/a=1,b=2/=-5%,wall-time=1%"], {"far/a=1,b=2/": -0.05, "wall-time": 0.01},
     "regression"),
])
def test_limits_choose_the_gates_which_share_the_risk(here, arguments, limits, verdict):
    for side, count in (("old", 1000), ("new", 1500)):
        events = {"instructions": 7000, "cycles": count, "page-faults": count, "far/a=1,b=2/": 900}
        save(here / f"{side}.csv", [thread(events=events, run=run) for run in "abc"])
    result = compare(here, *arguments, *BOTH)
    assert gates(result) == pytest.approx(limits) and result["verdict"] == verdict
    assert result["confidence"] == pytest.approx(1 - 0.01 / len(limits))


def test_a_named_event_is_never_swapped_and_modes_never_mix(here):
    store(here, "old", [1000] * 3)
    store(here, "new", [""] * 3, note="unsupported")
    assert gates(compare(here, *BOTH)) == {"cpu-time": 0.03}
    for named in ("-einstructions", "--fail-above=instructions=1%"):
        assert "does not offer" in here.pcshim("compare", named, *BOTH, status=2).stderr
    assert "no such column" in here.pcshim("compare", "-ecycles", *BOTH, status=2).stderr
    store(here, "new", [500] * 3, mode="user")
    assert "mixed modes" in here.pcshim("compare", *BOTH, status=2).stderr


def test_a_full_disk_is_no_verdict(here):
    store(here, "old", [1000] * 3)
    with open("/dev/full", "w") as full:
        here.pcshim("compare", "--reports", "old.csv", "old.csv", stdout=full, status=2)


@pytest.mark.parametrize("name", ["a|b", "`x` ``", "<img src=x>", "*a* [b](c)", "@team", "a\\|b"])
def test_markdown_keeps_a_thread_s_name_as_text(here, name):
    for side in ("old", "new"):
        store(here, side, [1000] * 3, lambda run: [thread(name, S, {"instructions": 5}, run=run)])
    markdown = here.pcshim("compare", "--format=markdown", *BOTH).stdout
    page = here.run(need_program("cmark-gfm"), "--unsafe", "-e", "table", input=markdown).stdout
    rows = [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in page.split("<tr>")]
    assert [html.unescape(cell) for cell in next(row for row in rows if row[1:2] == ["5"])] == [
        f"<code>{name}</code>", "5", "5", "0%", "0% to 0%"]
    assert "<img" not in page and "<h3>pcshim compare: pass</h3>" in page
