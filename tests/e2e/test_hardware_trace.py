"""PCSHIM_TRACE. Most machines have no Intel PT, so a dummy event and a filled buffer stand in."""
import functools
import os
import platform
import re
import subprocess

import pytest

from support.needs import machine_lacks
from support.product import BUILD, ROOT, SUBJECTS
from support.samples import TSC_CHECK, check_tsc, perf

BLOCK_SIZE = 36
REAL_FORMAT = {"pt": "0", "cyc": "1", "mtc": "9", "tsc": "10", "noretcomp": "11", "branch": "13",
               "mtc_period": "14-17", "psb_period": "24-27"}
# With these the usual options add up to 9, which for the software PMU is the dummy event.
DUMMY_FORMAT = {"tsc": "0", "pt": "3", "branch": "3", "noretcomp": "11", "mtc_period": "14-17"}


def make_sysfs(place, pmu_type, formats, **files):
    folder = place / "sys/bus/event_source/devices/intel_pt"
    files = {"type": pmu_type, **{name.replace("__", "/"): text for name, text in files.items()},
             **{f"format/{name}": f"config:{bits}" for name, bits in formats.items()}}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")
    return place / "sys"


@functools.cache
def simulating_shim(product):
    if platform.machine() != "x86_64":
        machine_lacks("an x86-64 CPU")
    objects = [BUILD / "obj" / source.relative_to(ROOT).with_suffix(".o")
               for layer in ("shim", "sys", "events", "perf", "job", "format", "record")
               for source in sorted((ROOT / "src" / layer).rglob("*.c"))]
    library = product.folder / "subjects/libpcshim-simulated.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-iquote{ROOT}/src", *objects,
                    SUBJECTS / "simulated_aux.c", "-Wl,--wrap=aux_map,--gc-sections", "-o", library,
                    "-ldl", "-pthread"], check=True)
    return library


def simulate(place, blocks, *command, trace="intel_pt,64k"):
    sysfs = make_sysfs(place, 1, DUMMY_FORMAT, max_nonturbo_ratio=23, tsc_art_ratio="176:2")
    env = {**place.shim_env(trace=trace, sysfs=sysfs, events="page-faults"),
           "LD_PRELOAD": simulating_shim(place.product), "SIMULATED_BLOCKS": blocks}
    assert place.run(*command, env=env).stderr == ""
    return sorted(place.folder.glob("r.*.trace.perf"))


