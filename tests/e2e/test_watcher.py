"""pcrun's watcher: programs without the shim, crashes, ticks and samples from outside."""
import errno
import json
import os
import random
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support.needs import machine_lacks, need_program, need_root
from support.product import SUBJECTS, named, total
from support.samples import folded, percent
from support.series import MS, check_sums, grouped, rows_so_far, wait_until

CLOCK = "cpu-clock@999hz"
EVENTS = ("page-faults", "task-clock")


@pytest.fixture
def static(product):
    return product.subject("known_work.c", "-static")


def count(place, *arguments, **options):
    return place.pcrun("-e", ",".join(EVENTS), "-o", "r.csv", *arguments, **options)


def kernel_s_cpu_ns(place):
    return json.loads((place / "r.run.json").read_text())["cpu_ns"]


def coverage(place):
    return total(place.rows(scope="thread"), "cpu_ns") / kernel_s_cpu_ns(place)


def check_series(place, interval_ns, events=EVENTS):
    check_sums(place.rows(), place.rows("r.intervals.csv"), interval_ns, events)


def need_namespaces(place, *command):
    if place.run(*command, "true", status=None).returncode:
        machine_lacks("namespaces for this user")
    return command


@pytest.mark.parametrize("options", [["-I", "10ms"], ["--sample", CLOCK], ["--energy"]], ids=str)
def test_the_program_gets_no_thread_timer_or_signal(unprivileged, options):
    zone = unprivileged / "sys/class/powercap/intel-rapl:0"
    zone.mkdir(parents=True)
    for name, value in {"name": "package-0", "max_energy_range_uj": 10**9, "energy_uj": 10**6}.items():
        (zone / name).write_text(f"{value}\n")
    show = ["sh", "-c", "(sleep 0.05; grep -E '^(Threads|Sig(Blk|Cgt))' /proc/self/status; ls /proc/$$/task | wc -l)"]
    watched = count(unprivileged, "--sysfs", unprivileged / "sys", *options, *show).stdout
    assert watched == count(unprivileged, *show).stdout and "Threads:\t1\n" in watched


@pytest.mark.parametrize("kind", ["static", "musl", "cleared environment", "orphan"])
def test_a_program_without_the_shim_deep_in_the_tree(unprivileged, work, static, kind):
    place = unprivileged
    program = {"static": static, "cleared environment": f"env -i {work}", "orphan": f"setsid -f {static}"}.get(kind) \
        or place.product.subject("known_work.c", compiler=need_program("musl-gcc", "musl-tools"))
    told = count(place, "-I", "20ms", "--sample", CLOCK, "--linger", "60s", "sh", "-c",
                 f"sh -c '{program} tell spin:first:200 spin:second:300'; true").stdout
    for name, spun_ns in zip(("first", "second"), map(int, told.split())):
        row = named(place.rows(), name)
        assert int(row["cpu_ns"]) == pytest.approx(spun_ns, rel=0.05) and "outside" in row["note"]
        assert len(grouped(place.rows("r.intervals.csv"), "thread_id")[row["thread_id"]]) > 5
    check_series(place, 20 * MS)
    assert percent(folded(place, "r.csv"), "known_work", "second") == pytest.approx(60, abs=8)


def test_a_32_bit_program_has_rows_and_functions(unprivileged):
    if os.uname().machine != "x86_64":
        machine_lacks("32-bit x86 programs")
    program = unprivileged.product.subject("narrow.c", "-m32", "-static", "-nostdlib", "-fno-omit-frame-pointer")
    if unprivileged.run("sh", "-c", program, status=None).returncode:
        machine_lacks("a kernel that runs 32-bit programs")
    count(unprivileged, "--sample", CLOCK, "sh", "-c", f"{program}; true", env={"SECRET": "swordfish"})
    assert coverage(unprivileged) > 0.9 and percent(folded(unprivileged, "r.csv"), "outer", "inner") > 90
    assert not any(b"swordfish" in path.read_bytes() for path in unprivileged.folder.glob("*.perf"))


@pytest.mark.parametrize("cgo", "01")
def test_go_build_and_a_go_server_behind_a_script(unprivileged, cgo):
    place = unprivileged
    (place / "server.go").write_text((SUBJECTS / "server.go").read_text())
    count(place, need_program("go", "golang-go"), "build", "-o", "server", "server.go",
          env={"GOPROXY": "off", "CGO_ENABLED": cgo})
    assert {"go", "link"} <= {row["program"] for row in place.rows()} and coverage(place) > 0.85
    (place / "entry").write_text("#!/bin/sh\nexec ./server\n")
    (place / "entry").chmod(0o755)
    count(place, "-I", "50ms", "--flame", "f.svg", "./entry")
    rows = [row for row in place.rows() if row["program"] == "server"]
    assert len(rows) > 2 and all("outside" in row["note"] and row["task-clock"] for row in rows)
    assert 0.95 < coverage(place) < 1.02 and "main.digest" in (place / "f.svg").read_text()
    assert percent(folded(place, "r.csv"), "main.serve", "main.digest") > 70
    check_series(place, 50 * MS)


