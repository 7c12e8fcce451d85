"""Memory, bytes and placement, against what the kernel and the programs themselves say."""
import os
import re
from pathlib import Path

import pytest

from support.needs import machine_lacks, need_file, need_root
from support.product import named, total
from support.reports import as_json, merged
from support.series import MS, check_sums, wait_until

MIB = 2**20
IO = ["read-bytes", "write-bytes", "disk-read-bytes", "disk-write-bytes"]
pytestmark = pytest.mark.no_counters


@pytest.fixture(params=["shim", "static"])
def program(request, product):
    return product.subject("resources.c", *["-static"] * (request.param == "static"))


def peaks(place, pattern="r.csv"):
    return [int(row["peak_rss_bytes"]) for row in place.rows(pattern) if row["peak_rss_bytes"]]


def test_the_peak_is_that_of_time(unprivileged, program):
    kib = unprivileged.run(need_file("/usr/bin/time", "time"), "-f", "%M", program, "peak:80").stderr
    table = unprivileged.pcrun("-o", "r.csv", program, "peak:80").stderr
    assert peaks(unprivileged) == [pytest.approx(1024 * int(kib), rel=0.02)]
    assert re.search(r" 8[0-3]\.\d MiB peak", table)


def test_the_peak_is_of_one_program_and_of_no_thread(unprivileged, product):
    place, program = unprivileged, product.subject("resources.c")
    place.pcrun("-q", "-o", "r.csv", program, "hold:200", "child:20", "exec", "peak:40")
    assert sorted(round(peak / MIB / 10) for peak in peaks(place)) == [2, 4, 20, 20]  # the child before its exec
    assert sorted(int(row["peak_rss_bytes"] or 0) for row in merged(place, "--by", "process", "r.csv"))[-4:] == sorted(peaks(place))
    assert int(merged(place, "--by", "rank", "r.csv")[0]["peak_rss_bytes"]) == max(peaks(place))
    assert "peak_rss_bytes" not in merged(place, "--by", "pool", "r.csv")[0]
    assert "peak memory" in place.pcshim("report", "--by", "process", "r.csv").stdout
    assert "peak memory" not in place.pcshim("report", "--by", "thread", "r.csv").stdout


@pytest.mark.parametrize("options", [[], ["-I", "20ms"]])
def test_a_killed_program_has_its_peak(unprivileged, program, options):
    unprivileged.pcrun("-q", *options, "-o", "r.csv", program, "hold:60", "nap:400", "kill", status=-9)
    assert peaks(unprivileged) == [pytest.approx(61 * MIB, rel=0.05)]


