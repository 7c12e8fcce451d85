"""pcshim flame and pcrun --flame: symbols, unwinding, and the picture."""
import os
import platform
import random
import re
import shutil
from xml.etree import ElementTree

import pytest

from support.browser import browser  # noqa: F401 (a fixture)
from support.needs import machine_lacks, need_program, need_root
from support.product import SUBJECTS
from support.samples import folded, percent, perf

SPIN = "void shapes::spin<unsigned int>(shapes::Box<unsigned int>&, long)"
THREADED_PYTHON = """
import threading, zlib
def work():
    for _ in range(6):
        zlib.compress(repr(sorted(str(n * n) for n in range(50000))).encode())
threads = [threading.Thread(target=work) for _ in range(3)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
"""


def record(place, *command, rate="cpu-clock@999hz"):
    return place.pcrun("--sample", rate, "-e", "page-faults", "-o", "r.csv", "--", *command)


def frames_in(browser):
    """Each visible frame's name and its share of the width."""
    return browser.script("""
        const frames = [...document.querySelectorAll(".frames svg:not(.outside)")];
        const width = frame => frame.querySelector("rect").getBoundingClientRect().width;
        return frames.map(frame => [frame.querySelector("text").textContent,
                                    width(frame) / width(frames[0]), frame]);""")


def click(browser, name):
    frame = max((frame for frame in frames_in(browser) if frame[0] == name), key=lambda f: f[1])
    place = browser.point_at(frame[2].find_element("css selector", "rect"))
    for kind in ("mousePressed", "mouseReleased"):
        browser.mouse(kind, **place, button="left", clickCount=1)


def width_of(browser, name):
    return sum(share for own, share, _ in frames_in(browser) if own == name)


def search(browser, text):
    """Returns the share that the graph says matches."""
    browser.script("""const input = document.querySelector("input");
                      input.focus(); input.select();""")
    browser.driver.execute_cdp_cmd("Input.insertText", {"text": text})
    return float(browser.texts(".matched")[0].partition("%")[0])


@pytest.mark.parametrize("program", ["xz", "python3"])
def test_stacks_of_debian_programs_reach_the_start(unprivileged, browser, program):
    place = unprivileged
    (place / "input").write_bytes(random.Random(1).randbytes(600000).hex().encode() * 4)
    arguments = {"xz": ["-T4", "-0", "-qQ", "input"], "python3": ["-c", THREADED_PYTHON]}[program]
    table = place.pcrun("--flame", "graph.svg", "-o", "r.csv", need_program(program), *arguments).stderr
    pool, = {row["entry"] for row in place.rows(scope="thread")} - {"main"}  # Debian has stripped its symbol
    assert f"{program} ({pool})" in table and re.search(rf"^  {re.escape(pool)} +\d", table, re.M)
    stacks = folded(place, "r.csv")
    workers = {stack: n for stack, n in stacks.items() if stack[1] == pool}
    roots = {stack[2] for stack, n in workers.items() if n > sum(workers.values()) / 100}
    assert len(roots) == 1 and re.search(r"clone|thread_start|libc\.so", roots.pop())
    assert percent(stacks, pool) > 50 and percent(stacks, "[incomplete]") < 3

    browser.open(place / "graph.svg")
    share = percent(stacks, pool)
    assert 100 * width_of(browser, pool) == pytest.approx(share, abs=0.1)
    assert search(browser, pool[:-1]) == pytest.approx(share, abs=0.1)
    click(browser, pool)
    assert width_of(browser, pool) == pytest.approx(1)
    assert width_of(browser, "main thread") == 0


def test_zoom_and_search_on_cxx_names(here, browser):
    program = here.product.subject("sampled_names.cpp", compiler=need_program("g++"))
    table = here.pcrun("--flame", "graph.svg", "-o", "r.csv", program, 100_000_000, "<b>&]]>").stderr
    assert len(re.findall(r"\n +shapes::spin +\d", table)) == 2
    stacks = folded(here, "r.csv")
    share = percent(stacks, "main", SPIN)
    assert share > 25
    assert any(stack[-3] == SPIN and "churn<unsigned int>" in stack[-2] and ".cpp:" in stack[-1]
               for stack in folded(here, "--lines", "r.csv"))
    browser.open(here / "graph.svg")
    assert browser.texts(".heading")[0].count("<b>&]]>") == 1
    assert search(browser, "<unsigned int>&") == pytest.approx(share, abs=0.1)
    assert browser.texts(".match text") == [SPIN]
    assert search(browser, "/^main$|::spin/") == pytest.approx(percent(stacks, "main"), abs=0.1)
    click(browser, SPIN)
    assert width_of(browser, SPIN) == pytest.approx(1) and SPIN in browser.texts(".detail")[0]
    assert not any("unsigned long" in name for name, *_ in frames_in(browser))
    click(browser, "all")
    assert 100 * width_of(browser, SPIN) == pytest.approx(share, abs=0.1)


