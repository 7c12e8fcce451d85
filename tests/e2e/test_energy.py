"""Energy, from sysfs trees whose power events are the kernel's CPU clock, so the watts are known."""
import os
import re
import signal
import time
from pathlib import Path

import pytest

from support.needs import machine_lacks, need_program, need_root
from support.product import total
from support.series import MS, check_unbroken, end_ns, grouped, rows_so_far, start_ns, wait_until

WATTS = {"pkg": 50, "cores": 30, "ram": 8, "psys": 120}
TWO_SOCKETS = {("0", "package"): 50, ("0", "cores"): 30, ("0", "dram"): 8, ("0", "platform"): 120,
               ("1", "package"): 50, ("1", "cores"): 30, ("1", "dram"): 8}
NO_SUCH_CPU = 3000


class Sysfs:
    def __init__(self, place, vendor="0000"):
        self.root = place / "sys"
        self.write("devices/system/cpu/modalias", f"cpu:type:x86,ven{vendor}fam0006mod006A:feature:")

    def write(self, path, value):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(f"{value}\n")

    def cpu(self, number, socket, die=0, online=1):
        self.write(f"devices/system/cpu/cpu{number}/topology/physical_package_id", socket)
        self.write(f"devices/system/cpu/cpu{number}/topology/die_id", die)
        self.write(f"devices/system/cpu/cpu{number}/online", online)

    def power(self, path, value):
        self.write(f"bus/event_source/devices/power/{path}", value)

    def event(self, name, config, watts):
        self.power(f"events/energy-{name}", f"event={config:#x}")
        self.power(f"events/energy-{name}.scale", f"{watts}e-9")
        self.power(f"events/energy-{name}.unit", "Joules")

    def pmu(self, cpumask):
        self.power("type", 1)  # software, where event 0 counts nanoseconds
        self.power("format/event", "config:0-7")
        self.power("cpumask", cpumask)
        for name, watts in WATTS.items():
            self.event(name, 0, watts)
        self.event("gpu", 0xff, 1)  # listed, but the kernel refuses it
        return self

    def zone(self, zone, name, energy_uj, range_uj=1_000_000):
        self.write(f"class/powercap/{zone}/name", name)
        self.write(f"class/powercap/{zone}/max_energy_range_uj", range_uj)
        self.set(zone, energy_uj)

    def set(self, zone, energy_uj):
        self.write("next", energy_uj)
        (self.root / "next").rename(self.root / f"class/powercap/{zone}/energy_uj")


@pytest.fixture
def two_sockets(here):
    need_root()
    if not {0, 1} <= os.sched_getaffinity(0):
        machine_lacks("CPUs 0 and 1")
    sysfs = Sysfs(here)
    sysfs.cpu(0, socket=0)
    sysfs.cpu(1, socket=1)
    return sysfs.pmu("0-1")


def energy(place):
    return place.rows("**/*.energy.csv")


def check_watts(rows, expected):
    domains = grouped(rows, "socket", "domain")
    assert domains.keys() == expected.keys()
    for key, series in domains.items():
        # The reader may lose its CPU between the counter and the clock.
        slack_uj = expected[key] * 40_000
        assert total(series, "energy_uj") == pytest.approx(
            expected[key] * total(series, "wall_ns") / 1000, abs=slack_uj), key


def check_counted_once(rows, least_ns):
    series = sorted(grouped(rows, "socket", "domain")["0", "package"], key=start_ns)
    for row, following in zip(series, series[1:]):
        assert start_ns(following) > end_ns(row) - 100_000
    assert total(series, "wall_ns") >= least_ns


