"""A reader that stops taking output holds up neither the program nor pcrun."""
import csv
import os
import pty
import select
import signal
import socket
import termios
import time

import pytest

from support.needs import need_program
from support.series import wait_until

FILLER = b"." * 63 + b"\n"


class Stalled:
    """A pipe, named pipe, socket or terminal that is full."""

    def __init__(self, place, kind):
        if kind == "fifo":
            os.mkfifo(place / "fifo")
            (place / "fifo").chmod(0o666)
            self.reader = os.open(place / "fifo", os.O_RDONLY | os.O_NONBLOCK)
            self.writer = os.open(place / "fifo", os.O_WRONLY)
        else:
            pair = {"pipe": os.pipe, "terminal": pty.openpty, "socket": lambda: [end.detach() for end in socket.socketpair()]}
            self.reader, self.writer = pair[kind]()
        if kind == "terminal":
            termios.tcflow(self.writer, termios.TCOOFF)
        os.set_blocking(self.writer, False)
        with pytest.raises(BlockingIOError):
            while True:
                os.write(self.writer, FILLER)
        os.set_blocking(self.writer, True)

    def read_until(self, wanted):
        got = b""
        while wanted not in got:
            assert select.select([self.reader], [], [], 30)[0], got[-500:]
            got += os.read(self.reader, 1 << 16)
        return got.replace(FILLER, b"").decode()


@pytest.fixture
def stalled():
    made = []
    yield lambda *how: made.append(Stalled(*how)) or made[-1]
    for stream in made:
        os.close(stream.reader)
        os.close(stream.writer)


def waits(place):
    """How many polls in the trace ran out of time after a wait."""
    return sum("Timeout" in line and "tv_sec=0, tv_nsec=0}" not in line
               for line in (place / "trace").read_text().splitlines())


def traced(env):
    return [need_program("strace"), "-fqq", "-e", "trace=ppoll", "-o", "trace", "env",
            *(f"{name}={value}" for name, value in env.items())]


TREE = ["sh", "-c", "for n in $(seq 20); do /bin/true; done; exit 7"]


@pytest.mark.parametrize("kind", ["pipe", "fifo", "socket", "terminal"])
def test_a_tree_of_processes_waits_once(anyone, stalled, kind):
    stream = stalled(anyone, kind)
    anyone.run(*traced(anyone.shim_env(output="stderr")), *TREE, status=7, stderr=stream.writer)
    assert waits(anyone) == 1 and os.get_blocking(stream.writer)


def test_warnings_wait_once_too(anyone, stalled):
    anyone.run(*traced(anyone.shim_env(raw="maybe")), *TREE, status=7, stderr=stalled(anyone, "pipe").writer)
    assert waits(anyone) == 1 and sum(row["program"] == "true" for row in anyone.rows(scope="thread")) == 20


def test_processes_that_each_open_a_stalled_pipe_wait_once(anyone, stalled):
    stalled(anyone, "fifo")
    os.chown(anyone / "fifo", -1 if anyone.uid is None else anyone.uid, -1)
    said = anyone.run(*traced(anyone.shim_env(output="fifo")), *TREE, status=7).stderr.splitlines()
    assert waits(anyone) == 1 and said and all("its reader has stalled" in line for line in said)


def test_processes_that_each_open_a_stalled_terminal_wait_once(anyone, stalled):
    stream = stalled(anyone, "terminal")
    os.fchown(stream.writer, -1 if anyone.uid is None else anyone.uid, -1)
    anyone.run(*traced(anyone.shim_env(output="/dev/stderr", log="quiet")), *TREE, status=7, stderr=stream.writer)
    assert waits(anyone) == 1


def test_writers_that_race_for_the_last_room_all_end(anyone, work):
    reader, writer = os.pipe()
    anyone.run("sh", "-c", f"for n in $(seq 12); do {work} threads:200 & done; wait", stderr=writer,
               env=anyone.shim_env(output="stderr"), timeout=60)
    os.close(writer)
    with open(reader) as pipe:
        assert len({len(row) for row in csv.reader(pipe) if row}) == 1


def test_sigterm_gets_through(anyone, stalled, work):
    process = anyone.start(work, "say:ready", "threads:100000000", stderr=stalled(anyone, "pipe").writer,
                           env=anyone.shim_env(output="stderr"))
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == -signal.SIGTERM


def test_a_reader_that_crawls_cannot_hold_the_program(unprivileged, stalled, work):
    """At this pace its rows would take five minutes."""
    stream = stalled(unprivileged, "pipe")
    process = unprivileged.start(work, "threads:10000", stderr=stream.writer, env=unprivileged.shim_env(output="stderr"))
    wait_until(lambda: os.read(stream.reader, 4096) and time.sleep(0.5) or process.poll() is not None, 60)
    assert process.returncode == 0


def test_rows_come_again_with_the_reader_and_the_gap_is_told(anyone, stalled, work):
    stream = stalled(anyone, "pipe")
    process = anyone.start(work, "pages:lost:10", "say:ready", "wait", "pages:kept:10", stdin=-1,
                           stderr=stream.writer, env=anyone.shim_env(output="stderr"))
    assert process.stdout.readline() == "ready\n"
    os.read(stream.reader, 1 << 20)
    process.communicate("\n")
    text = stream.read_until(b",exit,")
    assert ",kept," in text and ",lost," not in text and text.count("its reader has stalled") == 1


@pytest.mark.parametrize("kind", ["pipe", "socket", "terminal"])
def test_pcrun_passes_signals_and_ends_and_its_table_comes_later(anyone, stalled, work, kind):
    stream = stalled(anyone, kind)
    process = anyone.start(anyone.product.pcrun, "-I", "20ms", work, "spin:early:300", "say:ready", "wait",
                           stdin=-1, stderr=stream.writer)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGTERM)
    assert process.wait(30) == -signal.SIGTERM and process.stdout.read() == ""
    if kind == "terminal":
        termios.tcflow(stream.writer, termios.TCOON)
    assert "early" in stream.read_until(b"total")


@pytest.mark.parametrize("output", ["stderr", "fifo"])
def test_pcrun_keeps_a_whole_report_for_a_reader_that_is_late(anyone, stalled, work, output):
    stream = stalled(anyone, "fifo")
    anyone.pcrun("-o", output, work, "threads:2000", "exit:7", status=7, **{"stderr": stream.writer} if output == "stderr" else {})
    assert stream.read_until(b",exit,").count(",return,") == 2000