@pytest.mark.parametrize("way, number", [("crash", signal.SIGSEGV), ("kill", signal.SIGKILL)])
@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; true', "-"]], ids=["itself", "a child"])
def test_threads_that_die_with_their_process_have_rows(unprivileged, work, wrapper, way, number):
    table = count(unprivileged, *wrapper, work, "spin:early:50", f"{way}:late:500",
                  status=0 if wrapper else -number).stderr
    rows = unprivileged.rows()
    early, late = named(rows, "early"), named(rows, "late")
    assert 450 * MS <= int(late["cpu_ns"]) <= 505 * MS and late["task-clock"] == ""
    assert "last-seen" in late["note"] and early["note"] == "" and late["process_id"] == early["process_id"]
    assert wrapper or re.search(r"last look, up to [1-9][\d.]* [mun]s before the end", " ".join(table.split()))
    assert late["end"] == ("unknown" if wrapper else "signal") and "2 threads left no row" in table
    assert total(rows, "cpu_ns") == pytest.approx(kernel_s_cpu_ns(unprivileged), rel=0.001)


def test_with_intervals_a_killed_thread_keeps_its_exact_counts(anyone, work):
    count(anyone, "-I", "100ms", work, "kill:late:330", status=-signal.SIGKILL)
    late = named(anyone.rows(), "late")
    assert 325 * MS <= int(late["task-clock"]) and int(late["cpu_ns"]) == pytest.approx(330 * MS, rel=0.05)
    assert late["note"] == "last-seen" and late["entry"].startswith("known_work+")
    check_series(anyone, 100 * MS)


def test_a_crash_in_a_long_run_is_written_while_it_goes_on(here, work):
    here.start(here.product.pcrun, "-o", "r.csv", "sh", "-c", f"{work} kill:late:200; sleep 100")
    wait_until(lambda: [row for row in rows_so_far(here / "r.csv") if row["name"] == "late"])
    assert len([row for row in rows_so_far(here / "r.csv") if row["program"] == "known_work"]) == 2


class MixedTree:
    """A script whose threads each have a name of their own, and spin for a known time."""

    def __init__(self, seed, programs):
        self.random, self.programs, self.spun = random.Random(seed), programs, {}

    def thread(self, kind):
        name = f"t{len(self.spun)}"
        self.spun[name] = self.random.choice([1, 5, 30, 60])
        return f"{kind}:{name}:{self.spun[name]}"

    def command(self):
        choose = self.random.choice
        steps = [choose(["", "", "env -i"]), choose(self.programs)]
        for _ in range(self.random.randrange(1, 6)):
            steps.append(choose([lambda: self.thread("spin"), lambda: f"main:{choose([2, 20, 70])}",
                                 lambda: f"{choose(['into', 'into', 'bare'])}:{choose(self.programs)}"])())
        steps.append(choose([lambda: "", lambda: "", lambda: self.thread("kill"), lambda: self.thread("crash")])())
        return choose(["{}", "{} &", "({} &)", "(exec {})"]).format(" ".join(map(str, steps)))


@pytest.mark.parametrize("options", [[], ["-I", "10ms", "--sample", CLOCK + ",stack=0"]], ids=["alone", "ticking"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("PCSHIM_TEST_TREES", 4))))
def test_a_mixed_tree_adds_up_and_has_nothing_twice(unprivileged, work, static, seed, options):
    tree = MixedTree(seed, [work, static])
    script = "\n".join(tree.command() for _ in range(10))
    count(unprivileged, *options, "--linger", "60s", "sh", "-c", f"ulimit -c 0\n{script}\ntrue")
    rows = unprivileged.rows()
    # The remainder cannot be negative, so work that is there twice makes the sum too large.
    assert total(rows, "cpu_ns") == pytest.approx(kernel_s_cpu_ns(unprivileged), rel=0.01), script
    assert coverage(unprivileged) > 0.8
    for name, own in grouped(rows, "name").items():
        if name in tree.spun:
            assert len(own) == 1 and int(own[0]["cpu_ns"]) <= (1.2 * tree.spun[name] + 5) * MS, (own, script)
    if options:
        check_series(unprivileged, 10 * MS, ())


