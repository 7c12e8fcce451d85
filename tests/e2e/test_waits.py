"""pcrun --waits on programs with a planted cause."""
import os
import re
import shutil
import subprocess

import pytest

from support.needs import machine_lacks, need_file, need_program
from support.product import SUBJECTS, named, total
from support.reports import as_json, unwrapped
from support.samples import folded
from support.series import grouped, wait_until

pytestmark = pytest.mark.no_counters
EPERM = 1


@pytest.fixture
def waits(product):
    return product.subject("waits.c")


def find_out(place, *command, denied=False):
    """Returns the table. With denied, perf_event_open fails as in a container."""
    guard = [place.product.subject("events-filter.c"), EPERM] if denied else []
    return unwrapped(place.run(*guard, place.product.pcrun, "--waits", "-o", "r.csv", *command).stderr)


def alarms(place):
    """Queueing is left out, since other tests share the CPUs."""
    return "\n".join(each["text"] for each in as_json(place, "r.csv")["runs"][0]["findings"]
                     if each["kind"] == "waiting" and not re.search(r"for (a CPU|CPU \d)", each["text"]))


def check_parts_add_up(place):
    parts = grouped(place.rows("r.waits.csv"), "thread_id")
    stacks = grouped(place.rows("r.stacks.csv"), "thread_id")
    rows = {row["thread_id"]: row for row in place.rows(scope="thread")}
    assert parts and {key for key, row in rows.items() if int(row["wall_ns"]) > 300e6} <= parts.keys()
    for key, own in parts.items():
        assert total(own, "wait_ns") == total(stacks[key], "wait_ns") == int(rows[key]["wall_ns"]) - int(rows[key]["cpu_ns"])
        assert len({(row["wait"], row["object"], row["site"]) for row in own}) == len(own)


@pytest.mark.parametrize("denied", [False, True], ids=["counting", "denied"])
@pytest.mark.parametrize("cause, sentence", [
    ("lock", r"worker-\* spends ([5-9]\d|100)% of its time waiting for the lock cache_lock in update_cache, which flusher held in"),
    ("pipe", r"waits \(consume\) spends \d+% of its time waiting for an empty pipe in next_item"),
    ("pinned", r"2 busy threads are bound to CPU (\d+),.* waits \(crunch\) spends \d+% of its time waiting for CPU \1 in crunch"),
], ids=["lock", "pipe", "pinned"])
def test_a_planted_cause_is_named(unprivileged, waits, cause, sentence, denied):
    table = find_out(unprivileged, waits, cause, 700, denied=denied)
    assert re.search(sentence, table), table
    check_parts_add_up(unprivileged)


@pytest.mark.parametrize("denied", [False, True], ids=["counting", "denied"])
def test_a_slow_fsync(unprivileged, waits, denied):
    table = find_out(unprivileged, waits, "fsync", 1500, denied=denied)
    writer, = (row for row in unprivileged.rows() if row["routine"] == "keep_log")
    if int(writer["voluntary_switches"]) < 10:
        machine_lacks("a temporary folder whose fsync waits for a disk")
    longest = max((row for row in unprivileged.rows("r.waits.csv") if row["tid"] == writer["tid"] and row["wait"] != "cpu"),
                  key=lambda row: int(row["wait_ns"]))
    assert [longest[column] for column in ("wait", "object", "site")] == ["file", str(unprivileged / "log.bin"), "flush_log"]
    assert "log.bin flush_log" in table


@pytest.fixture(scope="module")
def rust_waits(product):
    program = product.folder / "subjects/rust_waits"
    subprocess.run([need_program("rustc"), "-O", SUBJECTS / "waits.rs", "-o", program], check=True)
    return program


def test_a_mutex_in_rust(unprivileged, rust_waits):
    find_out(unprivileged, rust_waits, "lock", 700, denied=True)
    assert re.search(r"the lock waits::CACHE in waits::update_cache", alarms(unprivileged))


@pytest.mark.parametrize("mode", [["-Xint"], ["-Xcomp", "-XX:CompileCommand=compileonly,Monitor::*",
                                              "-XX:CompileCommand=dontinline,Monitor::*"]], ids=["interpreted", "compiled"])
def test_a_java_monitor(unprivileged, mode):
    place = unprivileged
    place.run(need_program("javac", "default-jdk-headless"), "-d", ".", shutil.copy(SUBJECTS / "Monitor.java", place.folder))
    find_out(place, need_program("java"), *mode, "Monitor", 1000, denied=True)
    assert re.search(r"request-handler spends .* \(Java monitor\) in Monitor.updateCache", alarms(place))
    stack = max((stack for stack in folded(place, "--waits", "r.csv") if "Monitor.updateCache" in stack), key=len)
    assert "java.lang.Thread.run" in stack and "[incomplete]" not in stack


def test_python_s_gil(unprivileged):
    script = shutil.copy(SUBJECTS / "gil.py", unprivileged.folder)
    find_out(unprivileged, need_file("/usr/bin/python3", "python3"), script, 700, denied=True)
    assert re.search(r"waiting for Python's GIL in crunch", alarms(unprivileged))
    assert {row["holder"] for row in unprivileged.rows("r.waits.csv") if row["object"] == "GIL"} == {""}


