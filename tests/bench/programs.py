"""Whole programs, at two sizes. A shared machine only ever slows a run, so the fastest counts."""
import random

from bench import Result
from bench.core import perf_stat, race
from support.needs import need_program


def run(place):
    record = ["PATH=/usr/bin", need_program("perf", "linux-perf"), "record", "-N", "-F", "999", "--call-graph", "dwarf,16384"]
    xz = [need_program("xz", "xz-utils"), "-1", "-T4", "--block-size=512K", "-c", "input"]
    for scale, rounds in (1, 21), (10, 9):
        (place / "input").write_text(random.Random(1).randbytes(1_000_000 * scale).hex())
        for options, peer_name, peer in (([], "`perf stat`", perf_stat()),
                                         (["-I", "100ms"], "`perf stat -I`", [*perf_stat(), "-I", "100"]),
                                         (["--sample", "999hz", "-o", "s.csv"], "`perf record`", record)):
            ours, theirs, bare = race(place, rounds, [place.product.pcrun, *options, *xz], [*peer, *xz], xz)
            what = f"`{' '.join(['pcrun', *options[:2]])}` on `xz -T4` on {2 * scale} MB"
            yield Result(what, ours.least_seconds, "no tool", bare.least_seconds, "s")
            yield Result(what, ours.least_seconds, peer_name, theirs.least_seconds, "s")
