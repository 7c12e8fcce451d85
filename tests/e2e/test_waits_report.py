"""What is made of saved waits, and of saved placements."""
import pytest

from support.browser import browser  # noqa: F401 (a fixture)
from support.reports import S, as_json, merged, save, save_outcome, thread, unwrapped, wait

pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized]


def findings(place, *kinds):
    return [each["text"] for each in as_json(place, ".")["runs"][0]["findings"] if each["kind"] in kinds]


def save_contention(place, site="update"):
    workers = [thread(f"worker-{n}", S) for n in range(4)]
    save(place / "r.csv", workers)
    save(place / "r.waits.csv", [
        *(wait(row, "lock", 6 * S, "big", site, holder=holder, held_samples=count)
          for row, holder, count in zip(workers, ["gc", "flusher", "flusher", ""], [90, 60, 50, ""])),
        *(wait(row, "condition", 2 * S) for row in workers)])


def test_shares_are_of_the_threads_lives(here):
    save_contention(here)
    assert findings(here, "waiting") == [
        "worker-* spends 60% of its time waiting for the lock big in update, which flusher held in 110 of 400 samples."]
    assert "worker-* 4 10.0% 60.0% 20.0% 10.0%" in unwrapped(here.pcshim("report", "r.csv").stdout)
    for keys, count in ("wait", 1), ("pool,wait", 1), ("thread,wait", 4):
        locks = [row for row in merged(here, "--by", keys, "r.csv") if row["wait"] == "lock"]
        assert [(row["object"], row["site"], row["of_life"]) for row in locks] == [("big", "update", "0.600000")] * count
        assert sum(int(row["wait_ns"]) for row in locks) == 24 * S
        assert "lock big update" in unwrapped(here.pcshim("report", "--by", keys, "r.csv").stdout).replace("60.0% 24.00 s 400 ", "")
    assert [row["wait_ns"] for row in as_json(here, "r.csv")["runs"][0]["waits"]] == [24 * S, 8 * S]


@pytest.mark.parametrize("kind, seconds, samples, switches, is_said", [
    ("lock", 2.1, 100, 3, True), ("lock", 1.9, 100, 3, False), ("file", 9, 9, 3, False), ("FILE", 9, 10, 3, True),
    ("pipe", 9, 100, 3, False), ("pipe", 9, 100, 50, True), ("condition", 9, 100, 50, False), ("new-kind", 9, 100, 50, False)])
def test_which_waits_are_worth_a_finding(here, kind, seconds, samples, switches, is_said):
    row = thread("a", voluntary_switches=switches)
    save(here / "r.csv", [row])
    save(here / "r.waits.csv", [wait(row, kind, int(seconds * S), samples=samples)])
    assert len(findings(here, "waiting")) == is_said


def test_what_cannot_be_asked_of_waits(here):
    save(here / "r.csv", [thread()])
    assert "pcrun --waits" in here.pcshim("report", "--by", "wait", "r.csv", status=1).stderr
    assert "pcrun --waits" in here.pcshim("flame", "--waits", "r.csv", status=1).stderr
    assert "only one of" in here.pcshim("report", "--by", "wait,region", "r.csv", status=2).stderr
    save(here / "alone.waits.csv", [wait(thread(), "lock", S)])
    assert merged(here, "--by", "wait", "alone.waits.csv")[0]["of_life"] == ""


@pytest.mark.parametrize("path", ["r.csv", "r.waits.csv"])
@pytest.mark.parametrize("keys", [[], ["--by", "wait"], ["--by", "run,rank,process,wait"]])
def test_every_format_takes_waits_with_or_without_their_threads(here, path, keys):
    save_contention(here)
    for format in "table", "json", "html":
        assert "big" in here.pcshim("report", "--format", format, *keys, path).stdout or (path, keys) == ("r.waits.csv", [])
    for format in "csv", "perf", "trace":
        here.pcshim("report", "--format", format, *keys, path)


def test_an_event_may_have_the_name_of_a_column_of_waits(here):
    save(here / "r.csv", [thread(events={"samples": 7, "site": "Oslo"})])
    row, = merged(here, "r.csv")
    assert row["samples#2"] == "7" and "Oslo" not in row.values()


def test_the_page_shows_them_as_text(here, browser):
    save_contention(here, "<img src=x onerror=alert(1)>")
    (here / "r.html").write_text(here.pcshim("report", "--format", "html", "r.csv").stdout)
    browser.open(here / "r.html")
    assert {"queued", "lock"} & set(browser.texts("#waits th")) == {"lock"}
    assert {"60.0%", "lock big", "<img src=x onerror=alert(1)>", "flusher"} <= set(browser.texts("#waits td"))


def spinner(name, cpus, cpu_ns=5 * S, **cells):
    return thread(name, cpu_ns, **{"allowed_cpus": cpus, "involuntary_switches": 500, **cells})


@pytest.mark.parametrize("rows, text", [
    ([spinner("a", "3", tid=7), spinner("b", "3", tid=8)],
     "2 busy threads are bound to CPU 3, and each ran for 50.0% of its time: a [7], b [8]."),
    ([spinner("a", "0", rank=rank, ranks=2, tid=7 + rank) for rank in range(2)],
     "2 busy threads are bound to CPU 0, and each ran for 50.0% of its time: rank 0 [7], rank 1 [8]."),
    ([spinner("a", "0,4") for _ in range(4)], "4 busy threads at a time share 2 CPUs (0,4), and each ran for 50.0% of its time."),
    ([spinner("a", "0"), spinner("b", "1")], None),
    ([spinner("a", "0"), spinner("b", "0", host="other")], None),
    ([spinner("a", "0"), spinner("b", "0", at=10)], None),
    ([spinner("a", "0-1", S) for _ in range(4)], None),
    ([spinner("a", "0", voluntary_switches=9000) for _ in range(2)], None),
    ([spinner("a", "3-Jan") for _ in range(4)], None)])
def test_busy_threads_with_too_few_cpus(here, rows, text):
    save(here / "r.csv", rows)
    assert findings(here, "shared-cpu", "too-few-cpus") == ([text] if text else [])


@pytest.mark.parametrize("throttled, count", [(40, 1), (2, 0)])
def test_a_saved_quota(here, throttled, count):
    save(here / "r.csv", [thread()])
    save_outcome(here / "r.run.json", throttling={"quota": 0.5, "periods": 100, "throttled_periods": throttled})
    assert findings(here, "throttled") == ["The cgroup's quota of 0.5 CPUs throttled the run in 40 of 100 periods."] * count