def test_idle_servers_get_no_alarm(unprivileged, waits, rust_waits):
    place = unprivileged
    redis = "timeout", "--preserve-status", 0.7, need_program("redis-server"), "--port", 0, "--unixsocket", "socket", "--save", ""
    for command in (rust_waits, "idle", 500), redis, (waits, "idle", 500):
        find_out(place, *command)
        assert alarms(place) == ""
    assert {(row["wait"], row["object"], row["site"]) for row in place.rows("r.waits.csv")} >= {
        ("condition", "has_work", "wait_for_work"), ("lock", "cache_lock", "take_turns"), ("poll", "", "serve_nobody"),
        ("socket", "UNIX-STREAM (listening)", "take_turns"), ("pipe", "(empty)", "next_item")}


def test_known_times_are_right_to_five_points(unprivileged, waits):
    place = unprivileged
    said = place.pcrun("--waits", "-o", "r.csv", waits, "mixed", 4000).stdout
    life_ns = int(named(place.rows(), "mixed")["wall_ns"])
    kinds = grouped([row for row in place.rows("r.waits.csv") if row["name"] == "mixed"], "wait")
    if "condition" not in kinds:  # only libc's debug symbols show a semaphore
        kinds["condition"] = kinds["futex"]
    queued_ns = total(kinds.get("cpu", []), "wait_ns")  # the program's clock also runs while it is woken and queued
    for kind, own_ns in re.findall(r"(\w+) (\d+)", said):
        assert -queued_ns - 0.05 * life_ns < total(kinds[kind], "wait_ns") - int(own_ns) < 0.05 * life_ns, kind
    assert len(said.split()) == 6
    check_parts_add_up(place)


@pytest.mark.parametrize("compiler, flags", [
    ("cc", "-O2 -fomit-frame-pointer"), ("cc", "-O0"), ("cc", "-O2 -static"),
    ("cc", "-O2 -fno-omit-frame-pointer -fstack-clash-protection"), ("clang", "-O2 -fno-omit-frame-pointer")])
def test_stacks_reach_the_start_and_hold_no_stale_frame(unprivileged, compiler, flags):
    program = unprivileged.product.subject("waits.c", *flags.split(), compiler=need_program(compiler))
    find_out(unprivileged, program, "frames", 400)
    stacks = [stack for stack in folded(unprivileged, "--waits", "r.csv") if stack[-1] == "[poll]"]
    assert {stack[stack.index("shape_frame", 2) + 1].partition(".")[0] for stack in stacks} == \
        {"small_frame", "large_frame", "aligned_frame", "growing_frame"}
    assert {stack[1] for stack in stacks} == {"shape_frame"} and not {"[incomplete]", "litter"} & set().union(*stacks)


def test_a_running_process_and_its_flame_graph(unprivileged, waits):
    place = unprivileged
    server = place.start(waits, "lock", 60000)
    wait_until(lambda: place.run("ls", f"/proc/{server.pid}/task").stdout.count("\n") == 6)
    table = unwrapped(place.pcrun("--waits", "--flame", "f.svg", "-o", "r.csv", "-p", server.pid, "--for", 0.7).stderr)
    if "ptrace_scope" in table:
        machine_lacks("the right to read a process that pcrun did not start")
    assert "the lock cache_lock in update_cache, which flusher held" in table
    assert re.search(r"update_cache.*\[lock cache_lock\]", (place / "f.svg").read_text(), re.S)
    assert not list(place.folder.glob("*.perf"))
    check_parts_add_up(place)


def test_without_stacks_the_states_still_come(unprivileged):
    code = "import ctypes, time; ctypes.CDLL(None).prctl(4, 0); time.sleep(0.5)"  # undumpable
    table = find_out(unprivileged, "/usr/bin/python3", "-c", code)
    assert "Some waits have no object or function: python3 is another user's, or has" in table
    longest = max(unprivileged.rows("r.waits.csv"), key=lambda row: int(row["wait_ns"]))
    assert (longest["site"], longest["note"]) == ("", "no-stack") and int(longest["wait_ns"]) > 400e6


def test_a_32_bit_program_s_kinds_come_from_the_kernel_s_function(unprivileged):
    if os.uname().machine != "x86_64":
        machine_lacks("32-bit x86 programs")
    program = unprivileged.product.subject("narrow.c", "-m32", "-static", "-nostdlib")
    if unprivileged.run("sh", "-c", program, status=None).returncode:
        machine_lacks("a kernel that runs 32-bit programs")
    assert "is a 32-bit program" in find_out(unprivileged, program)
    assert total(grouped(unprivileged.rows("r.waits.csv"), "wait")["sleep"], "wait_ns") > 150e6


def test_a_crash_and_an_exec_keep_their_waits(unprivileged, work):
    place = unprivileged
    place.pcrun("-q", "--waits", "-o", "r.csv", work, "naps:a:200", "exec", "naps:b:200", "kill:c:100", status=-9)
    sleepers = {row["name"] for row in place.rows("r.waits.csv") if row["wait"] == "sleep"}
    joiners = {row["thread_id"] for row in place.rows("r.waits.csv") if row["wait"] == "join"}
    assert sleepers == {"a", "b"} and len(joiners) == 2
    check_parts_add_up(place)
