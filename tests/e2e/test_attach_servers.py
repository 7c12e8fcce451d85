"""pcrun -p --tree on real servers under load, against the kernel's figure for each worker."""
import os
import re
import signal
import time
from pathlib import Path

import pytest

from support.needs import need_file, need_program
from support.samples import folded, percent
from support.series import wait_until

POSTGRES = Path("/usr/lib/postgresql/15/bin")
SECONDS = os.environ.get("PCSHIM_TEST_SOAK_SECONDS", "2")
FETCH_FOREVER = """
import socket
while True:
    with socket.socket(socket.AF_UNIX) as server:
        server.connect("socket")
        server.sendall(b"GET /page HTTP/1.1\\r\\nHost: x\\r\\nAccept-Encoding: gzip\\r\\nConnection: close\\r\\n\\r\\n")
        while server.recv(65536): pass
"""


def children_of(place, server, pattern):
    return place.run("pgrep", "-P", server.pid, "-f", pattern, status=None).stdout.split()


def cpu_ns(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])


def at_rest(workers):
    before = [cpu_ns(pid) for pid in workers]
    time.sleep(0.1)
    return before == [cpu_ns(pid) for pid in workers] and before


def check_workers(place, server, workers, loads):
    """The load runs only while pcrun watches, so that both measure the same work."""
    def send(number):
        for load in loads:
            load.send_signal(number)
    send(signal.SIGSTOP)
    before = wait_until(lambda: at_rest(workers))
    pcrun = place.start(place.product.pcrun, "-p", server.pid, "--tree", "--for", "1h", "--flame", "f.svg",
                        "-I", "100ms", "-o", "r.csv")
    wait_until((place / "r.intervals.csv").exists)
    send(signal.SIGCONT)
    time.sleep(float(SECONDS))
    send(signal.SIGSTOP)
    after = wait_until(lambda: at_rest(workers))
    pcrun.send_signal(signal.SIGINT)
    pcrun.communicate(timeout=60)
    rows = {row["pid"]: row for row in place.rows(scope="thread")}
    for pid, start, end in zip(workers, before, after):
        assert int(rows[pid]["cpu_ns"]) == pytest.approx(end - start, rel=0.02, abs=200_000)
    assert len({row["program"] for row in rows.values()}) == 1  # whatever their titles say
    assert place.rows()[-1]["process_id"] != rows[str(server.pid)]["process_id"]
    assert sum(after) - sum(before) > 200e6 and pcrun.returncode == 0
    return folded(place, "r.csv")


def pools(place):
    """From each line's label in the table to its number of threads."""
    return dict(re.findall(r"^  (\S.*?)  +(\d+)  ", place.pcshim("report", "--top", "all", "r.csv").stdout, re.M))


def test_postgresql_under_pgbench(unprivileged):
    place = unprivileged
    place.run(need_file(POSTGRES / "initdb", "postgresql-15"), "-N", "-U", "user", "data")
    server = place.start(POSTGRES / "postgres", "-D", "data", "-k", place.folder, "-h", "", "-F", "-c", "autovacuum=off")
    client = ["-h", place.folder, "-U", "user"]
    wait_until(lambda: place.run(POSTGRES / "pg_isready", *client, status=None).returncode == 0)
    place.run(POSTGRES / "pgbench", *client, "-i", "postgres")
    load = place.start(POSTGRES / "pgbench", *client, "-S", "-n", "-c", "3", "-T", "600", "postgres")
    backends = wait_until(lambda: len(pids := children_of(place, server, r"\[local\]")) == 3 and pids)
    try:
        stacks = check_workers(place, server, backends, [load])
        assert percent(stacks, "PostgresMain") > 90 and percent(stacks, "postgres: user postgres") > 90
        assert {"postgres", "postgres: checkpointer", "postgres: walwriter"} <= pools(place).keys()
        assert pools(place)["postgres: user postgres"] == "3"
    finally:  # its children have sessions of their own
        server.send_signal(signal.SIGQUIT)
        server.wait(60)


def test_nginx_s_workers(unprivileged):
    place = unprivileged
    (place / "page").write_text(os.urandom(100_000).hex())
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (place / "conf").write_text(f"""daemon off; worker_processes 2; pid pid; events {{}}
        http {{ access_log off; {temporary} gzip on; gzip_types *; server {{ listen unix:socket; root .; }} }}""")
    server = place.start(need_program("nginx", "nginx-light"), "-p", place.folder, "-c", "conf", "-e", "stderr")
    workers = wait_until(lambda: len(pids := children_of(place, server, "worker")) == 2 and pids)
    loads = [place.start("/usr/bin/python3", "-c", FETCH_FOREVER) for _ in range(2)]
    assert percent(check_workers(place, server, workers, loads), "deflate") > 50
    assert pools(place).items() >= {"nginx: worker process": "2", "nginx: master process": "1"}.items()
