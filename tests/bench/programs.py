"""Whole programs, at two sizes. A shared machine only ever slows a run, so the fastest counts."""
import random

from bench import Result
from bench.core import DEFAULT_EVENTS, race
from support.needs import need_program


def run(place):
    perf, pcrun = ["PATH=/usr/bin", need_program("perf", "linux-perf")], place.product.pcrun
    stat = [*perf, "stat", "-e", DEFAULT_EVENTS]
    for scale, rounds in (1, 21), (10, 9):
        (place / "input").write_text(random.Random(1).randbytes(1_000_000 * scale).hex())
        xz = [need_program("xz", "xz-utils"), "-1", "-T4", "--block-size=512K", "-c", "input"]
        shell = ["/bin/sh", "-c", f"for i in $(seq {200 * scale}); do /bin/ls /; done"]
        for name, command, options, peer_name, peer in (
                (f"`xz -T4` on {2 * scale} MB", xz, [], "`perf stat`", stat),
                (f"`xz -T4` on {2 * scale} MB", xz, ["-I", "100ms"], "`perf stat -I`", [*stat, "-I", "100"]),
                (f"`xz -T4` on {2 * scale} MB", xz, ["--sample", "999hz", "-o", "s.csv"], "`perf record`",
                 [*perf, "record", "-N", "-F", "999", "--call-graph", "dwarf,16384"]),
                (f"a shell that runs `ls` {200 * scale:,} times", shell, [], "`perf stat`", stat)):
            ours, theirs, bare = race(place, rounds, [pcrun, *options, *command], [*peer, *command], command)
            what = f"`{' '.join(['pcrun', *options[:2]])}` on {name}"
            yield Result(what, ours.least_seconds, "no tool", bare.least_seconds, "s")
            yield Result(what, ours.least_seconds, peer_name, theirs.least_seconds, "s")