@pytest.mark.parametrize("bare", [False, True], ids=["pcrun", "bare"])
def test_resident_memory_over_time(unprivileged, product, bare):
    place, steps = unprivileged, [product.subject("resources.c"), "nap:200", "hold:50", "nap:200", "drop", "nap:200"]
    if bare:
        place.run(*steps, env=place.shim_env(interval="20ms"))
    else:
        place.pcrun("-q", "-I", "20ms", "-o", "r.csv", *steps)
    series = [int(row["rss_bytes"]) // MIB for row in place.rows("r.intervals.csv") if row["rss_bytes"]]
    assert series[0] < 5 and 50 <= max(series) < 55 and series[-1] < 5
    assert '"resident memory"' in place.pcshim("report", "--format", "html", "r.csv").stdout


@pytest.mark.parametrize("options", [[], ["-I", "10ms"]])
def test_bytes_by_thread(unprivileged, program, options):
    place = unprivileged
    place.pcrun("-q", *options, "-e", "@io", "-o", "r.csv", program, "write:8", "read:3", "idle", "nap:50")
    rows = place.rows(scope="thread")
    figures = {row["name"]: [int(row[event]) for event in IO[:2]] for row in rows}
    assert figures == {"write": [0, 8 * MIB], "read": [3 * MIB, 0], "idle": [0, 0],
                       "resources": [pytest.approx(0, abs=16384), pytest.approx(0, abs=1024)]}
    assert int(named(rows, "write")["disk-write-bytes"]) // MIB in (0, 8, 9, 10)  # none in memory; else by whole folios
    if options:
        check_sums(rows, place.rows("r.intervals.csv"), 10 * MS, IO)


def test_handing_threads_to_the_watcher_writes_no_byte(unprivileged, product):
    def written(threads):
        unprivileged.pcrun("-q", "-I", "1h", "-e", "@io", "-o", "r.csv", product.subject("resources.c"), *[f"stay:{min(os.sched_getaffinity(0))}"] * threads, "nap:100")
        return total(unprivileged.rows(scope="thread"), "write-bytes")
    assert written(20) == written(1)


def test_a_region_s_bytes_leave_out_the_shim_s_own(unprivileged, product):
    place = unprivileged
    place.pcrun("-q", "-e", "@io", "-o", "r.csv", product.subject("resources.c"), "regions:1000")
    assert [total(place.rows("r.regions.csv"), event) for event in IO[:2]] == [7000, 0]


def test_the_last_cpu_and_the_affinity(unprivileged, program):
    place, cpus = unprivileged, sorted(os.sched_getaffinity(0))
    place.pcrun("-q", "-o", "r.csv", program, f"pin:{cpus[0]}", f"stay:{cpus[-1]}", "nap:200")
    seats = {row["name"]: (row["last_cpu"], row["allowed_cpus"]) for row in place.rows(scope="thread")}
    assert seats["pin"] == (str(cpus[0]),) * 2 and seats["stay"] == (str(cpus[-1]),) * 2
    assert seats["resources"][1] == re.search(r"Cpus_allowed_list:\t(.*)", Path("/proc/self/status").read_text())[1]
    assert place.rows()[-1]["last_cpu"] == merged(place, "r.csv")[-1]["last_cpu"] == ""


def findings(place):
    return {each["kind"]: each["text"] for each in as_json(place, "r.csv")["runs"][0]["findings"]}


def test_two_threads_on_one_cpu_need_no_option(unprivileged, product):
    unprivileged.pcrun("-q", "-o", "r.csv", product.subject("waits.c"), "pinned", 500)
    assert "2 busy threads are bound to CPU" in findings(unprivileged)["shared-cpu"]


@pytest.fixture
def quota():
    """A cgroup of the test's own, with a fifth of a CPU."""
    need_root()
    first = Path("/sys/fs/cgroup/cpu/cpu.cfs_quota_us").exists()
    folder = Path("/sys/fs/cgroup", "cpu" if first else "", f"pcshim-test.{os.getpid()}")
    try:
        folder.mkdir()
    except OSError:
        machine_lacks("cgroups that root may make")
    try:
        if not first and not (folder / "cpu.max").exists():
            machine_lacks("the cgroups' cpu controller")
        (folder / ("cpu.cfs_quota_us" if first else "cpu.max")).write_text("20000")
        yield folder
    finally:
        wait_until(lambda: not (folder / "cgroup.procs").read_text())
        folder.rmdir()


def test_a_quota_that_throttles(quota, here, work):
    for step, is_throttled in ("spin:a:150", True), ("naps:a:3", False):
        here.run("sh", "-c", f'echo $$ >{quota}/cgroup.procs; sleep 0.2; exec "$@"', "sh", here.product.pcrun, "-q", "-o", "r.csv", work, step)
        assert ("quota of 0.2 CPUs throttled the run" in findings(here).get("throttled", "")) == is_throttled


def test_a_quota_above_under_version_2(here):
    if "0::" not in Path("/proc/self/cgroup").read_text():
        machine_lacks("cgroups of version 2")
    folder = here / "sys/fs/cgroup"
    folder.mkdir(parents=True)
    (folder / "cpu.max").write_text("150000 100000\n")
    (folder / "cpu.stat").write_text("usage_usec 5\nnr_periods 100\nnr_throttled 70\n")
    here.pcrun("-q", "-e", "runqueue-wait", "--sysfs", "sys", "-o", "r.csv", "sh", "-c",
               f"sleep 0.5; printf 'nr_periods 110\\nnr_throttled 78\\n' >{folder}/cpu.stat")
    assert findings(here)["throttled"] == "The cgroup's quota of 1.5 CPUs throttled the run in 8 of 10 periods."
