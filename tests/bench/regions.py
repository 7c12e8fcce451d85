"""The cost of a region's begin and end, beside PAPI's high-level pair."""
import shutil

from bench import Result, interleave
from support.needs import need_file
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
        figures = interleave(9, ours=lambda: microseconds(ours, shim_env),
                             theirs=lambda: microseconds(theirs, papi_env))
        yield Result(f"a region's begin and end, {len(events)} software events", figures["ours"],
                     "PAPI's high-level pair", figures["theirs"], "µs", 0.8)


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


def run(place):
    need_file("/usr/include/papi.h", "libpapi-dev")
    yield from with_software_events(place)
    yield from with_hardware_events(place)
