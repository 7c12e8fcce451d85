"""The rows hold the right numbers: those of a known workload, the kernel's and perf's."""
import itertools
import os
import re
import time
from datetime import datetime

import pytest

from support.needs import need_program
from support.product import named, total

WHO = "scope run host rank ranks process_id thread_id pid ppid tid program command name entry".split()
MS = 1_000_000


def own_and_kernel_cpu_ns(place, *command, env):
    """What its threads read from their own clocks, and its whole time, which a zombie's clock holds."""
    process = place.start(*command, env=env)
    told = [int(line) for line in process.communicate()[0].split()]
    assert process.returncode == 0
    return told, time.clock_gettime_ns(~process.pid << 3 | 2)


def test_a_thread_shows_the_pages_that_it_touches(anyone, work):
    anyone.run(work, "pages:few:1000", "pages:many:30000", "pages:none:1",
               env=anyone.shim_env(events="page-faults,minor-faults,major-faults"))
    for name, pages in ("few", 1000), ("many", 30000), ("none", 1):
        row = named(anyone.rows(), name)
        assert pages <= int(row["page-faults"]) <= pages + 20
        # The kernel counts one as a fault begins and the other as it ends, and the counters may open between.
        assert pages <= int(row["minor-faults"]) <= int(row["page-faults"]) + 1
        assert (row["major-faults"], row["counted_pct"], row["end"]) == ("0", "100", "return")


def test_faults_agree_with_perf(here, work):
    perf = need_program("perf", "linux-perf")
    seen = here.run(perf, "stat", "-x,", "-e", "page-faults:u", work, "pages:a:20000", "pages:b:30000")
    here.pcrun("-e", "page-faults:u", "-o", "r.csv", work, "pages:a:20000", "pages:b:30000")
    assert total(here.rows(scope="thread"), "page-faults:u") == pytest.approx(
        int(seen.stderr.split(",")[0]), abs=200)


def test_cpu_time_adds_up_to_the_kernels_figure(anyone, work):
    told, kernel = own_and_kernel_cpu_ns(anyone, work, "tell", "spin:a:300", "spin:b:100", "main:200", env=anyone.shim_env())
    rows = anyone.rows(scope="thread")
    assert total(rows, "cpu_ns") == pytest.approx(kernel, rel=0.01)
    assert 300 * MS <= told[0] <= int(named(rows, "a")["cpu_ns"]) <= 1.05 * told[0]
    for row in rows:
        assert int(row["user_ns"]) + int(row["system_ns"]) == int(row["cpu_ns"])
        assert int(row["wall_ns"]) >= 0.99 * int(row["cpu_ns"])


def test_time_is_reported_once_across_exec(here, work):
    told, kernel = own_and_kernel_cpu_ns(here, work, "spin:a:150", "tell", "main:100", "exec", "unseen:100", "tell",
                                         "main:150", "exec", "tell", "main:200", env=here.shim_env())
    rows = here.rows()
    assert total(rows, "cpu_ns") == pytest.approx(kernel, rel=0.01)
    mains = [row for row in rows if row["entry"] == "main"]
    assert [row["end"] for row in mains] == ["exec", "exec", "exit"]
    assert list(itertools.accumulate(int(row["cpu_ns"]) for row in mains)) == pytest.approx(told, rel=0.05)
    assert len({row["process_id"] for row in mains}) == 3 and len({row["pid"] for row in rows}) == 1


def test_an_uncounted_predecessors_time_is_not_the_main_threads(here, work):
    here.run("sh", "-c", 'i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done; '
             f'LD_PRELOAD={here.product.shim} PCSHIM_OUTPUT=r.csv exec {work}')
    assert total(here.rows(scope="thread"), "cpu_ns") < total(here.rows(), "cpu_ns") / 5


def test_threads_that_no_hook_sees_are_unattributed(anyone, work):
    told = int(anyone.run(work, "tell", "unseen:200", env=anyone.shim_env(events="page-faults")).stdout)
    (row,) = anyone.rows(scope="unattributed")
    assert 200 * MS <= told <= int(row["cpu_ns"]) <= 1.05 * told
    assert (row["tid"], row["page-faults"], row["note"]) == ("0", "", "no-thread")
    assert all(row[column] for column in WHO)