def test_an_exec_in_the_middle_of_a_scan_puts_no_thread_in_twice(here, static):
    late_listing = here.product.subject("late_listing.c", "-shared", "-fPIC")
    count(here, static, "naps:brief:30", f"into:{static}", "spin:long:400", env={"LD_PRELOAD": late_listing})
    own = [row for row in here.rows() if row["name"] == "long"]
    assert len(own) == 1 and int(own[0]["cpu_ns"]) <= 420 * MS


@pytest.mark.parametrize("limit", [16, 24, 60])
def test_a_watcher_that_is_short_of_descriptors_counts_nothing_twice(unprivileged, work, static, limit):
    script = f"for i in $(seq 6); do {static} spin:a:60 & {work} spin:b:60 & done; wait"
    count(unprivileged, "-I", "20ms", "sh", "-c", script,
          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
    assert total(unprivileged.rows(), "cpu_ns") == pytest.approx(kernel_s_cpu_ns(unprivileged), rel=0.01)
    assert coverage(unprivileged) > 0.5


def test_a_shim_that_follows_a_static_program_reports_only_its_own_time(anyone, work, static):
    count(anyone, static, "main:40", f"into:{work}", "main:100")
    first, second = sorted(anyone.rows(scope="thread"), key=lambda row: row["start"])
    assert (first["end"], "outside" in first["note"], second["note"]) == ("exec", True, "")
    assert int(first["cpu_ns"]) <= 43 * MS and 100 * MS <= int(second["cpu_ns"]) <= 103 * MS


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_watcher_that_is_killed_or_stopped_harms_nothing(anyone, work, number):
    pcrun = anyone.start(anyone.product.pcrun, "-I", "5ms", "--sample", CLOCK, "-e", "page-faults", "-o", "r.csv",
                         work, "say:ready", "wait", "threads:300", "pages:a:2000",
                         "shell:for i in $(seq 200); do /bin/true; done; ls /proc/self/task | wc -l", "say:done",
                         stdin=subprocess.PIPE, env={"TMPDIR": anyone.folder})
    assert pcrun.stdout.readline() == "ready\n"
    wait_until(lambda: rows_so_far(anyone / "r.intervals.csv"))
    pcrun.send_signal(number)
    pcrun.stdin.close()
    assert [pcrun.stdout.readline() for _ in range(2)] == ["1\n", "done\n"]
    wait_until(lambda: [row for row in rows_so_far(anyone / "r.csv") if row["end"] == "exit" and "known" in row["name"]])
    assert len(anyone.rows(scope="thread")) > 500 and 2000 <= int(named(anyone.rows(), "a")["page-faults"]) < 2020
    if number == signal.SIGSTOP:
        pcrun.send_signal(signal.SIGCONT)
        assert pcrun.wait(60) == 0
        assert total(anyone.rows("r.intervals.csv"), "cpu_ns") == total(anyone.rows(scope="thread"), "cpu_ns")


@pytest.mark.parametrize("step", ["fork", "daemon", "exec"])
def test_ticks_carry_on(unprivileged, step):
    count(unprivileged, "-I", "20ms", "--linger", "60s", unprivileged.product.subject("outlive.c", "-ldl"), step)
    check_series(unprivileged, 20 * MS)
    processes = grouped(unprivileged.rows("r.intervals.csv"), "process_id")
    assert len(processes) == 2 and all(len(rows) >= 5 for rows in processes.values())


def test_a_busy_thread_s_ticks_have_its_time_to_well_within_a_scheduler_tick(here, work):
    count(here, "-I", "5ms", work, "main:500")
    misses = sorted(abs(int(row["cpu_ns"]) - int(row["task-clock"])) for row in here.rows("r.intervals.csv"))
    assert len(misses) > 30 and misses[len(misses) // 2] < MS / 4


def test_linking_threads_adds_no_page_faults_to_their_creator(anyone, work):
    count(anyone, "-I", "1s", work, "threads:1000")
    assert total(anyone.rows(scope="thread"), "page-faults") < 200
    check_series(anyone, 1000 * MS)


def test_pauses_reach_the_ticks(anyone):
    count(anyone, "-I", "10ms", anyone.product.subject("stopper.c"), "pages:1000", "pause", "pages:9000", "spin:100",
          "resume", "pages:2000", "spin:50")
    series = anyone.rows("r.intervals.csv")
    assert len([row for row in series if (row["page-faults"], row["note"]) == ("", "paused")]) > 3
    faults = sum(int(row["page-faults"] or 0) for row in series)
    assert 3000 <= faults < 3200 and faults == total(anyone.rows(scope="thread"), "page-faults")


@pytest.mark.parametrize("has_shim", [True, False])
def test_a_daemon_s_series_and_samples_go_on_after_pcrun(unprivileged, work, static, has_shim):
    place = unprivileged
    (place / "tmp").mkdir()
    (place / "tmp").chmod(0o777)
    os.mkfifo(place / "go")
    (place / "go").chmod(0o666)
    said = count(place, "-I", "20ms", "--sample", CLOCK, "sh", "-c",
                 f"{work if has_shim else static} wait spin:later:300 0<>go >/dev/null 2>&1 &",
                 env={"TMPDIR": place / "tmp"})
    watcher = re.search(r"still running: known_work \[\d+\]\. Process (\d+) goes on", said.stderr)[1]
    (place / "go").write_text("\n")
    wait_until(lambda: not list((place / "tmp").iterdir()))
    wait_until(lambda: not Path(f"/proc/{watcher}/cwd").exists())
    later = named(place.rows(), "later")
    assert len(grouped(place.rows("r.intervals.csv"), "thread_id")[later["thread_id"]]) > 5
    check_series(place, 20 * MS)
    assert sum(weight for stack, weight in folded(place, "r.csv").items() if "later" in stack) > 150


@pytest.mark.parametrize("closing", ["<&-", "<&- >&- 2>&-"])
@pytest.mark.parametrize("target", ["-- {0}", "-p $!"])
def test_closed_standard_descriptors_cost_no_samples(unprivileged, work, target, closing):
    place, program = unprivileged, f"{work} spin:busy:600"
    start = f"{program} & " if "$!" in target else ""
    place.run("sh", "-c", f"{start}{place.product.pcrun} -I 20ms --sample {CLOCK} -e {','.join(EVENTS)} "
                          f"-o r.csv {target.format(program)} {closing}; wait")
    sampled_ms = sum(weight for stack, weight in folded(place, "r.csv").items() if "busy" in stack)
    assert sampled_ms > int(named(place.rows(), "busy")["cpu_ns"]) / MS / 2
    check_series(place, 20 * MS)


@pytest.mark.parametrize("fd", [0, 1, 2])
def test_the_program_finds_closed_standard_descriptors_closed(here, fd):
    here.run("sh", "-c", f"{here.product.pcrun} -I 20ms -- sh -c 'test ! -e /proc/$$/fd/{fd}' {fd}>&-")


def test_a_survivor_without_the_shim_gets_its_row_so_far(here, static):
    said = count(here, "sh", "-c", f"{static} main:60000 >/dev/null 2>&1 & sleep 0.3").stderr
    row = named(here.rows(), "known_work")
    assert row["end"] == "detach" and int(row["cpu_ns"]) > 50 * MS
    assert f"still running: known_work [{row['pid']}]\n" in said


def test_a_tree_in_namespaces_of_its_own(unprivileged, work, static):
    inside = need_namespaces(unprivileged, "unshare", "-rpfn", "--mount-proc")
    count(unprivileged, "-I", "20ms", "--sample", CLOCK, *inside, "sh", "-c",
          f"{work} spin:a:200; {static} spin:b:200; {work} kill:c:200; true")
    series = grouped(unprivileged.rows("r.intervals.csv"), "name")
    for name in "abc":
        row = named(unprivileged.rows(), name)
        assert int(row["tid"]) < 50 and int(row["cpu_ns"]) == pytest.approx(200 * MS, rel=0.1) and len(series[name]) > 5
        assert percent(folded(unprivileged, "r.csv"), "known_work", name) == pytest.approx(33, abs=8)
    check_series(unprivileged, 20 * MS)


@pytest.mark.parametrize("last_pid", [1, 100, 255, 300, "wraps"])
def test_pcrun_in_a_container_finds_processes_with_any_id(unprivileged, static, last_pid):
    inside = need_namespaces(unprivileged, "unshare", "-rpf", "--mount-proc")
    last = "$(($(cat /proc/sys/kernel/pid_max) - 4))" if last_pid == "wraps" else last_pid
    script = f"for name in a b c; do {static} spin:$name:150; done"
    started = unprivileged.run(*inside, "sh", "-c", f'echo {last} >/proc/sys/kernel/ns_last_pid || exit 77; "$@"', "-",
                               unprivileged.product.pcrun, "-o", "r.csv", "sh", "-c", script, status=None)
    if started.returncode == 77:
        machine_lacks("a way to choose the next pid")
    assert {"a", "b", "c"} <= {row["name"] for row in unprivileged.rows()}


def test_a_child_that_drops_privilege_keeps_its_ticks(here, work):
    need_root()
    said = here.pcrun("-I", "100ms", "-e", "context-switches", "setpriv", "--reuid=65534", "--regid=65534",
                      "--clear-groups", work, "naps:dropped:500").stderr
    switches = re.findall(r"([\d,]+) context-switches   busiest: dropped", said)
    assert len(switches) >= 3 and max(map(int, switches)) > 10, said


def test_settings_that_a_child_changes_are_its_own(here, work):
    count(here, "-I", "20ms", "sh", "-c", f"PCSHIM_OUTPUT=own.csv PCSHIM_INTERVAL=10ms {work} spin:a:200; true")
    assert "a" not in {row["name"] for row in here.rows() + here.rows("r.intervals.csv")}
    check_sums(here.rows("own.csv"), here.rows("own.intervals.csv"), 10 * MS)
    assert len(here.rows("own.intervals.csv")) > 10


def test_only_holds_for_programs_without_the_shim_too(here, work, static):
    (here / "other").symlink_to(static)
    count(here, "--only", "known*", "--sample", CLOCK, "sh", "-c", f"./other spin:a:100; {static} spin:b:100; true")
    assert {row["program"] for row in here.rows()} == {"known_work"}
    assert percent(folded(here, "r.csv"), "known_work") == 100


def test_each_rank_has_its_own_files(here, work, static):
    count(here, "-I", "20ms", "sh", "-c",
          f"export PCSHIM_RANKS=2; PCSHIM_RANK=0 {work} spin:a:100; PCSHIM_RANK=1 {static} spin:b:100; true")
    for rank, name in enumerate("ab"):
        assert named(here.rows(f"r.r{rank}.csv"), name)["rank"] == str(rank)
        check_sums(here.rows(f"r.r{rank}.csv"), here.rows(f"r.r{rank}.intervals.csv"), 20 * MS)


@pytest.mark.no_counters
def test_with_perf_event_denied_times_switches_and_faults_still_come(unprivileged, work, static):
    denied, stopper = map(unprivileged.product.subject, ("events-filter.c", "stopper.c"))
    unprivileged.run(denied, errno.EACCES, unprivileged.product.pcrun, "-I", "20ms", "-e", "page-faults,context-switches",
                     "-o", "r.csv", "sh", "-c", f"{static} naps:a:300 spin:b:300; {work} naps:c:300; env -i {stopper} spin:100 pages:2000 spin:200; true")
    rows = unprivileged.rows()
    for name in "ac":
        assert 240 <= int(named(rows, name)["voluntary_switches"]) <= int(named(rows, name)["context-switches"])
    assert 270 * MS <= int(named(rows, "b")["cpu_ns"]) <= 305 * MS
    assert 2000 <= int(named(rows, "stopper")["page-faults"]) < 2200 and "from-rusage" in named(rows, "stopper")["note"]
    check_series(unprivileged, 20 * MS, ["context-switches"])


@pytest.mark.parametrize("options", [["-I", "20ms"], ["--sample", CLOCK]], ids=str)
def test_valgrind(unprivileged, work, options):
    command = [need_program("valgrind"), "-q", "--error-exitcode=9", work, "spin:a:100", "shell:true", "say:done"]
    bare, watched = unprivileged.run(*command), count(unprivileged, "-q", *options, *command)
    assert (watched.stdout, watched.stderr) == (bare.stdout, bare.stderr) == ("done\n", "")
    assert "outside" not in named(unprivileged.rows(), "a")["note"]
    assert total(unprivileged.rows(), "cpu_ns") == pytest.approx(kernel_s_cpu_ns(unprivileged), rel=0.01)


def test_chromium_whose_zygote_must_have_one_thread(unprivileged):
    offline = need_namespaces(unprivileged, "unshare", "-cn")
    (unprivileged / "p.html").write_text('<script>document.write("sum=" + 9 * 5)</script>')
    page = count(unprivileged, "-I", "100ms", "--sample", "cpu-clock@99hz", "--linger", "30s", *offline,
                 need_program("chromium"), "--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=profile",
                 "--dump-dom", f"file://{unprivileged / 'p.html'}").stdout
    assert "sum=45" in page and "Chrome_IOThread" in {row["name"] for row in unprivileged.rows("r.intervals.csv")}
    assert total(unprivileged.rows(), "cpu_ns") == pytest.approx(kernel_s_cpu_ns(unprivileged), rel=0.01)
