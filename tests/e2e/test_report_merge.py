"""Merging by key, by run and by window, and the formats for programs."""
import collections
import contextlib
import os
import pty
import random
import subprocess
import termios
import time
from pathlib import Path

import pytest

from support.needs import machine_lacks, need_program
from support.reports import (MS, S, as_json, as_text, energy, interval, merged, region, save, stamp,
                             table_of, thread, unattributed)

pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized]

KEY_COLUMNS = {"thread": "thread_id", "process": "process_id", "name": "name", "rank": "rank",
               "program": "program", "host": "host", "run": "run"}


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.mark.parametrize("keys", [*KEY_COLUMNS, "host,name", "Rank, program,"])
def test_sums_and_statistics_match_plain_arithmetic(here, keys):
    chance = random.Random(1)
    rows = [thread(chance.choice(["a", "b,c", 'd"\ne', " f"]), chance.randrange(S),
                   {"cycles": chance.randrange(2**62)}, rank=rank, ranks=6, host=f"n{rank // 2}",
                   pid=10 * rank + process + 1, program=f"p{process}")
            for rank in range(6) for process in range(2) for _ in range(10)]
    for rank in range(6):
        save(here / f"out/job.r{rank}.csv", [row for row in rows if row["rank"] == rank])
    columns = [KEY_COLUMNS[key.lower()] for key in keys.replace(",", " ").split()]
    expected = collections.defaultdict(list)
    for row in rows:
        expected[tuple(str(row[name]) for name in columns)].append(row["events"]["cycles"])

    lines = merged(here, "--by", keys, "out")
    assert sorted(pick(lines, *columns)) == sorted(expected)
    assert sum(int(line["cpu_ns"]) for line in lines) == sum(row["cpu_ns"] for row in rows)
    for line in lines:
        counts = expected[tuple(line[name] for name in columns)]
        assert int(line["cycles"]) == sum(counts)
        if keys != "thread":
            mean = (sum(counts) + len(counts) // 2) // len(counts)
            assert [int(line[f"cycles.{name}"]) for name in ("n", "min", "mean", "max")] \
                == [len(counts), min(counts), mean, max(counts)]


def test_files_with_different_events_invent_no_zeros(here):
    save(here / "a.csv", [thread("a", events={"cycles": 5, "page-faults": 0})])
    save(here / "b.csv", [thread("b", events={"page-faults": 7, "branches": 9})])
    columns = "cycles", "page-faults", "branches", "note"
    assert pick(merged(here, "--by", "name", "."), *columns) \
        == [("5", "0", "", "no-column"), ("", "7", "9", "no-column")]
    assert pick(merged(here, "--by", "run", "."), *columns, "cycles.mean") \
        == [("5", "7", "9", "partial", "5")]
    assert "their files have no such column" in here.pcshim("report", ".").stdout


def test_a_threads_deltas_make_one_thread(here):
    save(here / "r.csv", [thread("old", S, tid=5, end="exec"), thread("other"),
                          thread("new", 2 * S, tid=5, at=10, end="exit")])
    assert sorted(pick(merged(here, "r.csv"), "name", "cpu_ns", "page-faults", "end")) \
        == [("new", str(3 * S), "20", "exit"), ("other", str(S), "10", "return")]


def test_csv_by_thread_reads_back_the_same(here):
    save(here / "r.csv", [thread("-x,\"y\"\r"), thread("'quoted"), unattributed(2 * MS)])
    once = here.pcshim("report", "--format", "csv", "r.csv", text=False).stdout
    assert b",\"'-x," in once
    assert here.pcshim("report", "--format", "csv", "-", input=once, text=False).stdout == once


def test_each_file_counts_once_however_it_is_reached(here):
    save(here / "out/deep/job.r0.csv", [thread(ranks=2)])
    save(here / "out/deep/job.r1.csv", [thread(rank=1, ranks=2)])
    (here / "out/link.csv").symlink_to("deep/job.r0.csv")
    (here / "out/loop").symlink_to(".")
    (here / "out/notes.txt").write_text("not a report")
    for paths in (["out"], ["out", "out/deep/job.r1.csv", "out/"], ["out/deep/job.csv"]):
        assert pick(merged(here, "--by", "run", *paths), "threads") == [("2",)]


@pytest.mark.parametrize("name", ["all.csv", "merged.csv"])
def test_a_merged_copy_in_the_same_folder_gets_a_warning(here, name):
    save(here / "job.csv", [thread(end="exit"), thread()])
    (here / name).write_text(here.pcshim("report", "--format", "csv", ".").stdout)
    assert "counts twice" in here.pcshim("report", ".").stderr


def test_runs_stay_apart(here):
    save(here / "r.csv", [thread(run="b", at=0), thread(run="a", at=50, cpu_ns=2 * S)])
    assert pick(merged(here, "--by", "name", "r.csv"), "run", "cpu_ns") \
        == [("b", str(S)), ("a", str(2 * S))]
    assert "mix 2 runs (b, a)" in here.pcshim("report", "r.csv").stderr
    for choice, run in (("latest", "a"), ("b", "b")):
        assert pick(merged(here, "--run", choice, "r.csv"), "run") == [(run,)]
        assert here.pcshim("report", "--run", choice, "r.csv").stderr == ""
    assert "there are: b, a" in here.pcshim("report", "--run", "c", "r.csv", status=1).stderr


def test_mixed_modes_get_a_warning(here):
    save(here / "r.csv", [thread(), thread(mode="user")])
    assert "mix modes" in here.pcshim("report", "r.csv").stderr
    assert pick(merged(here, "--by", "run", "r.csv"), "mode") == [("mixed",)]


@pytest.fixture
def series(here):
    """Ten seconds in which the thread uses 1, 2, 4, ... ms."""
    save(here / "r.intervals.csv", [interval("a", 5, second, MS << second) for second in range(10)])
    save(here / "r.energy.csv", [energy("package", 1 << second, at=second, wall_ns=S)
                                 for second in range(10)])
    save(here / "r.csv", [thread("a", 1023 * MS, tid=5)])
    return here


@pytest.mark.parametrize("window, seconds", [
    ((), range(10)), (("--from", "0"), range(10)), (("--from", "3s"), range(3, 10)),
    (("--to", "3000ms"), range(3)), (("--from", "2.4s", "--to", "4.4s"), range(2, 4)),
    (("--from", "-2s"), range(8, 10)), (("--from", stamp(1), "--to", "0.1m"), range(1, 6)),
    (("--from", "2026-01-31T10:15:09+01:00"), [9])])
def test_a_window_sums_the_intervals_whose_middle_it_holds(series, window, seconds):
    run, = as_json(series, *window, "r.csv")["runs"]
    expected = sum(1 << second for second in seconds)
    assert (run["total"]["threads"], run["total"]["cpu_ns"]) == (1, expected * MS)
    assert run["energy"][0]["energy_uj"] == expected


def test_a_window_of_a_series_that_is_being_written(series):
    (series / "r.csv").write_text((series / "r.csv").read_text().splitlines()[0] + "\n")
    os.truncate(series / "r.intervals.csv", (series / "r.intervals.csv").stat().st_size - 2)
    assert pick(merged(series, "--from", "8s", "r.csv"), "cpu_ns") == [(str(256 * MS),)]
    assert "from 8.000 s to 9.000 s" in series.pcshim("report", "--from", "8s", "r.csv").stdout
    assert "no interval" in series.pcshim("report", "--from", "1h", "r.csv", status=1).stderr


def test_threads_that_a_kill_left_without_a_row_come_from_intervals(here):
    save(here / "r.intervals.csv", [interval(name, tid, second, S) for second in range(3)
                                    for name, tid in (("ended", 1), ("killed", 2), ("retried", 3))])
    save(here / "r.csv", [thread("ended", 3 * S, tid=1),
                          thread("retried", S, tid=3, wall_ns=S, end="exec")])
    assert sorted(pick(merged(here, "r.csv"), "name", "cpu_ns", "note")) == [
        ("ended", str(3 * S), ""), ("killed", str(3 * S), "from-intervals"),
        ("retried", str(3 * S), "from-intervals")]
    assert "2 threads have no final row" in here.pcshim("report", "r.csv").stdout


@pytest.mark.parametrize("note, expected", [
    ("paused", ("12", "paused")), ("never-ran", ("12", "never-ran multiplexed")),
    ("fd-closed", ("", "fd-closed")), ("fd-closed paused", ("", "fd-closed paused"))])
def test_an_empty_interval_spoils_a_sum_only_if_it_hides_counts(here, note, expected):
    save(here / "r.csv", [interval("a", 1, second, S, events={"cycles": count},
                                   note="" if count else note)
                          for second, count in enumerate([5, "", 7])])
    assert pick(merged(here, "r.csv"), "cycles", "note") \
        == [(expected[0], expected[1] + " from-intervals")]


def test_regions_keep_their_parents_apart(here):
    save(here / "any-name.csv", [region("io", 5, 1, calls=2), region("io", 7, 2, calls=3),
                                 region("io", 1, 1, parent="step")])
    assert pick(merged(here, "."), "parent", "region", "calls", "wall_ns",
                "wall_ns.max") == [("", "io", "5", "12", "7"), ("step", "io", "1", "1", "1")]


def test_json_has_the_rows_and_each_runs_verdict(here):
    name = '</script>"\\\x01é'
    save(here / "r.csv", [thread(name, (5 if rank == 2 else 1) * S, rank=rank, ranks=6,
                                 events={"cycles": 4, "instructions": 6, "branches": ""})
                          for rank in range(5)])
    (here / "r.csv").write_bytes((here / "r.csv").read_bytes().replace(b"./app", b"\xe9"))
    document = as_json(here, "--by", "name", "r.csv")
    (row,), (run,) = document["rows"], document["runs"]
    assert pick([row], "name", "cycles", "branches", "ratios") == [(name, 20, None, {"IPC": 1.5})]
    assert (run["command"], run["missing_ranks"]) == ("\ufffd -x", [5])
    assert run["over_ranks"]["cpu_ns"] == {"min": S, "mean": 1.8 * S, "median": S, "max": 5 * S,
                                           "outliers": [2]}


def test_perf_format_has_the_fields_of_perf_stat(here):
    events = {"task-clock": 1500 * MS, "page-faults": 42, "cycles": ""}
    save(here / "r.csv", [thread("a,b", 1500 * MS, events, tid=9, note="unsupported")])
    assert here.pcshim("report", "--format", "perf", "r.csv").stdout.splitlines() == [
        "1500.00,msec,task-clock,1500000000,100.00,0.150,CPUs utilized",
        "42,,page-faults,1500000000,100.00,28.000,/sec", "<not supported>,,cycles,0,100.00,,"]
    assert here.pcshim("report", "--format", "perf", "--by", "thread", "r.csv").stdout \
        .splitlines()[1].startswith("a_b-9,42,,page-faults,")


def test_perf_format_lines_up_with_the_real_one(here):
    events = "task-clock,page-faults"
    theirs = here.run(need_program("perf", "linux-perf"), "stat", "-x,", "-e", events, "true",
                      status=None)
    if theirs.returncode:
        machine_lacks("permission for perf stat")
    here.run("true", env=here.shim_env(events=events))
    ours = here.pcshim("report", "--format", "perf", "r.csv").stdout

    def shape(text):
        lines = [line.split(",") for line in text.splitlines()]
        return [(len(cells), cells[2].split(":")[0]) for cells in lines], lines[1][0].isdigit()
    assert shape(ours) == shape(theirs.stderr)


@pytest.mark.parametrize("arguments, status, words", [
    ((), 2, "needs a file"), (("--by", "core", "r.csv"), 2, "'core'"),
    (("--by", "", "r.csv"), 2, "its keys are"), (("--format", "xml", "r.csv"), 2, "csv"),
    (("--from", "30", "r.csv"), 2, "with a unit"), (("--top", "0", "r.csv"), 2, "--top"),
    (("--from", "5s", "--to", "2s", "r.csv"), 2, "not before"),
    (("--from", "1s", "--by", "region", "r.csv"), 2, "regions"),
    (("--from", "1s", "r.csv"), 1, "pcrun -I"), (("--by", "region", "r.csv"), 1, "pcshim.h"),
    (("gone.csv",), 1, "gone.csv: No such file"), (("empty",), 1, "found no report"),
    (("/bin/sh",), 1, "not a pcshim report"), (("/dev/zero",), 1, "/dev/zero")])
def test_a_bad_call_names_its_cause(here, arguments, status, words):
    save(here / "r.csv", [thread()])
    (here / "empty").mkdir()
    result = here.pcshim("report", *arguments, status=status)
    assert words in result.stderr and result.stdout == "" and result.stderr.count("\n") == 1


def test_an_unreadable_file_is_not_left_out_in_silence(unprivileged):
    for name in "ab":
        save(unprivileged / f"{name}.csv", [thread()])
    (unprivileged / "b.csv").chmod(0)
    assert "b.csv: cannot read it" in unprivileged.pcshim("report", ".", status=1).stderr


def write_many(path, count, first=""):
    header, row = as_text(table_of([thread(thread_id="tSERIAL", end="exit")])).splitlines(True)
    path.write_text(header + first + "".join(row.replace("SERIAL", str(n)) for n in range(count)))


@pytest.mark.parametrize("options", [(), ("--format", "csv")])
def test_memory_does_not_follow_the_rows(here, options):
    peaks = []
    for count in (10000, 100000):
        write_many(here / "r.csv", count)
        result = here.run(need_program("time"), "-f", "%M", here.product.pcshim, "report", *options,
                          "r.csv", stdout=subprocess.DEVNULL)
        peaks.append(int(result.stderr))
    assert peaks[1] < peaks[0] + 1024


def test_a_terminal_gets_a_progress_bar_that_is_wiped(here):
    # The cut row's warning blocks on the stopped terminal, which makes the run long on any machine.
    write_many(here / "r.csv", 5000, first="thread,cut\n")
    ours, theirs = pty.openpty()
    termios.tcflow(theirs, termios.TCOOFF)
    process = here.start(here.product.pcshim, "report", "r.csv", stderr=theirs)
    while Path(f"/proc/{process.pid}/stat").read_text().split()[2] not in "SZ":
        time.sleep(0.01)
    time.sleep(0.3)
    termios.tcflow(theirs, termios.TCOON)
    assert "5,000 threads" in process.communicate(timeout=60)[0]
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while block := os.read(ours, 4096):
            shown += block
    os.close(ours)
    assert b"reading reports [" in shown and shown.endswith(b"\r\x1b[K")
    assert "reading" not in here.pcshim("report", "r.csv").stderr
