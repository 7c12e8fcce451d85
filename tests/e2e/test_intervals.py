"""PCSHIM_INTERVAL and pcrun -I: the series, and what its ticker must not do to the host."""
import csv
import io
import os
import re
import signal
import time
from pathlib import Path

import pytest

from support.needs import need_file, need_program, need_root
from support.product import ROOT, total
from support.series import (MS, check_sums, check_unbroken, end_ns, grouped, rows_so_far, start_ns,
                            wait_until)


def intervals(place):
    return place.rows("r.intervals.csv")


def report(place, *arguments):
    return list(csv.DictReader(io.StringIO(
        place.pcshim("report", "--format", "csv", "--by", "name", *arguments, "r.csv").stdout)))


def test_the_descriptor_table_grows_before_the_ticker_starts(here):
    """Growing it later would stall the host's first pthread_create for many milliseconds."""
    def table_size(*command, **settings):
        return re.search(r"FDSize:\s*(\d+)", here.run(*command, env=here.shim_env(**settings)).stdout)[1]
    threaded = "import threading; threading.Thread().start(); print(open('/proc/self/status').read())"
    assert table_size("cat", "/proc/self/status", interval="1s") == table_size("/usr/bin/python3", "-c", threaded)


def test_phases_show_in_their_intervals_which_add_up(anyone):
    events = ("page-faults", "task-clock", "context-switches")
    output = anyone.run(anyone.product.subject("three-phases.c"),
                        env=anyone.shim_env(interval="20ms", events=",".join(events))).stdout
    check_sums(anyone.rows(), intervals(anyone), 20 * MS, events)
    brief = [row for row in anyone.rows() if row["name"] == "brief"]
    assert len(brief) == 3 and all(500 <= int(row["page-faults"]) < 550 for row in brief)

    main = [row for row in intervals(anyone) if row["entry"] == "main"]
    phases = {name: tuple(map(int, figures)) for name, *figures in map(str.split, output.splitlines())}
    during = {name: [row for row in main if end_ns(row) > start and start_ns(row) < end]
              for name, (start, end, _) in phases.items()}
    spun_ns = phases["spin"][2]
    assert 5000 <= total(during["fault"], "page-faults") < 5100
    assert 200 * MS <= spun_ns <= total(during["spin"], "cpu_ns") < 1.1 * spun_ns
    assert total(during["spin"], "page-faults") < 50
    assert total(during["rest"], "cpu_ns") < spun_ns / 10 and len(during["rest"]) >= 3

    window = ["--from", during["spin"][0]["start"], "--to", main[main.index(during["spin"][-1]) + 1]["start"]]
    (cut,) = [row for row in report(anyone, *window) if row["name"] == "phases"]
    assert int(cut["cpu_ns"]) == total(during["spin"], "cpu_ns") and int(cut["page-faults"]) < 50


def test_ticks_do_not_drift(here):
    here.run("sleep", "1", env=here.shim_env(interval="5ms"))
    rows = intervals(here)
    ticks = [int(row["tick"]) for row in rows]
    assert ticks == sorted(set(ticks)) and len(ticks) > 40
    # However busy the machine is, a tick that drifts is later than the last until it wraps around.
    # One that keeps to the grid is as often less late.
    lateness = [start_ns(row) % (5 * MS) for row in rows]
    assert sum(after <= before for before, after in zip(lateness, lateness[1:])) > len(rows) / 4


@pytest.mark.parametrize("step", ["fork", "daemon", "exec"])
def test_ticks_carry_on(unprivileged, step):
    place = unprivileged
    place.run(place.product.subject("outlive.c", "-ldl"), step, env=place.shim_env(interval="20"))
    check_sums(place.rows(), intervals(place), 20 * MS)
    processes = grouped(intervals(place), "process_id")
    assert len(processes) == 2 and all(len(rows) >= 5 for rows in processes.values())


def test_a_host_whose_last_thread_leaves_unseen_still_ends(here):
    result = here.run(here.product.subject("outlive.c", "-ldl"), "raw-exit", timeout=20,
                      env=here.shim_env(interval="1h"))
    assert result.stdout == "done\n"


@pytest.mark.parametrize("host", ["main-pthread-exit", "daemon", "fork-both", "own-malloc",
                                  "single-threaded", "exec-fails", "thread-churn", "closefrom",
                                  "sigterm-default", "cancel"])
