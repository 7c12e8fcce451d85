"""Names that tell roles, calls and lines apart."""
import fcntl
import os
import pty
import re
import struct
import termios

import pytest

from support.needs import need_program
from support.reports import S, as_json, save, thread
from support.samples import folded


def labels(table):
    return re.findall(r"^  (\S.*?)  +\d+  ", table, re.M)


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_a_title_stands_beside_the_command(unprivileged, product, flags):
    place, program = unprivileged, product.subject("resources.c", *flags)
    table = place.pcrun("-o", "r.csv", program, "nap:1", "title:db: writer [7] idle").stderr
    row, = place.rows(scope="thread")
    assert (row["title"], row["command"]) == ("db: writer [7] idle", f"{program} nap:1 title:db: writer [7] idle")
    assert "db: writer" in labels(table)
    place.pcrun("-q", "-o", "r.csv", program, "nap:100")
    assert {row["title"] for row in place.rows()} == {""}


@pytest.mark.no_counters
@pytest.mark.sanitized
@pytest.mark.parametrize("title, label", [
    ("app: joe shop 10.0.0.1(5432) UPDATE waiting", "app: joe shop"), ("app: 15/main: checkpointer", "app: 15/main: checkpointer"),
    ("app: master process /usr/sbin/app -g x", "app: master process"), ("app: master process app -c x", "app: master process"),
    ("app *:6379", "app"), ("app: root@pts/0", "app"), ("./app --password xxxx", "app"), (":", "app"), ("x" * 200 + ": a", "app")])
def test_a_title_s_role(here, title, label):
    save(here / "r.csv", [thread(entry="main", title=title)])
    assert labels(here.pcshim("report", "r.csv").stdout) == [label]


def test_an_unnamed_pool_has_one_name_everywhere(unprivileged, product):
    place = unprivileged
    table = place.pcrun("--sample", "999hz", "-o", "r.csv", product.subject("waits.c"), "pinned", 300).stderr
    assert "waits (crunch)" in labels(table) and re.search(r"top functions.*\n  crunch  ", table)
    assert {stack[1] for stack in folded(place, "r.csv")} - {"main thread"} == {"crunch"}
    place.run(product.subject("waits.c"), "pipe", 1, env=place.shim_env(output=place / "bare.csv"))
    assert {row["routine"] for row in place.rows("bare.csv", "thread")} == {"", "consume", "produce"}


@pytest.mark.no_counters
def test_each_compile_keeps_its_file(here):
    paths = [word for n in range(6) for word in ("-I", f"/home/someone/projects/product/third_party/library-{n}.2/include")]
    for name in "first", "second":
        (here / f"{name}.c").write_text("int x;\n")
    here.pcrun("-q", "-o", "r.csv", "sh", "-c", f'for f in first second; do {need_program("gcc")} "$@" -c $f.c; done', "sh", *paths)
    for program in "gcc", "cc1":
        commands = sorted(row["command"] for row in here.rows(scope="thread") if row["program"] == program)
        assert [re.search(r" \.\.\. (\w+)\.c", command)[1] for command in commands] == ["first", "second"]
        assert all(len(command) <= 256 and " -I /home" in command for command in commands)


@pytest.mark.no_counters
def test_a_finding_tells_which_of_two_cut_names(here):
    save(here / "r.csv", [thread(f"pool-1-thread-{digit}", cpu_ns, tid=tid)
                          for digit, cpu_ns, tid in ((1, S, 7), (1, 5 * S, 8), (2, S, 9))])
    assert "pool-1-thread-1 [8] used 5.00 s" in as_json(here, "r.csv")["runs"][0]["findings"][0]["text"]


def long_names(place):
    names = [f"{'a' * 50}-{part}-{'z' * 50}" for part in ("east", "west", "east-inner", "north")]
    save(place / "r.csv", [thread(name[:15], program=name, entry="main", pid=pid) for pid, name in enumerate(names, 1)])
    return names


@pytest.mark.no_counters
@pytest.mark.sanitized
def test_shortened_labels_stay_distinct(here):
    long_names(here)
    table = here.pcshim("report", "r.csv").stdout
    assert len(set(labels(table)) - {"total"}) == 4 and "west" in table and max(map(len, table.splitlines())) <= 100


@pytest.mark.no_counters
def test_a_wide_terminal_is_used(here):
    names = long_names(here)
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 220, 0, 0))
    here.pcshim("report", "r.csv", stdout=terminal)
    assert set(names) < set(labels(os.read(screen, 65536).decode()))
    os.close(screen)
    os.close(terminal)