def test_jit_names_stay_text(here):
    if platform.machine() != "x86_64":
        machine_lacks("an x86-64 CPU")
    name = b"JS:*a<b> & c;d \x1b[2J\xff\xef\xbf\xbf"
    symbols = record(here, here.product.subject("sampled.c"), "jit", os.fsdecode(name)).stdout.strip()
    try:
        stacks, svg = folded(here, "r.csv"), here.pcshim("flame", "r.csv").stdout
    finally:
        os.unlink(symbols)
    assert percent(stacks, "main", "run_generated", "JS:*a<b> & c:d \\x1b[2J\\xff\uffff") > 80
    assert "JS:*a<b> & c;d \\x1b[2J\\xff\ufffd" in ElementTree.fromstring(svg).itertext()
    next(here.folder.glob("r.*.jit.map")).unlink()
    assert percent(folded(here, "r.csv"), "run_generated", "[jit]") > 80


@pytest.mark.parametrize("way", ["anonymous", "memfd", "deleted"])
def test_code_that_has_left_its_file(unprivileged, way):
    place = unprivileged
    (place / "copies").mkdir()
    for copy in "libspin.so", "copies/libspin.so":
        shutil.copy(place.product.subject("moved_code.c", "-D_GNU_SOURCE", "-shared", "-fPIC"), place / copy)
    record(place, place.product.subject("moved_code.c", "-D_GNU_SOURCE"), way, *["./libspin.so"] * (way != "anonymous"))
    assert percent(folded(place, "--debug-dir", "copies", "r.csv"), "main", "spin") > 50
    assert ("Put a copy into the folder" in place.pcshim("flame", "r.csv").stderr) == (way != "anonymous")


def test_a_running_program_that_only_its_container_has(here):
    need_root()
    (here / "private").mkdir()
    if here.run("unshare", "-m", "mount", "-t", "tmpfs", "none", "private", status=None).returncode:
        machine_lacks("namespaces")
    script = 'mount -t tmpfs none private; cp "$0" private/app; echo; exec private/app 100000'
    program = here.start("unshare", "-m", "sh", "-ec", script, here.product.subject("shares.c"))
    program.stdout.readline()
    here.pcrun("-p", program.pid, "--for", "500ms", "--flame", "graph.svg")
    assert "calls_sixty" in (here / "graph.svg").read_text()


@pytest.mark.parametrize("flags", ["", "-s -w"])
def test_go_s_stacks_reach_the_start(here, flags):
    here.run(need_program("go", "golang-go"), "build", "-ldflags", flags, "-o", "app", SUBJECTS / "inlining.go")
    record(here, "./app")
    stacks = folded(here, "r.csv")
    assert percent(stacks, "runtime.main", "main.main") + percent(stacks, "runtime.main", "main.(*ring).turn") > 50
    assert percent(stacks, "main.(*ring).turn") > 50 and percent(stacks, "[incomplete]") < 20


@pytest.mark.parametrize("way, frames", [("signal", ("on_signal", "first")), ("clock", ())])
def test_unwinds_through_signal_handlers_and_the_vdso(unprivileged, way, frames):
    record(unprivileged, unprivileged.product.subject("sampled.c"), way)
    stacks = folded(unprivileged, "r.csv")
    assert percent(stacks, "_start") > 95 and percent(stacks, "main") > 90
    assert percent(stacks, *frames) > 90


@pytest.mark.parametrize("stack, whole", [("8k", False), ("63k", True)])
def test_a_stack_that_was_not_all_copied_says_so(here, stack, whole):
    record(here, here.product.subject("sampled.c"), "deep", 30, rate=f"cpu-clock@499hz,stack={stack}")
    stacks = folded(here, "r.csv")
    assert percent(stacks, "main", *["recurse"] * 31, "first") > 90 if whole else \
        percent(stacks, "main thread", "[incomplete]", "recurse") > 90


def test_frame_pointers_need_no_copy(here):
    record(here, here.product.subject("sampled.c", "-fno-omit-frame-pointer"), "deep", 30,
           rate="cpu-clock@999hz,stack=0")
    assert percent(folded(here, "r.csv"), "main", *["recurse"] * 31, "first") > 80


@pytest.mark.parametrize("link", ["build id", "debuglink"])
def test_separate_debug_files(here, link):
    flags = ("-no-pie", "-Wl,--build-id=none") if link == "debuglink" else ("-Wl,--build-id=0xabcdef12",)
    debug = here / ("app.debug" if link == "debuglink" else "debug/.build-id/ab/cdef12.debug")
    (here / "debug/.build-id/ab").mkdir(parents=True)
    whole = here.product.subject("shares.c", *flags)
    objcopy = need_program("objcopy", "binutils")
    here.run(objcopy, "--only-keep-debug", whole, debug)
    here.run(objcopy, "-S", *[f"--add-gnu-debuglink={debug}"] * (link == "debuglink"), whole, "app")
    record(here, "./app", 100)
    stacks = folded(here, "--debug-dir", "debug", "--lines", "r.csv")
    assert percent(stacks, "main", "work", "calls_sixty", "sixty") > 30
    assert any(stack[-2] == "sixty" and re.fullmatch(r"shares\.c:\d+", stack[-1]) for stack in stacks)

    debug.unlink()
    start = {name: f"app+{int(address, 16):#x}" for address, name in
             re.findall(r"(\w+) T (\w+)", here.run("nm", whole).stdout)}
    assert percent(folded(here, "r.csv"), start["work"], start["calls_sixty"], start["sixty"]) > 30


