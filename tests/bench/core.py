"""The cost of start-up and of a thread."""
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


def start_up(place):
    true = need_program("true")
    for name, shim, floor in preloads(place):
        ours, shared, theirs = race(place, 2000, [*shim, true], [*shim, "PCSHIM_OUTPUT=r.csv", true], [*floor, true])
        yield Result(f"`true`, {name}, a new report each time", ours.seconds * 1e6, "floor", theirs.seconds * 1e6, "µs", 1.15)
        yield Result(f"`true`, {name}, one shared report", shared.seconds * 1e6, "floor", theirs.seconds * 1e6, "µs", 1.15)
    ours, theirs = race(place, 200, [place.product.pcrun, "--", true],
                        ["PATH=/usr/bin", need_program("perf", "linux-perf"), "stat", "-e", DEFAULT_EVENTS, true])
    yield Result("`pcrun -- true`", ours.seconds * 1e3, "`perf stat`", theirs.seconds * 1e3, "ms", 0.25)


def threads(place):
    work = place.product.subject("known_work.c")
    for name, shim, floor in preloads(place):
        ours, theirs = race(place, 101, [*shim, work, "threads:1000"], [*floor, work, "threads:1000"])
        yield Result(f"create and join a thread, {name}", ours.seconds / 1000 * 1e6, "floor", theirs.seconds / 1000 * 1e6, "µs", 1.35)
    shim = next(preloads(place))[1]
    tenth, million, bare = race(place, 1, [*shim, work, "threads:100000"], [*shim, work, "threads:1000000"], [work, "threads:100000"])
    yield Result("each of a million threads", million.seconds, "each of 100,000", tenth.seconds * 10, "µs")
    yield Result("memory that a million threads add", (million.peak_kib - bare.peak_kib) / 1024, "the limit", 8, "MiB", 1)


def run(place):
    yield from start_up(place)
    yield from threads(place)