@pytest.mark.parametrize("blocks", [5, 5000])
def test_perf_decodes_the_newest_packets_of_each_thread(unprivileged, blocks):
    place = unprivileged
    [path] = simulate(place, blocks, place.product.subject("shares.c"), 1, 2)
    assert path.stat().st_mode & 0o777 == 0o600
    dump = perf(place, "report", "-D", "-i", path)
    for fact in (r"PMU Type\s+1\n", r"Snapshot mode\s+1\n", r"TSC bit\s+0x1\n",
                 r"MTC freq bits\s+0x3c000\n", r"TSC:CTC numerator\s+176\n",
                 r"Max non-turbo ratio\s+23\n"):
        assert re.search(fact, dump), fact
    traces = re.findall(r"PERF_RECORD_AUXTRACE size.*? tid: (\d+)(.*?)(?=PERF_RECORD_|\Z)", dump, re.S)
    assert sorted(tid for tid, _ in traces) == sorted(row["tid"] for row in place.rows(scope="thread"))
    kept = min(blocks, 65536 // BLOCK_SIZE)
    for _, packets in traces:
        stamps = [int(stamp, 16) for stamp in re.findall(r"TSC 0x(\w+)", packets)]
        assert stamps[-kept:] == list(range(blocks - kept + 1, blocks + 1))
        assert len(stamps) <= kept + 1


@pytest.mark.parametrize("rotation", ["mv $f $f.1", "cp $f $f.1; : >$f"])
def test_each_piece_of_a_rotated_trace_opens_alone(unprivileged, work, rotation):
    script = f"shell:for f in *.perf; do [ $f != r.$PPID.trace.perf ] || {{ {rotation}; }}; done"
    paths = simulate(unprivileged, 5, work, "threads:2", script, "threads:3")
    [piece] = unprivileged.folder.glob("*.perf.1")
    assert piece.with_suffix("") in paths
    assert [perf(unprivileged, "report", "-D", "-i", path).count("PERF_RECORD_AUXTRACE size")
            for path in (piece, piece.with_suffix(""))] == [2, 4]


def test_perf_follows_the_traced_code(here):
    [path] = simulate(here, 7, here.product.subject("shares.c"), 1, 1)
    branches = perf(here, "script", "-i", path, "--itrace=b", "-F", "comm,ip,sym,addr")
    jumps = re.findall(r"(\S+) +\w+ traced_function => +\w+ traced_callee", branches)
    assert sorted(jumps) == ["shares"] * 7 + ["worker-0"] * 7, branches


def test_each_program_of_a_pid_keeps_its_trace(here):
    paths = simulate(here, 3, "sh", "-c", "exec true")
    assert len(paths) == 2
    for path in paths:
        assert perf(here, "report", "-D", "-i", path).count("PSBEND") == 3


@pytest.mark.parametrize("setting, files, config", [
    ("intel_pt", {}, 0x2401),
    ("intel_pt", {"caps__mtc": 1, "caps__mtc_periods": "249", "caps__psb_cyc": 1,
                  "caps__psb_periods": "3f"}, 0x300e601),
    ("intel_pt/cyc,tsc=0/,1M", {"caps__mtc": 1, "caps__mtc_periods": "40"}, 0x1a203),
])
def test_options_come_from_sysfs(here, setting, files, config):
    sysfs = make_sysfs(here, 987654, REAL_FORMAT, **files)
    log = here.run("true", env=here.shim_env(trace=setting, sysfs=sysfs, log="debug")).stderr
    assert f"tracing intel_pt: type=987654 config={config:#x} " in log
    assert "is not traced" in log and here.rows()


def test_without_the_pmu_the_run_goes_on_and_says_why(anyone):
    (anyone / "empty").mkdir()
    arguments = ("--trace", "intel_pt", "--sysfs", "empty", "-e", "page-faults", "-o", "r.csv", "--")
    result = anyone.pcrun(*arguments, "sh", "-c", "echo ran; /bin/true")
    assert result.stdout == "ran\n" and result.stderr.count("no intel_pt PMU") == 1
    assert anyone.pcrun("--strict", *arguments, "echo", "ran", status=125).stdout == ""
    result = anyone.run("echo", "ran", env=anyone.shim_env(trace="intel_pt", sysfs="empty", output="s"))
    assert result.stdout == "ran\n" and "no intel_pt PMU" in result.stderr
    assert not list(anyone.folder.glob("*.perf"))


@pytest.mark.parametrize("setting, status, words", [
    ("intel_pt,3M", 125, "power of two, in pages. Try 2048k"),
    ("intel_pt,2G", 125, "up to 1G"),
    ("coresight", 125, "expected intel_pt"),
    ("intel_pt/nonsense/", 125, "does not take 'nonsense'"),
    ("intel_pt", 0, "offers no trace buffer"),
])
def test_refusals(here, setting, status, words):
    sysfs = make_sysfs(here, 1, DUMMY_FORMAT)
    result = here.pcrun("--trace", setting, "--sysfs", sysfs, "-o", "r.csv", "true", status=status)
    assert words in result.stderr


def test_time_stamps_agree_with_the_clock(here):
    output = here.run(here.product.subject(*TSC_CHECK)).stdout
    if output == "unknown\n":
        machine_lacks("a time stamp counter that the kernel offers to convert")
    check_tsc(output)


def test_real_intel_pt(anyone):
    if not os.path.exists("/sys/bus/event_source/devices/intel_pt"):
        machine_lacks("Intel PT")
    anyone.pcrun("--trace", "intel_pt,1M", "-o", "r.csv", anyone.product.subject("shares.c"), 30, 1)
    [path] = anyone.folder.glob("r.*.trace.perf")
    assert re.search(r"worker-0 .* ten\b",
                     perf(anyone, "script", "-i", path, "--itrace=cr", "-F", "comm,ip,sym,addr"))
