"""The trace format, held to the rules by which viewers read Chrome's trace JSON."""
import json
from collections import defaultdict
from decimal import Decimal

import pytest

from support.reports import MS, S, energy, interval, region, save, thread, unattributed

pytestmark = pytest.mark.no_counters


def trace_of(place, *arguments):
    """The events by phase, after checking what every trace must keep to."""
    output = place.pcshim("report", "--format", "trace", *arguments, ".", text=False).stdout
    phases = defaultdict(list)
    for event in json.loads(output.decode(), parse_float=Decimal)["traceEvents"]:
        assert 0 < event["pid"] < 2**31 and 0 < event["tid"] < 2**31
        assert event["ph"] == "M" or event["ts"] >= 0
        phases[event["ph"]].append(event)
    ends, owners = {}, {}
    for event in sorted(phases["X"], key=lambda event: event["ts"]):
        assert owners.setdefault(event["tid"], event["pid"]) == event["pid"]
        assert event["ts"] >= ends.get(event["tid"], 0), "slices overlap on a track"
        ends[event["tid"]] = event["ts"] + event["dur"]
    assert set(names(phases, "thread_name", "tid")) == set(owners)
    assert set(names(phases, "process_name", "pid")) >= set(owners.values())
    return phases


def names(phases, kind, key):
    found = [(event[key], event["args"]["name"]) for event in phases["M"] if event["name"] == kind]
    assert len(dict(found)) == len(found), "named twice"
    return dict(found)


def test_a_thread_is_a_slice_with_its_cells(here):
    name = "\"\\\n</script> 日本"
    save(here / "r.csv", [
        thread("app", entry="main"),
        thread(name, 3 * MS, {"page-faults": ""}, at=1.5, wall_ns=1234567, tid=77, note="no-fds"),
        unattributed(2 * MS)])
    phases = trace_of(here)
    slices = {event["name"]: event for event in phases["X"]}
    worker = slices[name]
    assert [worker[field] for field in ("pid", "tid", "ts", "dur")] == \
        [100, 77, 1500000, Decimal("1234.567")]
    assert [worker["args"][cell] for cell in ("cpu_ns", "page-faults", "note")] == \
        [3 * MS, "not measured", "no-fds"]
    assert (slices["app"]["tid"], slices["app"]["args"]["page-faults"]) == (100, 10)
    assert sum(event["args"]["cpu_ns"] for event in phases["X"]) == S + 5 * MS


def test_numbers_that_repeat_get_tracks_of_their_own(here):
    def process(key, **cells):
        return [thread("app", pid=5, tid=tid, process_id=key, thread_id=f"{key}-{tid}", end="exit",
                       **cells) for tid in (5, 6)]
    save(here / "r.csv", process("pa", host="a", rank=0, ranks=2)
         + process("pb", host="b", rank=1, ranks=2)
         + process("preused", host="b", rank=1, ranks=2, at=20)
         + process("pcontainer", host="b", rank=1, ranks=2, at=21))
    phases = trace_of(here)
    assert len({event["tid"] for event in phases["X"]}) == 8
    assert {event["args"]["pid"] for event in phases["X"]} == {5}
    processes = names(phases, "process_name", "pid")
    assert processes.pop(5) == "rank 0: app on a"
    assert list(processes.values()) == ["rank 1: app on b (pid 5)"] * 3


def test_exec_stays_on_its_track(anyone):
    anyone.pcrun("-q", "-o", "r.csv", "sh", "-c", "exec env sleep 0.05")
    phases = trace_of(anyone)
    slices = sorted((event for event in phases["X"] if event["cat"] == "thread"),
                    key=lambda event: event["ts"])
    pid = int(anyone.rows()[0]["pid"])
    assert [(event["name"], event["pid"], event["tid"]) for event in slices] == \
        [(name, pid, pid) for name in ("sh", "env", "sleep")]
    assert slices[2]["dur"] >= 50000
    assert names(phases, "process_name", "pid") == {pid: "sleep", 10**7: "(remainder)"}


def test_intervals_energy_and_regions(here):
    save(here / "r.csv", [thread("w", tid=7, wall_ns=3 * S)])
    save(here / "r.intervals.csv", [
        interval("w", 7, 0, S // 2, events={"page-faults": 40}),
        interval("w", 7, 1, S // 4, events={"page-faults": ""}, note="fd-closed"),
        interval("w", 7, 2, S, events={"page-faults": 8})])
    save(here / "r.energy.csv", [energy("package", 15 * 10**6, wall_ns=3 * S)])
    save(here / "r.regions.csv", [region("solve", 2 * S, 7, calls=9)])
    phases = trace_of(here)
    assert [(event["name"], event["ts"], event["args"]) for event in phases["C"]] == [
        ("w [7]", 0, {"CPU %": 50, "page-faults/s": 40}),
        ("w [7]", 10**6, {"CPU %": 25}),
        ("w [7]", 2 * 10**6, {"CPU %": 100, "page-faults/s": 8}),
        ("w [7]", 3 * 10**6, {"CPU %": 0, "page-faults/s": 0}),
        ("package, socket 0", 0, {"W": 5})]
    marks = {event["name"]: event for event in phases["i"]}
    assert (marks["total of solve"]["tid"], marks["total of solve"]["args"]["calls"]) == (7, 9)
    assert (marks["not measured"]["ts"], marks["not measured"]["args"]["note"]) == (10**6, "fd-closed")
    assert [(event["dur"], event["args"]["cpu_ns"]) for event in trace_of(here, "--from", "2s")["X"]] \
        == [(10**6, S)]


def test_resident_memory_is_a_level_and_no_rate(here):
    save(here / "r.csv", [thread("w", tid=7, wall_ns=S)])
    save(here / "r.intervals.csv", [{**interval("w", 7, 0, 0, events={}, rss_bytes=4096), "wall_ns": S // 10}])
    assert [event["args"] for event in trace_of(here)["C"]] == [{"CPU %": 0, "rss_bytes": 4096}]


def test_rows_without_a_place_in_time(here):
    save(here / "r.csv", [thread("timeless", start=""), thread("brief", 0, wall_ns=0, pid=9)])
    assert [event["name"] for event in trace_of(here)["X"]] == ["brief"]
    assert "leaves out 1 row" in here.pcshim("report", "--format", "trace", ".").stderr
