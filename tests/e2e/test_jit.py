"""Generated code: --jit with real runtimes, and the maps that a run keeps."""
import os
import platform
import re
import shutil
from pathlib import Path

import pytest

from support.made_up_samples import PID, START_NS, sample_file
from support.needs import machine_lacks, need_program, need_root
from support.samples import folded, parse_folded

JAVA = """
package some.rather.deeply.nested.place;
public class Work {
    static long inner(long times, java.util.Map<String, String> unused) {
        long sum = 0;
        for (long i = 0; i < times; i++) sum = (sum * 31 + i) % 1000003;
        return sum;
    }
    public static void main(String[] arguments) {
        long total = 0;
        for (int i = 0; i < 1000; i++) total += inner(100000, null);
        System.out.println(System.getProperty("mine") + total);
    }
}
"""
JAVASCRIPT = """
function inner(times) { let sum = 0; for (let i = 0; i < times; i++) sum = (sum * 31 + i) % 1000003; return sum; }
function outer() { let total = 0; for (let i = 0; i < 40; i++) total += inner(1e6); return total; }
outer();
console.log(process.title);
"""
PYTHON = """
def inner():
    for _ in range(6_000_000): pass
def outer(): inner()
outer()
"""


def share(stacks, pattern):
    return sum(weight for stack, weight in stacks.items() if re.search(pattern, ";".join(stack))) / stacks.total()


def leftovers(place):
    maps = [Path(f"/tmp/perf-{pid}.map") for pid in {row["pid"] for row in place.rows(scope="thread")}]
    return [path for path in maps if path.exists()] + list(place.folder.glob("**/isolate-*"))


def need_new_python():
    path = os.environ.get("PCSHIM_TEST_NEW_PYTHON") or next(
        filter(None, (shutil.which(f"python3.{minor}", path="/usr/bin") for minor in range(12, 20))), None)
    return path or machine_lacks("Python 3.12 or later; PCSHIM_TEST_NEW_PYTHON may name one")


def need_x86():
    if platform.machine() != "x86_64":
        machine_lacks("an x86-64 CPU")


def test_java(unprivileged):
    place = unprivileged
    (place / "Work.java").write_text(JAVA)
    place.run(need_program("javac", "default-jdk-headless"), "-d", ".", "Work.java")
    result = place.pcrun("--jit", "-o", "r.csv", need_program("java"), "some.rather.deeply.nested.place.Work",
                         env={"JDK_JAVA_OPTIONS": "-Dmine=kept"})
    assert result.stdout.startswith("kept") and not leftovers(place)
    assert share(folded(place, "r.csv"), r"JavaMain;.*;long some\.[a-z.]*Work\.inner\(long, java.util.Map\)") > 0.25


@pytest.mark.parametrize("users", ["--title=kept", "--title=kept --perf-basic-prof"])
def test_node(unprivileged, users):
    """The second makes every version write a log."""
    place = unprivileged
    (place / "app.js").write_text(JAVASCRIPT)
    (place / "inside").mkdir()
    (place / "inside").chmod(0o777)
    script = f"cd inside; {need_program('node', 'nodejs')} ../app.js"
    result = place.pcrun("--jit", "-o", "r.csv", "sh", "-c", script, env={"NODE_OPTIONS": users})
    assert result.stdout == "kept\n" and not leftovers(place)
    assert share(folded(place, "r.csv"), r"\bouter \S*app.js:3:\d+;.*\binner \S*app.js:2") > 0.25
    assert re.search(r"^    \S*inner ", result.stderr, re.M)


def test_brief_processes_leave_nothing(here):
    """They are gone before their records are read. Python's map outlives its exec."""
    (here / "inside").mkdir()
    node, python = need_program("node", "nodejs"), need_new_python()
    script = f"""cd inside; for i in 1 2 3 4; do {node} -e 1; {python} -c 'import os; os.execlp("true", "true")'; done"""
    here.pcrun("--jit", "-o", "r.csv", "sh", "-c", script, env={"NODE_OPTIONS": "--perf-basic-prof"})
    assert not leftovers(here)


def test_a_log_that_the_user_asked_node_for_stays(here):
    here.pcrun("--jit", "-o", "r.csv", need_program("node", "nodejs"), "--prof", "-e", "1")
    assert [path.suffix for path in leftovers(here)] == [".log"]