@pytest.mark.parametrize("flags", [(), ("-Wl,--build-id=none",)])
def test_a_rebuilt_program_lends_no_names(here, flags):
    shutil.copy(here.product.subject("shares.c", *flags), here / "app")
    record(here, "./app", 50)
    (here / "old").mkdir()
    (here / "app").rename(here / "old/app")
    shutil.copy(here.product.subject("sampled.c", *flags), here / "app")
    result = here.pcshim("flame", "--format", "folded", "r.csv")
    assert "app: it has changed since" in result.stderr
    assert ";app+0x" in result.stdout and ";main;" not in result.stdout
    assert percent(folded(here, "--debug-dir", "old", "r.csv"), "main", "work") > 80


def test_a_cut_file_still_opens(here):
    record(here, here.product.subject("shares.c"), 100)
    [path] = here.folder.glob("r.*.perf")
    whole = folded(here, path).total()
    os.truncate(path, path.stat().st_size // 2 | 1)
    assert "cut short" in here.pcshim("flame", path).stderr
    assert whole / 4 < folded(here, path).total() < whole
    assert "sixty" in perf(here, "script", "-i", path, status=None)


def test_folders_runs_and_events(here):
    program = here.product.subject("shares.c")
    for run, rate in (("faults", "page-faults@1"), ("a", "cpu-clock@999hz"), ("b", "cpu-clock@999hz")):
        here.pcrun("--sample", rate, "--run", run, "-o", "out/deeper/", program, 20)
    a, b, latest = (folded(here, "--run", run, "out").total() for run in ("a", "b", "latest"))
    assert latest == b and folded(here, "out", "out/deeper").total() == a + b
    warnings = here.pcshim("flame", "out").stderr
    assert "several runs" in warnings and "only the samples of cpu-clock" in warnings


def test_a_file_of_another_kind_is_not_called_damaged(here):
    record(here, here.product.subject("shares.c"), 20)
    perf(here, "record", "-qN", "-e", "cpu-clock:u", "-o", "perf.data", "true")
    (here / "piped").write_bytes(perf(here, "record", "-qN", "-e", "cpu-clock:u", "-o", "-", "true", text=False))
    (here / "folded.txt").write_text(here.pcshim("flame", "--format", "folded", "r.csv").stdout)
    (here / "graph.svg").write_text(here.pcshim("flame", "r.csv").stdout)
    whole, = here.folder.glob("r.*.perf")
    (here / "out.perf").write_text(perf(here, "script", "-F", "comm,tid,time", "-i", whole))
    (here / "cut.perf").write_bytes(whole.read_bytes()[:200])
    for name, words in [("perf.data", "perf recorded it"), ("piped", "perf recorded it"), ("folded.txt", "folded stacks"),
                        ("graph.svg", "a picture"), ("out.perf", "'perf script'"), ("cut.perf", "ends before")]:
        assert words in here.pcshim("flame", name, status=1).stderr, name


def test_bad_calls(here):
    (here / "junk.perf").write_text("PERFILE2 and then nothing of the kind")
    for arguments, status, words in [((), 2, "needs a file"), (("--format", "png", "."), 2, "svg, folded and pprof"),
                                     (("missing",), 1, "cannot read missing"), ((".",), 1, "pcrun --sample"),
                                     (("junk.perf",), 1, "no samples from pcshim")]:
        result = here.pcshim("flame", *arguments, status=status)
        assert words in result.stderr and result.stdout == ""
    result = here.pcrun("--flame", "missing/graph.svg", "echo", "ran", status=125)
    assert "cannot write missing/graph.svg" in result.stderr and result.stdout == ""
    (here / "old.svg").write_text("old")
    assert "no sample" in here.pcrun("--flame", "old.svg", "--sample", "cpu-clock@1hz", "true").stderr
    assert (here / "old.svg").read_text() == "old"


def test_libdw_is_not_loaded_at_start(here):
    assert "libdw" not in here.run("ldd", here.product.pcshim).stdout


def test_a_graph_that_cannot_be_written_gets_one_message(here):
    here.pcrun("--waits", "-o", "r.csv", "sleep", "0.2")
    with open("/dev/full", "w") as full:
        result = here.pcshim("flame", "--waits", "r.csv", stdout=full, status=1)
    assert result.stderr.count("cannot write") == 1