def test_pcrun_shows_joules_and_watts(here, two_sockets):
    table = here.pcrun("--energy", "--sysfs", two_sockets.root, "-o", "r.csv", "sleep", "1").stderr
    rows = energy(here)
    check_watts(rows, TWO_SOCKETS)
    assert len(rows) == len(TWO_SOCKETS) and {(row["source"], row["tick"]) for row in rows} == {("perf", "")}
    check_counted_once(rows, 1000 * MS)
    joules, watts = re.search(r"platform +0 +([\d.]+) J +([\d.]+) W", table).groups()
    (platform,) = grouped(rows, "domain")["platform"]
    assert float(joules) == pytest.approx(int(platform["energy_uj"]) / 1e6, abs=0.01)
    assert float(watts) == pytest.approx(120, rel=0.05) and "whole machine" in table


@pytest.mark.parametrize("output", [[], ["-o", "out/"], ["-o", "r.%p.csv"]])
def test_a_tree_under_pcrun_counts_it_once(here, two_sockets, output):
    table = here.pcrun("--energy", "--sysfs", two_sockets.root, *output,
                       "sh", "-c", "sleep 0.3 & sleep 0.3; wait").stderr
    assert len(re.findall(r"package +\d +[\d.]+ J", table)) == 2
    assert len(energy(here)) == (len(TWO_SOCKETS) if output else 0)


@pytest.mark.parametrize("reader", ["shim", "pcrun"])
def test_by_interval(here, two_sockets, reader):
    env = here.shim_env(energy=1, sysfs=two_sockets.root, interval="50ms")
    if reader == "pcrun":
        del env["LD_PRELOAD"]
    here.run(*[here.product.pcrun] * (reader == "pcrun"), "sleep", "0.6", env=env)
    check_watts(energy(here), TWO_SOCKETS)
    for series in grouped(energy(here), "socket", "domain").values():
        check_unbroken(series, 50 * MS)
        assert len(series) >= 5


@pytest.mark.parametrize("step", ["fork", "daemon", "exec"])
def test_the_shim_hands_over(here, two_sockets, step):
    result = here.run(here.product.subject("outlive.c", "-ldl"), step,
                      env=here.shim_env(energy=1, sysfs=two_sockets.root, output="r.%p.csv"))
    check_counted_once(energy(here), 500 * MS)
    check_watts(energy(here), TWO_SOCKETS)
    assert result.stderr == ""


def test_a_daemon_takes_over_after_dropping_privilege(here, two_sockets):
    script = ("import os, time\n"
              "if os.fork(): time.sleep(0.2); os._exit(0)\n"
              "os.setuid(65534); end = time.monotonic() + 1; numbers = set()\n"
              "while time.monotonic() < end: numbers.add(fd := os.open('/', 0)); os.close(fd)\n"
              "print(*numbers)")
    result = here.run(need_program("python3"), "-W", "ignore", "-c", script,
                      env=here.shim_env(energy=1, sysfs=two_sockets.root))
    assert (result.stdout, result.stderr) == ("3\n", "")
    check_counted_once(energy(here), 700 * MS)
    check_watts(energy(here), TWO_SOCKETS)


def test_with_an_interval_any_process_takes_over(here, two_sockets):
    here.run("sh", "-c", "sleep 1 & sleep 0.2",
             env=here.shim_env(energy=1, sysfs=two_sockets.root, interval=50))
    check_counted_once(energy(here), 700 * MS)
    check_watts(energy(here), TWO_SOCKETS)


def test_a_tree_that_roams_has_one_reader_and_the_rest_no_thread(here, two_sockets):
    script = "mkdir a; cd a; sleep 0.2 & ls /proc/self/task; wait"
    result = here.run("sh", "-c", script,
                      env=here.shim_env(energy=1, sysfs=two_sockets.root, output="r.%p.csv"))
    assert len(energy(here)) == len(TWO_SOCKETS) and len(result.stdout.split()) == 1


def test_outliving_the_reader_is_not_silent(here, two_sockets):
    result = here.run("sh", "-c", "sh -c 'sleep 1.5; :' & sleep 0.3",
                      env=here.shim_env(energy=1, sysfs=two_sockets.root))
    assert "sh outlived the process that read the energy" in result.stderr
    assert "Energy covers only" in here.pcshim("report", "r.csv").stdout