def test_the_ticker_harms_no_host(here, host):
    program = here.product.subject(ROOT / f"tests/hosts/{host}.c", "-ldl")
    bare = here.run(program, status=None)
    counted = here.run(program, status=bare.returncode, timeout=30,
                       env=here.shim_env(interval="2ms", events="page-faults"))
    lines = [sorted(line for line in result.stdout.splitlines() if not line.startswith("tasks "))
             for result in (bare, counted)]
    assert lines[0] == lines[1] and counted.stderr == bare.stderr
    check_sums(here.rows(), intervals(here), 2 * MS)


def test_ticks_carry_on_in_a_host_that_drops_privilege(here):
    need_root()
    (here / "r.csv").touch(), (here / "r.intervals.csv").touch()
    for path in here.folder.iterdir():
        path.chmod(0o666)
    # It keeps capabilities on one thread across setuid, and glibc aborts if threads then differ.
    result = here.run(need_program("setpriv", "util-linux"), "--reuid=65534", "--regid=65534",
                      "--clear-groups", "sleep", "0.3", env=here.shim_env(interval="10ms"))
    assert result.stderr == ""
    assert len([row for row in intervals(here) if row["program"] == "sleep"]) >= 5


def test_forks_under_jemalloc(here):
    jemalloc = need_file(f"/usr/lib/{os.uname().machine}-linux-gnu/libjemalloc.so.2", "libjemalloc2")
    env = here.shim_env(interval="1ms", events="page-faults")
    env["LD_PRELOAD"] = f"{env['LD_PRELOAD']}:{jemalloc}"
    result = here.run("sh", "-c", "for i in $(seq 40); do (echo $i); done", env=env, timeout=60)
    assert result.stdout.split() == [str(i) for i in range(1, 41)]
    check_sums(here.rows(), intervals(here), MS)


def test_the_ticker_takes_no_signal(here):
    script = ("import os, signal, time\n"
              "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])\n"
              "os.kill(os.getpid(), signal.SIGUSR1); time.sleep(0.1)\n"
              "print(signal.sigwait([signal.SIGUSR1]).name)")
    result = here.run(need_program("python3"), "-c", script, env=here.shim_env(interval="1ms"))
    assert result.stdout == "SIGUSR1\n"


def resident_kib(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("RssAnon:")[1].split()[0])


def test_memory_stays_flat_and_a_series_can_be_cut_while_it_grows(here):
    process = here.start("sleep", "100", env=here.shim_env(interval="1ms"))
    path = here / "r.intervals.csv"
    wait_until(lambda: len(rows_so_far(path)) > 50)
    before = resident_kib(process.pid)
    wait_until(lambda: len(rows_so_far(path)) > 1000)
    assert resident_kib(process.pid) - before <= 8
    (whole,), (late,) = report(here), report(here, "--from", "500ms")
    assert int(whole["page-faults"]) > 0 and late["page-faults"] == "0"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_redis_under_load_leaves_a_whole_series(here, stop):
    """PCSHIM_TEST_SOAK_SECONDS=60 makes it a long one."""
    server = here.start(need_program("redis-server"), "--port", "0", "--unixsocket", "socket",
                        "--save", "", env=here.shim_env(interval="100ms"))
    wait_until((here / "socket").exists)
    load = here.start(need_program("redis-benchmark", "redis-tools"), "-s", "socket", "-c", "2",
                      "-t", "get", "-l", "-q", stdout=open(os.devnull, "w"))
    time.sleep(float(os.environ.get("PCSHIM_TEST_SOAK_SECONDS", 1.5)))
    load.kill()
    idle_ns = time.time_ns() + 50 * MS
    wait_until(lambda: any(end_ns(row) > idle_ns for row in rows_so_far(here / "r.intervals.csv")[-3:]))
    kernel_ns = int(Path(f"/proc/{server.pid}/schedstat").read_text().split()[0])
    server.send_signal(stop)
    server.communicate()

    threads = grouped(intervals(here), "thread_id")
    assert len(threads) > 1
    for series in threads.values():
        check_unbroken(series, 100 * MS)
        assert end_ns(series[-1]) > idle_ns - 100 * MS
    main = [row for row in intervals(here) if row["entry"] == "main"]
    assert total(main, "cpu_ns") == pytest.approx(kernel_ns, rel=0.05) and kernel_ns > 0
    if stop == signal.SIGTERM:
        check_sums(here.rows(), intervals(here), 100 * MS)
    else:
        assert here.rows() == []
        assert total(report(here), "cpu_ns") == total(intervals(here), "cpu_ns")