def test_generated_code_without_names_suggests_jit(here):
    (here / "app.js").write_text(JAVASCRIPT)
    table = here.pcrun("--sample", "999hz", "-o", "r.csv", need_program("node", "nodejs"), "app.js").stderr
    for said in table, here.pcshim("flame", "r.csv").stderr:
        assert re.search(r"no names for [\d.]+% of the samples: .*'pcrun\s+--jit'", said, re.S)


def test_python(here):
    (here / "app.py").write_text(PYTHON)
    here.pcrun("--jit", "-o", "r.csv", need_new_python(), "app.py")
    stacks = folded(here, "r.csv")
    assert share(stacks, "py::inner") > 0.25 and not leftovers(here)
    assert share(stacks, "_start;.*py::<module>.*py::outer.*py::inner") > 0.95 * share(stacks, "py::inner")
    assert re.search(r"^    py::inner", here.pcrun("--jit", need_new_python(), "app.py").stderr, re.M)


@pytest.mark.parametrize("version, options", [
    ("v10.24.1", ""), ("v16.20.2", "--perf-basic-prof --interpreted-frames-native-stack"),
    ("v22.1.0", "--perf-basic-prof-only-functions --interpreted-frames-native-stack")])
def test_a_runtime_gets_only_what_it_takes(here, version, options):
    """Java 8 reads JAVA_TOOL_OPTIONS, and would not start."""
    (here / "node").write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo {version} && exit\n'
                               'echo "$NODE_OPTIONS|$JAVA_TOOL_OPTIONS|$PYTHONPERFSUPPORT"\n')
    (here / "node").chmod(0o755)
    result = here.pcrun("--jit", "-o", "r.csv", "./node", env={"PYTHONPERFSUPPORT": "0"})
    assert result.stdout == f"{options}||0\n" and ("older than version 14" in result.stderr) == (not options)
    assert len(here.rows(scope="thread")) == 1


def test_jit_needs_a_start(here):
    assert "--jit does not work with -p" in here.pcrun("--jit", "-p", os.getpid(), status=125).stderr


def test_a_map_is_kept_with_the_run_and_goes_with_it(unprivileged):
    need_x86()
    place, program = unprivileged, unprivileged.product.subject("sampled.c")
    os.unlink(place.pcrun("--sample", "999hz", "-o", "r.csv", program, "jit", "generated").stdout.strip())
    (place / "moved").mkdir()
    for path in place.folder.glob("r.*"):
        shutil.copy2(path, place / "moved")
        os.chmod(place / "moved" / path.name, 0o644)
    assert share(folded(place, "moved"), "run_generated;generated") > 0.8
    place.pcrun("-o", "r.csv", "true")
    assert not list(place.folder.glob("*.map"))


def test_a_map_in_a_container_s_own_tmp(here):
    need_root()
    need_x86()
    if here.run("unshare", "-mpf", "mount", "-t", "tmpfs", "none", "/tmp", status=None).returncode:
        machine_lacks("namespaces")
    (here / "inside.sh").write_text('exec 3<"$1"; mount -t tmpfs none /tmp; exec /proc/self/fd/3 jit generated 1500')
    here.pcrun("--sample", "999hz", "-o", "r.csv", "unshare", "-mpf", "sh", "inside.sh", here.product.subject("sampled.c"))
    assert share(folded(here, "r.csv"), ";generated") > 0.5


@pytest.mark.no_counters
@pytest.mark.sanitized
def test_a_later_entry_replaces_what_it_overlaps(here):
    addresses = {0x1000: 1, 0x1040: 2, 0x1090: 4, 0x1200: 8, 0x1300: 16, **{0x1050 + i: 100 for i in range(5)}}
    (here / "r.7.perf").write_bytes(sample_file([(0x1000, 0x1000, 0, "//anon")], addresses))
    entries = "1040 80 first\n0x1000 0x80 second\nnonsense\n1200 10 third\n1300 10 still being writ"
    (here / f"r.{PID}.jit.map").write_text(f"# pcshim start={START_NS}\n{entries}")
    result = here.pcshim("flame", "--format", "folded", "r.7.perf")
    assert {stack[-1]: weight for stack, weight in parse_folded(result.stdout).items()} == \
        {"second": 503, "first": 4, "third": 8, "[jit]": 16}
    assert "uncertain names for 60.0% of the samples" in result.stderr

    (here / f"r.{PID}.jit.map").write_text(f"# pcshim start={START_NS + 1}\n{entries}")  # another process's
    assert {stack[-1] for stack in folded(here, "r.7.perf")} == {"[jit]"}