@pytest.mark.parametrize("wrapped", [False, True])
def test_ranks_on_one_host_count_it_once_and_other_runs_apart(here, two_sockets, wrapped):
    processes = []
    for run, rank in [("a", 0), ("a", 1), ("a", 2), ("b", 0)]:
        env = here.shim_env(energy=1, sysfs=two_sockets.root, output=f"{run}.csv",
                            run=f"{here.folder.name}-{run}")
        if wrapped:
            del env["LD_PRELOAD"]
        processes.append(here.start(*[here.product.pcrun] * wrapped, "sleep", "0.5",
                                    env={**env, "RANK": rank, "WORLD_SIZE": 3}))
    assert [process.wait() for process in processes] == [0] * 4
    runs = grouped(energy(here), "run")
    assert len(runs) == 2
    for rows in runs.values():
        check_counted_once(rows, 450 * MS)


def measure(place, sysfs, *command):
    place.pcrun("--energy", "--sysfs", sysfs.root, "-o", "r.csv", *(command or ["sleep", "0.5"]))
    return energy(place)


@pytest.mark.parametrize("vendor, cpumask, dies", [("0000", "0,1", 2), ("0000", "0", 1), ("0002", "0,1", 1)])
def test_dies_add_up_unless_they_mirror(here, two_sockets, vendor, cpumask, dies):
    sysfs = Sysfs(here, vendor).pmu(cpumask)
    sysfs.cpu(1, socket=0, die=1)
    check_watts(measure(here, sysfs), {("0", "package"): 50 * dies, ("0", "cores"): 30 * dies,
                                       ("0", "dram"): 8 * dies, ("0", "platform"): 120})


def test_offline_cpus_are_skipped_and_a_socket_that_does_not_open_is_empty(here, two_sockets):
    two_sockets.cpu(0, socket=0, online=0)
    two_sockets.cpu(1, socket=0)
    two_sockets.cpu(NO_SUCH_CPU, socket=1)
    sockets = grouped(measure(here, two_sockets), "socket")
    check_watts(sockets["0"], {key: watts for key, watts in TWO_SOCKETS.items() if key[0] == "0"})
    assert [(row["energy_uj"], row["note"]) for row in sockets["1"]] == [("", "open-failed")] * 3


def test_a_counter_that_stays_at_zero_is_no_measurement(here, two_sockets):
    two_sockets.event("ram", 9, 8)  # the kernel's dummy event
    two_sockets.event("gpu", 9, 1)
    domains = grouped(measure(here, two_sockets, "sleep", "0.1"), "domain")
    assert {(row["energy_uj"], row["note"]) for row in domains["dram"]} == {("", "stuck-zero")}
    assert {(row["energy_uj"], row["note"]) for row in domains["uncore"]} == {("0", "")}


@pytest.mark.parametrize("reader", ["shim", "pcrun"])
def test_powercap_across_wraps(unprivileged, reader):
    place, sysfs = unprivileged, Sysfs(unprivileged)
    sysfs.zone("intel-rapl:0", "package-0", 900_000)
    sysfs.zone("intel-rapl:0:0", "dram", 5)
    sysfs.zone("intel-rapl:1", "psys", 0)
    sysfs.zone("intel-rapl:2", "psys", 0)
    sysfs.zone("intel-rapl-mmio:0", "package-0", 0)
    env = place.shim_env(energy=1, sysfs=sysfs.root)
    if reader == "pcrun":
        del env["LD_PRELOAD"]
    process = place.start(*[place.product.pcrun] * (reader == "pcrun"), "sh", "-c", "echo; read x; :",
                          env=env, stdin=-1)
    process.stdout.readline()
    for value in (500_000, 100_000, 700_000, 300_000):  # 0.6 J at each step
        sysfs.set("intel-rapl:0", value)
        time.sleep(0.25)
    for zone in ("intel-rapl:0:0", "intel-rapl:1", "intel-rapl:2", "intel-rapl-mmio:0"):
        sysfs.set(zone, 1005)
    process.communicate("\n")
    assert {(row["domain"], row["source"], row["energy_uj"]) for row in energy(place)} == {
        ("package", "powercap", "2400000"), ("dram", "powercap", "1000"), ("platform", "powercap", "1005")}


