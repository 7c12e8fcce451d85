"""pcrun --sample against perf record, with the same event, rate and stack size."""
import os
import subprocess
from pathlib import Path

from bench import Result, interleave, seconds
from support.needs import need_program


def cpu_seconds(place, *command):
    """Of it and its children. It stays unreaped, so /proc still has them."""
    process = place.start(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    assert process.wait() == 0, command
    ticks = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def run(place):
    perf = need_program("perf", "linux-perf")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    ours = (place.product.pcrun, "--sample", "cpu-clock@999hz", "-o", "r.csv", "--")
    record = (perf, "record", "-e", "cpu-clock", "-F", "999", "--sample-cpu", "--call-graph", "dwarf,16384")
    program = (place.product.subject("shares.c", "-fomit-frame-pointer"), 1500, 2)

    def cost(*command):
        return lambda: cpu_seconds(place, *command, *program)

    # With -B and -N perf skips its pass for build ids, and only records.
    cpu = interleave(5, ours=cost(*ours), perf=cost(*record, "--"), lean=cost(*record, "-BN", "--"))
    what = "CPU time of a run sampled at 999 Hz"
    yield Result(what, cpu["ours"], "perf record", cpu["perf"], "s", 1)
    yield Result(what, cpu["ours"], "perf record -BN", cpu["lean"], "s")

    def wall(*command):
        return lambda: 1000 * seconds(lambda: place.run(*command, **quiet))

    start = interleave(7, ours=wall(place.product.pcrun, "--sample", "999hz", "--", "true"),
                       perf=wall(perf, "record", "true"))
    yield Result("pcrun --sample 999hz -- true", start["ours"], "perf record true", start["perf"], "ms", 0.1)

    place.run(*ours, *program, **quiet)
    [samples] = place.folder.glob("r.*.perf")
    unwind = interleave(3, ours=wall(place.product.pcshim, "flame", samples),
                        perf=wall(perf, "script", "--no-inline", "-i", samples))
    yield Result("pcshim flame", unwind["ours"], "perf script", unwind["perf"], "ms")
