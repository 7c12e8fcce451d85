"""Real programs: the same output as without pcshim, and rows that cover their CPU time."""
import random
import re
import shutil
from collections import Counter

import pytest

from support.needs import need_program
from support.product import ROOT, SUBJECTS, total
from support.series import wait_until


def coverage(table):
    return float(re.search(r"cover ([\d.]+)%", table)[1])


def count(place, *command):
    """Runs it bare, under pcrun and under LD_PRELOAD. Returns the table and both sets of rows."""
    bare = place.run(*command, text=False)
    wrapped = place.pcrun("-o", "r.csv", "--", *command, text=False)
    preloaded = place.run(*command, text=False, env=place.shim_env(output=place / "p.csv"))
    assert bare.stdout == wrapped.stdout == preloaded.stdout and bare.stderr == preloaded.stderr
    rows, plain_rows = place.rows("r.csv", "thread"), place.rows("p.csv", "thread")
    assert list(rows[0]) == list(plain_rows[0]) and all(row["page-faults"] for row in rows + plain_rows)
    return wrapped.stderr.decode(), rows, plain_rows


@pytest.mark.parametrize("command, package", [(["xz", "-1", "--block-size=1M"], "xz-utils"), (["zstd", "-9", "-B1M"], "zstd")])
def test_compressors(anyone, command, package):
    (anyone / "input").write_text(random.Random(1).randbytes(3_000_000).hex())
    table, rows, plain_rows = count(anyone, need_program(command[0], package), *command[1:], "-T4", "-c", "input")
    workers = [row for row in rows if row["entry"] != "main"]
    assert len(workers) >= 4 and total(workers, "cpu_ns") > 0.5 * total(rows, "cpu_ns")
    assert Counter(row["entry"] for row in rows) == Counter(row["entry"] for row in plain_rows)
    assert coverage(table) > 90


def test_java_with_short_threads(anyone):
    java = need_program("java", "default-jdk-headless")
    anyone.run(need_program("javac", "default-jdk-headless"), "-d", ".", shutil.copy(SUBJECTS / "ShortThreads.java", anyone.folder))
    table, *both = count(anyone, java, "-XX:-UsePerfData", "ShortThreads")
    for rows in both:
        workers = [row for row in rows if row["name"].startswith("worker-")]
        assert sorted(row["name"] for row in workers) == sorted(f"worker-{n}" for n in range(50))
        assert all(int(row["cpu_ns"]) >= 10e6 for row in workers)
    assert re.search(r"worker-\*\s+50 ", table) and coverage(table) > 90


def test_threaded_python(anyone):
    table, *both = count(anyone, "/usr/bin/python3", "-c", """if 1:
        import threading, time
        def spin(seconds):
            while time.thread_time() < seconds: sum(range(1000))
        threads = [threading.Thread(target=spin, args=(n / 10,)) for n in (1, 2, 3)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        print("done")""")
    for rows in both:
        times = sorted(int(row["cpu_ns"]) / 1e9 for row in rows if row["entry"] != "main")
        assert times == pytest.approx([0.1, 0.2, 0.3], rel=0.2)
    assert coverage(table) > 97


def test_redis_under_load(anyone):
    server = anyone.start(anyone.product.pcrun, "-o", "r.csv", need_program("redis-server"),
                          "--port", "0", "--unixsocket", "socket", "--save", "")
    client = [need_program("redis-cli", "redis-tools"), "-s", "socket"]
    wait_until(lambda: anyone.run(*client, "ping", status=None).stdout == "PONG\n")
    anyone.run("redis-benchmark", "-s", "socket", "-n", "40000", "-t", "set,get", "-q")
    own_figure = sum(map(float, re.findall(r"used_cpu_(?:sys|user):([\d.]+)", anyone.run(*client, "info", "cpu").stdout)))
    server.terminate()
    table = server.communicate(timeout=60)[1]
    assert server.returncode == 0
    rows = anyone.rows(scope="thread")
    assert {"redis-server", "bio_close_file"} <= {row["name"] for row in rows}
    assert total(rows, "cpu_ns") / 1e9 == pytest.approx(own_figure, rel=0.1) and coverage(table) > 97


def test_make_builds_this_project(here):
    objects = [here / f"b/obj/{source.relative_to(ROOT).with_suffix('.o')}"
               for folder in ("sys", "format") for source in (ROOT / "src" / folder).glob("*.c")]
    result = here.pcrun("-o", "r.csv", "--by", "program", "make", "-j4", "-C", ROOT, f"BUILD={here / 'b'}",
                        f"CC={need_program('gcc')}", *objects)
    compilers = [row for row in here.rows(scope="thread") if row["program"] == "cc1" and " -E " not in row["command"]]
    assert len(compilers) == len(objects) == len({row["pid"] for row in compilers})
    assert re.search(r"^ +cc1 ", result.stderr, re.M) and coverage(result.stderr) >= 95