@pytest.mark.parametrize("vendor, expected", [
    ("0000", {("0", "package", "200"), ("0", "cores", "200"), ("1", "package", "200"), ("1", "cores", "200")}),
    ("0002", {("0", "package", "100"), ("1", "package", "100")})])
def test_powercap_dies(here, vendor, expected):
    sysfs = Sysfs(here, vendor)
    for number in range(4):
        sysfs.zone(f"intel-rapl:{number}", f"package-{number // 2}-die-{number % 2}", 1000)
        sysfs.zone(f"intel-rapl:{number}:0", "core", 1000)
    rows = measure(here, sysfs, "sh", "-c", "for f in sys/class/powercap/*/energy_uj; do echo 1100 >$f; done")
    assert {(row["socket"], row["domain"], row["energy_uj"]) for row in rows} == expected


def cures(place, sysfs):
    """What pcrun and the shim say about a tree of processes, which goes on."""
    script = ["sh", "-c", "env true; env true; exit 3"]
    results = [place.pcrun("--energy", "--sysfs", sysfs.root, *script, status=3),
               place.run(*script, env=place.shim_env(energy=1, sysfs=sysfs.root), status=3)]
    assert energy(place) == []
    lines = [re.findall("cannot measure energy: (.*)", result.stderr) for result in results]
    assert lines[0] == lines[1] and len(lines[0]) == 1
    return lines[0][0]


def test_no_source(unprivileged):
    sysfs = Sysfs(unprivileged)
    assert re.search("no RAPL counters.*(modprobe|virtual machine)", cures(unprivileged, sysfs))
    unprivileged.pcrun("--strict", "-e", "task-clock", "--energy", "--sysfs", sysfs.root, "true", status=125)


def test_no_permission(unprivileged):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 1:
        machine_lacks("a perf_event_paranoid that denies whole CPUs")
    sysfs = Sysfs(unprivileged)
    sysfs.zone("intel-rapl:0", "package-0", 0)
    (sysfs.root / "class/powercap/intel-rapl:0/energy_uj").chmod(0)
    assert "chmod a+r" in cures(unprivileged, sysfs)
    sysfs.cpu(0, socket=0)
    assert "sysctl kernel.perf_event_paranoid=0" in cures(unprivileged, sysfs.pmu("0"))


def test_a_killed_run_keeps_its_energy_by_interval(here, two_sockets):
    process = here.start("sleep", "100", env=here.shim_env(energy=1, sysfs=two_sockets.root, interval=50))
    wait_until(lambda: len(rows_so_far(here / "r.energy.csv")) > 10 * len(TWO_SOCKETS))
    process.send_signal(signal.SIGKILL)
    process.wait()
    watts = re.search(r"package +1 +[\d.]+ J +([\d.]+) W", here.pcshim("report", "r.csv").stdout)
    assert float(watts[1]) == pytest.approx(50, rel=0.1)


def test_real_rapl_agrees_with_perf(here):
    if not Path("/sys/bus/event_source/devices/power/events/energy-pkg").exists():
        machine_lacks("RAPL")
    need_root()
    result = here.run(need_program("perf", "linux-perf"), "stat", "-a", "-x,", "-e", "power/energy-pkg/",
                      here.product.pcrun, "-q", "--energy", "-o", "r.csv", "sleep", "3")
    joules = float(re.search(r"^([\d.]+),Joules", result.stderr, re.M)[1])
    if joules == 0:
        machine_lacks("RAPL counters that move")
    assert total(grouped(energy(here), "domain")["package"], "energy_uj") / 1e6 == pytest.approx(joules, rel=0.05)
