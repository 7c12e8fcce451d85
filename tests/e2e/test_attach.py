"""pcrun -p: a process that is already running."""
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.needs import need_program, need_root
from support.product import named, total
from support.samples import folded, percent
from support.series import MS, check_sums, rows_so_far, wait_until

PAGES = 2000
PAST_ANY_PID = 2**22 + 1


class Target:
    def __init__(self, place):
        self.place = place
        self.process = place.start(place.product.subject("on-command.c"), stdin=subprocess.PIPE)
        self.pid = self.process.pid
        self.do("old", "flashes")  # before anyone counts

    def do(self, *commands):
        for command in commands:
            self.process.stdin.write(f"{command}\n")
            self.process.stdin.flush()
            assert self.process.stdout.readline() == "ok\n"

    def attach(self, *options, **popen_options):
        self.pcrun = self.place.start(self.place.product.pcrun, "-p", self.pid, "-o", "r.csv",
                                      "-I", "20ms", "-e", "page-faults", *options, **popen_options)
        self.wait_for_thread("old")

    def wait_for_thread(self, name):
        wait_until(lambda: any(row["name"] == name for row in rows_so_far(self.place / "r.intervals.csv")))

    def stop(self, number=signal.SIGINT):
        if number:
            self.pcrun.send_signal(number)
        stdout, stderr = self.pcrun.communicate(timeout=30)
        assert (self.pcrun.returncode, stdout) == (0, ""), stderr
        return stderr

    def cpu_ns_of(self, name):
        (task,) = [task for task in Path(f"/proc/{self.pid}/task").iterdir()
                   if (task / "comm").read_text() == f"{name}\n"]
        return int((task / "schedstat").read_text().split()[0])

    def kernel_totals(self):
        """Faults and CPU time of all its threads, ended ones too."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return int(fields[7]), time.clock_gettime_ns(~self.pid << 3 | 2)


def test_old_and_new_threads_and_the_rest_add_up_to_the_kernel_s_totals(anyone):
    target = Target(anyone)
    target.attach()
    faults_before, cpu_before = target.kernel_totals()
    old_before = target.cpu_ns_of("old")
    target.do("old", "spawn")
    target.wait_for_thread("new")
    target.do("new", "new", "flashes")
    faults_after, cpu_after = target.kernel_totals()
    table = target.stop()
    old_ns = target.cpu_ns_of("old") - old_before
    target.do("old")  # it goes on

    rows = anyone.rows()
    old, new = named(rows, "old"), named(rows, "new")
    assert 0 <= int(old["page-faults"]) - PAGES < 20 and 0 <= int(new["page-faults"]) - 2 * PAGES < 20
    assert int(old["cpu_ns"]) == pytest.approx(old_ns, rel=0.05) and int(old["voluntary_switches"]) >= 1
    assert (old["end"], old["note"], new["note"]) == ("detach", "outside", "late-start outside")
    assert int(named(rows, "(unattributed)")["page-faults"]) > 1000
    assert total(rows, "page-faults") == pytest.approx(faults_after - faults_before, abs=20)
    assert total(rows, "cpu_ns") == pytest.approx(cpu_after - cpu_before, rel=0.2)
    check_sums(rows, anyone.rows("r.intervals.csv"), 20 * MS)
    assert "on-command" in table and "1 process," in table and "(unattributed)" in table


def test_until_its_end_with_a_child_process(unprivileged):
    target = Target(unprivileged)
    target.attach()
    target.do("child", "old")
    target.process.stdin.close()  # nobody collects it, so it stays a zombie
    target.stop(None)
    rows = unprivileged.rows()
    old, rest = named(rows, "old"), named(rows, "(unattributed)")
    assert old["end"] == "exit" and 0 <= int(old["page-faults"]) - PAGES < 20
    assert 90 * MS < int(old["cpu_ns"]) <= int(old["wall_ns"])
    assert 0 <= int(rest["page-faults"]) - PAGES < 200 and int(rest["cpu_ns"]) > 95 * MS
    check_sums(rows, unprivileged.rows("r.intervals.csv"), 20 * MS)


def test_without_descriptors_for_counters_the_times_remain(here):
    target = Target(here)
    events = "minor-faults,major-faults,task-clock,cpu-clock,cpu-migrations"
    target.attach("-e", events,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20)))
    target.do("old")
    target.stop(signal.SIGTERM)
    old = named(here.rows(), "old")
    assert old["task-clock"] == "" and "no-fds" in old["note"] and int(old["cpu_ns"]) > 99 * MS


def test_with_energy(unprivileged):
    zone = unprivileged / "sys/class/powercap/intel-rapl:0"
    zone.mkdir(parents=True)
    for name, value in {"name": "package-0", "max_energy_range_uj": 10**9, "energy_uj": 10**6}.items():
        (zone / name).write_text(f"{value}\n")
    target = Target(unprivileged)
    target.attach("--energy", "--sysfs", unprivileged / "sys")
    (zone / "energy_uj").write_text("3500000\n")
    assert "2.500 J" in target.stop()


def test_several_processes_for_a_time_with_a_flame_graph(anyone, work):
    static = anyone.product.subject("known_work.c", "-static")
    processes = [anyone.start(program, "say:go", f"spin:{name}:60000")
                 for program, name in ((work, "one"), (static, "two"), (work, "three"))]
    assert [process.stdout.readline() for process in processes] == ["go\n"] * 3
    one, two, three = (process.pid for process in processes)
    anyone.pcrun("-p", f"{one},{two}", "-p", f"{three} {one}\n", "--for", "600ms", "--flame", "f.svg", "-o", "r.csv")
    rows, stacks = anyone.rows(), folded(anyone, "r.csv")
    for name, process in zip(("one", "two", "three"), processes):
        row = named(rows, name)
        assert (row["pid"], row["end"], process.poll()) == (str(process.pid), "detach", None)
        assert int(row["wall_ns"]) >= 590 * MS and name in (anyone / "f.svg").read_text()
        assert percent(stacks, "known_work", name) == pytest.approx(100 * int(row["cpu_ns"]) / total(rows, "cpu_ns"), abs=8)
    assert percent(stacks, "named_thread") > 95 and percent(stacks, "[incomplete]") < 5


@pytest.mark.parametrize("tree", [[], ["--tree"]], ids=str)
def test_children_present_and_future(unprivileged, work, tree):
    place = unprivileged
    shell = place.start("sh", "-c", f"{work} say:go spin:old:60000 & sleep 60 & read x; sh -c '{work} spin:new:300; true'; "
                        "echo done; read x", stdin=subprocess.PIPE)
    assert shell.stdout.readline() == "go\n"
    wait_until(lambda: place.run(need_program("pgrep", "procps"), "-P", shell.pid, "sleep", status=None).stdout)
    pcrun = place.start(place.product.pcrun, "-p", shell.pid, *tree, "-I", "20ms", "--sample", "cpu-clock@999hz",
                        "-e", "task-clock", "-o", "r.csv")
    wait_until(lambda: rows_so_far(place / "r.intervals.csv"))
    print(file=shell.stdin, flush=True)
    assert shell.stdout.readline() == "done\n"
    pcrun.send_signal(signal.SIGINT)
    said = pcrun.communicate(timeout=30)[1]
    rows = place.rows()
    sampled = place.pcshim("flame", "--format", "folded", "r.csv", status=None).stdout
    assert (f"{shell.pid} has 2 children, which are not counted. Add --tree" in said) == (not tree)
    assert ("known_work;new;" in sampled) == ("known_work;old;" in sampled) == bool(tree)
    if tree:
        assert int(named(rows, "new")["cpu_ns"]) == pytest.approx(300 * MS, rel=0.05) and named(rows, "old")
        assert int(rows[-1]["cpu_ns"]) < 30 * MS
        check_sums(rows, place.rows("r.intervals.csv"), 20 * MS, ["task-clock"])
    else:
        assert {row["pid"] for row in rows} == {str(shell.pid)}


def refusal(place, *arguments):
    (place / "r.csv").write_text("kept")
    (place / "r.csv").chmod(0o666)
    message = place.pcrun("-o", "r.csv", *arguments, status=125).stderr
    assert (place / "r.csv").read_text() == "kept"
    return message


def test_refusals_name_the_cause_and_touch_no_file(here):
    target = Target(here)
    thread = max(set(os.listdir(f"/proc/{target.pid}/task")) - {str(target.pid)})
    assert f"try -p {target.pid}" in refusal(here, "-p", thread)
    assert "--paused does not work with -p" in refusal(here, "-p", target.pid, "--paused")
    assert "expected process ids" in refusal(here, "-p", f"{target.pid};7")
    assert "--for: expected a time" in refusal(here, "-p", target.pid, "--for", "0")
    assert "--for and --timeout go with -p" in refusal(here, "--for", "1s", "true")
    assert f"no process {PAST_ANY_PID}" in refusal(here, "-p", f"{target.pid},{PAST_ANY_PID}")
    target.process.kill()
    target.process.wait()
    assert "already ended" in refusal(here, "-p", target.pid)
    assert f"no process {PAST_ANY_PID}" in refusal(here, "-p", PAST_ANY_PID)


def test_another_user_s_process(here, unprivileged):
    need_root()
    pid = Target(here).pid
    assert f"belongs to another user. Run: sudo pcrun -p {pid}" in refusal(unprivileged, "-p", pid)
