"""Exit, exec and fatal signals: in each order, on small stacks, and without the handlers."""
import re
import signal
import time

import pytest

from support.product import named, total

PAGES = 2000
TERM = -signal.SIGTERM


def faults(rows, name):
    return total([row for row in rows if row["name"] == name], "page-faults")


def held(place):
    holder = place.product.subject("held_calls.c", "-shared", "-fPIC", "-ldl")
    return {**place.shim_env(events="page-faults"), "LD_PRELOAD": f"{place.product.shim} {holder}"}


# The first way, the second, the exit status, and the end of the row that holds the late work. That
# work comes after the first way's rows, so it has none if the first way succeeds.
ORDERS = [
    ("exit", "exit", 11, None), ("exit", "exec", 11, None), ("exit", "overtake", 22, None),
    ("exit", "signal", TERM, None), ("exit", "kill", TERM, None),
    ("exec", "exit", 21, None), ("exec", "exec", 21, None), ("exec", "signal", TERM, "signal"),
    ("masked", "signal", TERM, None),
    ("daemon", "exit", 0, None), ("daemon", "exec", 0, None), ("daemon", "signal", TERM, "signal"),
    ("miss", "exit", 12, "exit"), ("miss", "exec", 22, "exec"), ("miss", "daemon", 0, "daemon"),
    ("miss", "miss", 12, "exec"), ("miss", "signal", TERM, "signal"), ("miss", "kill", TERM, "signal"),
    ("retry", "exit", 12, "exit"), ("retry", "signal", TERM, "signal"),
    ("jump", "exit", 12, "exit"), ("jump", "exec", 22, "exec"), ("jump", "signal", TERM, "signal"),
    ("stuck", "kill", TERM, "signal"), ("stuck", "signal", TERM, "signal"), ("stuck", "exit", 12, "exit"),
]


@pytest.mark.parametrize("first, second, status, late_end", ORDERS)
def test_two_ways_out_meet(anyone, first, second, status, late_end):
    result = anyone.run(anyone.product.subject("ways_out.c", "-ldl"), first, second, status=status, env=held(anyone))
    rows = anyone.rows(scope="thread")
    assert result.stderr == "" and PAGES <= faults(rows, "early") < PAGES + 100
    ends = [row["end"] for row in rows if row["name"] == "late" and int(row["page-faults"]) >= PAGES]
    assert ends == ([late_end] if late_end else [])


def test_an_exec_that_overtakes_an_exit_reports_no_time_twice(unprivileged):
    process = unprivileged.start(unprivileged.product.subject("ways_out.c", "-ldl"), "exit", "overtake",
                                 env=held(unprivileged))
    assert process.wait() == 22
    process_clock = ~process.pid << 3 | 2
    assert total(unprivileged.rows(), "cpu_ns") <= time.clock_gettime_ns(process_clock)


def smallest_stack(place, how):
    """With which the program works alone, to the next 64 bytes."""
    program, status = place.product.subject("signal_stack.c", "-Wl,-z,now"), 7 if how in ("exit", "exec", "fork") else TERM
    works = (size for size in range(2048, 65536, 64) if place.run(program, size, how, status=None).returncode == status)
    return program, next(works), status


@pytest.mark.parametrize("how, more", [("syscall", 0), *(("default", more) for more in (0, 1000, 2500, 32768))])
def test_sigterm_on_a_small_signal_stack(anyone, how, more):
    program, size, _ = smallest_stack(anyone, how)
    anyone.run(program, size + more, how, status=TERM, env=anyone.shim_env())
    row = named(anyone.rows(), "alive")
    assert row["end"] == "signal" and int(row["page-faults"]) >= PAGES


@pytest.mark.parametrize("how", ["exit", "exec", "fork", "once", "raise"])
def test_a_handler_leaves_from_a_small_signal_stack(anyone, how):
    program, size, status = smallest_stack(anyone, how)
    anyone.run(program, size + 512, how, status=status, env=anyone.shim_env(output="tight.%p.csv"))
    anyone.run(program, size + 32768, how, status=status, env=anyone.shim_env())
    assert faults(anyone.rows(), "alive") >= PAGES
    assert status == TERM or faults(anyone.rows("tight.*.csv"), "alive") >= PAGES


def caught(text):
    return int(re.search(r"SigCgt:\s*(\w+)", text)[1], 16)


def test_no_signals_installs_no_handler(anyone):
    show = ["cat", "/proc/self/status"]
    bare = caught(anyone.run(*show).stdout)
    assert caught(anyone.run(*show, env=anyone.shim_env()).stdout) != bare
    assert caught(anyone.run(*show, env=anyone.shim_env(signals="0")).stdout) == bare
    assert caught(anyone.pcrun("--no-signals", *show).stdout) == bare
    assert len(anyone.rows(scope="thread")) == 2


def test_without_handlers_sigterm_ends_a_killable_wait(anyone):
    """vfork's wait is of the same kind as that for a hung mount."""
    process = anyone.start(anyone.product.subject("vfork_wait.c"), env=anyone.shim_env(signals="0"))
    assert process.stdout.readline() == "waiting\n"
    time.sleep(0.05)
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == TERM
