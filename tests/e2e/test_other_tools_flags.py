"""What users of perf stat and likwid-perfctr type out of habit."""
import json
import re
import shlex

import pytest


def events_counted(place, *flags):
    place.pcrun(*flags, "-o", "r.csv", "true")
    columns = list(place.rows()[0])
    return columns[columns.index("note") + 1:]


def test_formats(unprivileged):
    fields = unprivileged.pcrun("-x;", "-e", "page-faults", "true").stderr.split(";")
    assert int(fields[0]) > 0 and fields[2] == "page-faults" and len(fields) == 7
    assert re.match(r"true-\d+\t\d+\t", unprivileged.pcrun("-x", r"\t", "--per-thread", "-e", "faults", "true").stderr)
    assert json.loads(unprivileged.pcrun("-j", "true").stderr)["rows"][0]["name"] == "true"


def test_events(unprivileged):
    usual, detailed, more = (events_counted(unprivileged, *flags) for flags in ([], ["-d"], ["-dd"]))
    assert detailed == usual + ["L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses"]
    assert more[:len(detailed)] == detailed and "dTLB-load-misses" in more
    assert events_counted(unprivileged, "--topdown") == events_counted(unprivileged, "-g", "tma") \
        == events_counted(unprivileged, "-e", "@topdown")
    assert events_counted(unprivileged, "-g", "BRANCH") == ["branches", "branch-misses"]
    assert events_counted(unprivileged, "-g", "FLOPS_DP") == events_counted(unprivileged, "-e", "PAPI_DP_OPS")


def test_timeout_is_in_milliseconds_and_leaves_the_process_alone(here):
    sleeper = here.start("sleep", "100")
    here.pcrun("-p", sleeper.pid, "--timeout", "100", timeout=50)
    assert sleeper.poll() is None


@pytest.mark.parametrize("flags, advice", [
    (["-a"], "pcrun -p 1 --tree"), (["--all-cpus"], "pcrun -p 1 --tree"), (["-C0-3"], "taskset -c"),
    (["-g"], "--flame"), (["-g", "MEM_DP"], "-M llc_miss"), (["--delay=5"], "--from"),
    (["--timeout", "1500"], "pcrun -- timeout 1.5 touch ran"), (["--repeat", "3"], "pcshim compare --runs"),
])
def test_the_others_get_the_nearest_command(here, flags, advice):
    assert advice in here.pcrun(*flags, "touch", "ran", status=125).stderr
    assert not (here / "ran").exists()


def test_the_command_for_repeats_works_as_it_is_printed(unprivileged):
    said = unprivileged.pcrun("-r3", "-e", "cs", "sh", "-c", "echo \"it's $0\" >>ran", "a b", status=125).stderr
    _, *arguments = shlex.split(said.split(", run: ")[1])
    assert re.search(r"context-switches +[\d.]+ ", unprivileged.pcshim(*arguments).stdout)
    assert (unprivileged / "ran").read_text() == "it's a b\n" * 4  # with the warm-up
