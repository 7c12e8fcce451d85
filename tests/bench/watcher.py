"""What pcrun's watcher costs the program, and the machine."""
import time

from bench import Result, interleave
from bench.core import race
from bench.intervals import cpu_ns_of
from bench.sampling import cpu_seconds
from support.needs import need_program
from support.product import ROOT

CROWD = 10_000


def one_thread(place):
    loop, pcrun = place.product.subject("../bench/putchar.c"), [place.product.pcrun, "-q"]
    modes = ["-I", "1s"], ["--sample", "999hz"]
    alone, *watched = race(place, 15, [loop], *([*pcrun, *options, loop] for options in modes))
    for options, ours in zip(modes, watched):
        yield Result(f"a `putchar` loop under `pcrun {' '.join(options)}`", ours.least_seconds, "alone",
                     alone.least_seconds, "s", 1.05)


def threads(place):
    work, pcrun = [place.product.subject("known_work.c"), "threads:5000"], [place.product.pcrun, "-q"]
    counted, ticking = race(place, 15, [*pcrun, *work], [*pcrun, "-I", "1s", *work])
    yield Result("create and join a thread under `pcrun -I 1s`", ticking.seconds / 5000 * 1e6, "without `-I`",
                 counted.seconds / 5000 * 1e6, "µs")


def percent_of_a_core(pid, wait):
    cpu_ns, wall_ns = cpu_ns_of(pid), time.monotonic_ns()
    wait()
    return 100 * (cpu_ns_of(pid) - cpu_ns) / (time.monotonic_ns() - wall_ns)


def default_watcher(place):
    make = place.start(place.product.pcrun, "-o", "r.csv", "make", "-s", "-j4", "-C", ROOT, f"BUILD={place / 'build'}")
    yield Result("the watcher of `make -j4`", percent_of_a_core(make.pid, make.wait), "the budget", 1, "% of a core", 1)
    server = place.start(place.product.pcrun, need_program("redis-server"), "--port", "0", "--unixsocket", "socket", "--save", "")
    time.sleep(60)
    yield Result("the watcher of an idle `redis-server`, after a minute", percent_of_a_core(server.pid, lambda: time.sleep(30)),
                 "the budget", 0.05, "% of a core", 1)
    server.terminate()


def crowd(place):
    program = place.product.subject("tick-cost.c"), CROWD, "idle", 2
    record = need_program("perf", "linux-perf"), "record", "-e", "cpu-clock", "-F", "999", "--call-graph", "dwarf,16384", "--"
    ours = place.product.pcrun, "--sample", "cpu-clock@999hz", "-o", "r.csv", "--"

    def cost(*command):
        return lambda: cpu_seconds(place, *command, *program)
    cpu = interleave(5, ours=cost(*ours), perf=cost(*record), counting=cost(*ours[:1], *ours[3:]), alone=cost())
    yield Result(f"CPU time of a sampled run with {CROWD:,} live threads", cpu["ours"], "`perf record`", cpu["perf"], "s", 1)
    yield Result("what sampling adds to counting them", cpu["ours"] - cpu["counting"], "what `perf record` adds to no tool",
                 cpu["perf"] - cpu["alone"], "s", 1)


def run(place):
    yield from one_thread(place)
    yield from threads(place)
    yield from crowd(place)
    yield from default_watcher(place)