def test_switches_are_right_with_or_without_the_kernel(anyone, work):
    anyone.run(work, "naps:sleeper:100", env=anyone.shim_env(events="context-switches"))
    row = named(anyone.rows(), "sleeper")
    assert 90 <= int(row["voluntary_switches"]) <= 105
    both = int(row["voluntary_switches"]) + int(row["involuntary_switches"])
    assert int(row["context-switches"]) == pytest.approx(both, abs=3)
    assert ("from-rusage" in row["note"]) == (row["mode"] == "user")


@pytest.mark.parametrize("steps", [["shell:for n in 1 2 3 4 5 6 7 8 9; do /bin/true; (:); done"], ["threads:30"],
                                   ["exec", "exec", "exec", "main:1"]], ids=["processes", "threads", "execs"])
def test_running_and_waiting_fit_into_a_rows_span(anyone, work, steps):
    """On a crowded CPU, what is short spends most of its life waiting for its first turn."""
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    for _ in range(3):
        anyone.start(*one_cpu, work, "main:60000")
    anyone.run(*one_cpu, anyone.product.pcrun, "-q", "-e", "runqueue-wait", "-o", "r.csv", work, *steps)
    rows = anyone.rows(scope="thread")
    assert total(rows, "runqueue-wait") > 0
    for row in rows:
        assert int(row["cpu_ns"]) + int(row["runqueue-wait"]) <= int(row["wall_ns"]), row


def test_columns_say_who_and_when(here, work):
    before = time.time()
    process = here.start(work, "pages:a:1", "pages:a:1", "say:x, \"y\"", env=here.shim_env())
    process.communicate()
    rows = here.rows(scope="thread")
    assert len({row["thread_id"] for row in rows}) == 3
    for row in rows:
        assert row["thread_id"][0].isalpha() and row["process_id"][0].isalpha()
        assert (row["pid"], row["ppid"]) == (str(process.pid), str(os.getpid()))
        assert (row["run"], row["host"], row["rank"], row["ranks"]) == ("local", os.uname()[1], "0", "1")
        assert (row["program"], row["command"]) == ("known_work", f'{work} pages:a:1 pages:a:1 say:x, "y"')
        assert before - 0.1 <= datetime.fromisoformat(row["start"].replace("Z", "+00:00")).timestamp() <= time.time()
    module, offset = rows[0]["entry"].split("+")
    assert module == "known_work"
    assert here.run("addr2line", "-fe", work, offset).stdout.startswith("named_thread\n")


def test_raw_columns(here, work):
    here.run(work, "pages:a:500", env=here.shim_env(events="page-faults", raw="Yes"))
    row = named(here.rows(), "a")
    assert row["page-faults.raw"] == row["page-faults"]
    assert row["page-faults.enabled_ns"] == row["page-faults.running_ns"] != "0"


def test_every_one_of_many_threads_has_a_row(here, work):
    here.run(work, "threads:5000", env=here.shim_env(events="page-faults"))
    assert len({row["thread_id"] for row in here.rows(scope="thread") if row["page-faults"]}) == 5001


def test_only_narrows_a_tree(here, work):
    told = here.pcrun("--only", "cc1*, known_w?rk", "-o", "r.csv", "sh", "-c",
                      f"i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; /bin/true; exec {work} tell spin:a:100").stdout
    assert {row["program"] for row in here.rows()} == {"known_work"}
    assert total(here.rows(), "cpu_ns") == pytest.approx(int(told), rel=0.15)


@pytest.mark.parametrize("host, ends", [
    ("cancel", {"w-cancelled": "cancel", "w-after": "return"}),
    ("main-pthread-exit", {"w-main": "pthread_exit", "w-last": "return"}),
    ("sigterm-default", {"w-done": "return", "w-alive": "signal", "w-main": "signal"}),
    ("libc-daemon", {"w-launcher": "daemon", "w-daemon": "exit"}),
])
def test_end_says_why(here, host, ends):
    here.run(here.product.subject(f"../hosts/{host}.c"), status=None, env=here.shim_env())
    assert {name: named(here.rows(), name)["end"] for name in ends} == ends


def test_the_shim_needs_libc_alone_and_no_allocator(here):
    needed = re.findall(r"NEEDED.*\[(.*)\.so", here.run("readelf", "-d", here.product.shim).stdout)
    assert set(needed) <= {"libc", "libdl", "libpthread", "ld-linux-x86-64", "ld-linux-aarch64"}
    imports = here.run("nm", "-D", "--undefined-only", here.product.shim).stdout
    assert not re.findall(r" (\w*alloc|free|\w*printf|getenv|setlocale|str\w+|mem\w+)@", imports)
