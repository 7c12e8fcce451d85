"""What a tick costs for each thread, beside the budget and beside perf stat -I --per-thread."""
import os
import signal
import time
from pathlib import Path

from bench import Result, interleave
from support.needs import need_program
from support.series import rows_so_far, wait_until

THREADS, SECONDS, TICKS_PER_SECOND, BUDGET_US = 200, 2, 10, 5


def us_per_thread_and_tick(cpu_ns, wall_ns):
    return cpu_ns / 1000 / THREADS / (wall_ns / 1e9 * TICKS_PER_SECOND)


def cpu_ns_of(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])


def resident_kib(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0])


def run(place):
    subject, perf = place.product.subject("tick-cost.c"), need_program("perf", "linux-perf")
    env = place.shim_env(interval="100ms", events="page-faults")

    def ours(kind):
        return us_per_thread_and_tick(
            *map(int, place.run(subject, THREADS, kind, SECONDS, env=env).stdout.split()))

    def start_threads(**options):
        process = place.start(subject, THREADS, "busy", 1000, **options)
        wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) >= THREADS)
        return process

    def cost_of(watcher):
        time.sleep(1)
        cpu_ns, wall_ns = cpu_ns_of(watcher.pid), time.monotonic_ns()
        time.sleep(SECONDS)
        cost = us_per_thread_and_tick(cpu_ns_of(watcher.pid) - cpu_ns, time.monotonic_ns() - wall_ns)
        watcher.send_signal(signal.SIGINT)
        watcher.wait()
        return cost

    def pcrun():
        return cost_of(place.start(place.product.pcrun, "-q", "-I", "100ms", "-e", "page-faults", "-o", "watched.csv",
                                   subject, THREADS, "busy", 1000))

    def perf_stat():
        target = start_threads()
        cost = cost_of(place.start(perf, "stat", "-I", "100", "--per-thread", "-e", "page-faults", "-x,",
                                   "-o", "perf.csv", "-p", target.pid))
        target.kill()
        return cost

    costs = interleave(3, busy=lambda: ours("busy"), idle=lambda: ours("idle"), pcrun=pcrun, perf=perf_stat)
    for kind in ("busy", "idle"):
        yield Result(f"a tick, for each of {THREADS} {kind} threads", costs[kind], "the budget",
                     BUDGET_US, "µs", 1)
    yield Result(f"a tick, for each of {THREADS} busy threads", costs["busy"],
                 "`perf stat -I --per-thread`", costs["perf"], "µs")
    yield Result("the same in `pcrun`, with its scans", costs["pcrun"], "`perf stat -I --per-thread`", costs["perf"], "µs")

    process = start_threads(env=place.shim_env(interval="10ms", output="long.csv"))
    wait_until(lambda: len(rows_so_far(place / "long.intervals.csv")) > 5 * THREADS)
    early = resident_kib(process.pid)
    time.sleep(6)
    yield Result("the host's memory after 600 more ticks", resident_kib(process.pid), "before them",
                 early, "KiB", 1.01)
