"""The cost of start-up, of a thread and of a context switch."""
from collections import namedtuple

from bench import Result
from support.needs import need_program

DEFAULT_EVENTS = "cycles,instructions,cache-references,cache-misses,branch-misses,page-faults"
SOFTWARE_EVENTS = "task-clock,minor-faults,major-faults,page-faults"
Figures = namedtuple("Figures", "seconds least_seconds peak_kib")


def race(place, rounds, *commands):
    words = [word for command in commands for word in [*command, ";"]][:-1]
    lines = place.run(place.product.subject("../bench/race.c"), rounds, *words, timeout=3000).stdout.splitlines()
    for report in place.folder.glob("*.csv"):
        report.unlink()
    return [Figures(*map(float, line.split())) for line in lines]


def preloads(place):
    """(a name, the shim's variables, the floor's) for each set of events."""
    for name, variables, flags in (("default events", [], []),
                                   ("4 software events", [f"PCSHIM_EVENTS={SOFTWARE_EVENTS}"], ["-DSOFTWARE"])):
        floor = place.product.subject("../bench/floor.c", "-shared", "-fPIC", *flags)
        yield name, [f"LD_PRELOAD={place.product.shim}", *variables], [f"LD_PRELOAD={floor}"]


def perf_stat():
    return ["PATH=/usr/bin", need_program("perf", "linux-perf"), "stat", "-e", DEFAULT_EVENTS]


def start_up(place):
    true = need_program("true")
    for name, shim, floor in preloads(place):
        ours, shared, theirs = race(place, 2000, [*shim, true], [*shim, "PCSHIM_OUTPUT=r.csv", true], [*floor, true])
        yield Result(f"`true`, {name}, a new report each time", ours.seconds * 1e6, "floor", theirs.seconds * 1e6, "µs", 1.15)
        yield Result(f"`true`, {name}, one shared report", shared.seconds * 1e6, "floor", theirs.seconds * 1e6, "µs", 1.15)
    ours, theirs = race(place, 200, [place.product.pcrun, "--", true], [*perf_stat(), true])
    yield Result("`pcrun -- true`", ours.seconds * 1e3, "`perf stat`", theirs.seconds * 1e3, "ms", 0.25)


def threads(place):
    work = place.product.subject("known_work.c")
    for name, shim, floor in preloads(place):
        ours, theirs = race(place, 101, [*shim, work, "threads:1000"], [*floor, work, "threads:1000"])
        yield Result(f"create and join a thread, {name}", ours.seconds / 1000 * 1e6, "floor", theirs.seconds / 1000 * 1e6, "µs", 1.15)
    shim = next(preloads(place))[1]
    tenth, million, bare = race(place, 1, [*shim, work, "threads:100000"], [*shim, work, "threads:1000000"], [work, "threads:100000"])
    yield Result("each of a million threads", million.seconds, "each of 100,000", tenth.seconds * 10, "µs")
    yield Result("memory that a million threads add", (million.peak_kib - bare.peak_kib) / 1024, "the limit", 8, "MiB", 1)


def script(place):
    """A shared machine only ever slows a run this long, so the fastest counts."""
    shell = ["/bin/sh", "-c", "for i in $(seq 1000); do /bin/ls /; done"]
    for name, (_, *events), floor in preloads(place):
        ours, lowest, perf, alone = (figures.least_seconds for figures in race(
            place, 15, [*events, place.product.pcrun, *shell], [*floor, *shell], [*perf_stat(), *shell], shell))
        what = f"`pcrun` on a script that runs `ls` 1,000 times, {name}"
        yield Result(what, ours, "floor", lowest, "s", 1.05)
        if not events:
            yield Result(what, ours, "`perf stat`", perf, "s", 1.1)
            yield Result(what, ours, "no tool", alone, "s")


def switches(place):
    count = 100_000
    program = [place.product.subject("../bench/switches.c"), count]
    ours, perf, alone = (figures.seconds / count * 1e6 for figures in race(
        place, 21, [place.product.pcrun, *program], [*perf_stat(), *program], program))
    yield Result("a context switch, default events", ours, "no tool", alone, "µs")
    yield Result("a context switch, default events", ours, "`perf stat`", perf, "µs")


def run(place):
    for measure in start_up, script, threads, switches:
        yield from measure(place)
