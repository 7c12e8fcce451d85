"""The cost of a region's begin and end, beside PAPI's high-level pair, and that of following MPI."""
import re
import shutil
from pathlib import Path

from bench import Result, interleave
from support.needs import need_file, need_program
from support.vm import Guest

PAIRS = 5000
SOURCE = "../bench/regions_pairs.c"
PAPI = ("-DWITH_PAPI", "-lpapi")


def with_software_events(place):
    ours, theirs = place.product.subject(SOURCE), place.product.subject(SOURCE, *PAPI)
    for events in ["task-clock", "page-faults"], ["task-clock", "page-faults", "minor-faults", "major-faults"]:
        def microseconds(program, env):
            figure = float(place.run(program, PAIRS, env=env).stdout.split()[0]) / 1000
            if program == theirs:  # PAPI returns success even when it counts nothing
                [report] = place.folder.glob("papi_hl_output/*")
                assert events[-1].upper() in report.read_text()
                shutil.rmtree(report.parent)
            return figure

        papi_env = {"PAPI_EVENTS": ",".join(f"perf::{event.upper()}" for event in events)}
        shim_env = place.shim_env(events=",".join(events), output=place / f"{len(events)}.csv")
        bare = place.product.subject(SOURCE, f"-DBARE_READS={len(events)}")
        figures = interleave(9, ours=lambda: microseconds(ours, shim_env), bare=lambda: microseconds(bare, {}),
                             theirs=lambda: microseconds(theirs, papi_env))
        what = f"a region's begin and end, {len(events)} software events"
        yield Result(what, figures["ours"], "PAPI's high-level pair", figures["theirs"], "µs", 0.8)
        yield Result(what, figures["ours"], "two bare reads", figures["bare"], "µs", 1.3)


def with_hardware_events(place):
    """The VM's clock runs a nanosecond for each instruction, the kernel's too."""
    (place / "guest").mkdir()
    guest = Guest(place / "guest")
    guest.add_subject(SOURCE, *PAPI)
    (guest.folder / "regions_pairs").rename(guest.folder / "papi_pairs")
    guest.add_subject(SOURCE)
    shimmed = "LD_PRELOAD=$SHIM PCSHIM_EVENTS=cycles,instructions ./regions_pairs 2000"
    script = f"""cd out; ln -s ../*_pairs .
        PAPI_EVENTS=PAPI_TOT_CYC,PAPI_TOT_INS ./papi_pairs 200
        grep -q PAPI_TOT_INS papi_hl_output/*
        {shimmed}
        echo 0 >/proc/sys/kernel/perf_user_access
        {shimmed}
        rm -r ./*"""
    papi, by_pages, by_calls = map(float, guest.run(script, "--cpu", "cortex-a57").stdout.split())
    what = "a region's begin and end, 2 hardware events (arm64 VM)"
    yield Result(what, by_pages, "the limit", 400, "instructions", 1)
    yield Result(what, by_pages, "PAPI's high-level pair", papi, "instructions")
    yield Result(f"{what}, by `read`", by_calls, "PAPI's high-level pair", papi, "instructions")


def with_polling(place):
    program = place.product.subject("../bench/regions_polling.c",
                                    compiler=need_program("mpicc.mpich", "libmpich-dev"))

    def nanoseconds(what, *tool):
        return float(place.run(*tool, program, what, env={"UCX_TLS": "self,sm"}).stdout)

    timed = [place.product.pcrun, "-q", "--regions", "mpi"]
    figures = interleave(9, alone=lambda: nanoseconds("poll"), timed=lambda: nanoseconds("poll", *timed),
                         clock=lambda: nanoseconds("clock"), pair=lambda: nanoseconds("pair", *timed))
    for what, ours in (("what an MPI call gains when it is only timed", figures["timed"] - figures["alone"]),
                       ("a region's begin and end, only timed", figures["pair"])):
        yield Result(what, ours, "two clock readings and 60 ns", figures["clock"] + 60, "ns", 1)


def with_hpcc(place):
    """Debian's example input, on a row of ranks. Most of its calls are polls."""
    example = Path(need_file("/usr/share/doc/hpcc/examples/_hpccinf.txt", "hpcc")).read_text()
    for ranks in 1, 2:
        (place / "hpccinf.txt").write_text(re.sub(r"\d+ +Ps\n\d+ +Qs", f"1 Ps\n{ranks} Qs", example))

        def cpu_seconds(*tool):
            place.run(need_program("time"), "-o", "times", "-f", "%U %S", need_program("mpirun.openmpi", "openmpi-bin"),
                      "--allow-run-as-root", "--oversubscribe", "-n", ranks, *tool, "hpcc")
            return sum(map(float, (place / "times").read_text().split()))

        figures = interleave(15, alone=cpu_seconds,
                             ours=lambda: cpu_seconds(place.product.pcrun, "-q", "--regions", "mpi"))
        yield Result(f"CPU time of HPCC under `--regions mpi`, {ranks} rank{'s' * (ranks > 1)}", figures["ours"],
                     "alone", figures["alone"], "s", 1.3)


def run(place):
    need_file("/usr/include/papi.h", "libpapi-dev")
    yield from with_software_events(place)
    yield from with_polling(place)
    yield from with_hardware_events(place)
    yield from with_hpcc(place)
