"""Ordinary programs that trip a preload. Each must look the same with the shim as without it, and
the report must hold the page faults that its "expect NAME PAGES" lines announce."""
import functools
import re
import subprocess
from collections import Counter

import pytest

from support.needs import need_file, need_program
from support.product import CLEAN_ENV, ROOT, total
from support.series import MS, check_sums

HOSTS = sorted((ROOT / "tests/hosts").glob("*.c*"))
USUAL_BUILD = '$CC -O1 -pthread "$SRC" -o "$OUT" -ldl'
CANNOT_SET_UP = 99
START_UP_FAULTS = 400
# All that the shim may add to a host's stderr.
WARNINGS = {"sandboxed": "seccomp", "errno-kept": "not sampled.* no descriptor",
            "thread-crowd": "not sampled.* no descriptor"}


@functools.cache
def built(product, source):
    if source.suffix == ".cpp":
        need_program("c++", "g++")
    program = product.folder / "subjects" / source.stem
    steps = re.findall(r"^// build: (.*)", source.read_text(), re.M) or [USUAL_BUILD]
    subprocess.run(["sh", "-ec", "\n".join(steps)], check=True,
                   env={**CLEAN_ENV, "CC": "cc", "SRC": source, "OUT": program})
    return program


def check_host(place, source, preloads=(), options=(), **settings):
    """With options, it runs under pcrun."""
    program = built(place.product, source)
    bare = place.run(program, status=None, env={"LD_PRELOAD": " ".join(preloads)})
    assert bare.returncode != CANNOT_SET_UP, bare.stdout
    env = place.shim_env(events="page-faults", output=place / "r.%p.csv", **settings)
    env["LD_PRELOAD"] = " ".join([str(env["LD_PRELOAD"]), *preloads])
    if options:
        counted = place.pcshim("run", "-q", *options, "-e", "page-faults", "-o", "r.%p.csv", program, status=bare.returncode)
    else:
        counted = place.run(program, status=bare.returncode, env=env)
    assert Counter(counted.stdout.splitlines()) == Counter(bare.stdout.splitlines())
    warning = WARNINGS.get(source.stem)
    said = re.sub(rf"^pcshim: .*({warning}).*\n", "", counted.stderr, flags=re.M) if warning else counted.stderr
    assert said == bare.stderr

    rows = place.rows("r.*[0-9].csv", scope="thread")
    for name, pages in re.findall(r"^expect (.*) (\d+)$", counted.stdout, re.M):
        own = [row for row in rows if row["name"] == ("'" if name[0] in "=+-@" else "") + name]
        assert own, f"{name} has no row"
        assert 0 <= total(own, "page-faults") - int(pages) <= START_UP_FAULTS, name
    assert all(row["page-faults"] or row["note"] for row in rows)


@pytest.mark.parametrize("source", HOSTS, ids=lambda source: source.stem)
def test_host(anyone, source):
    check_host(anyone, source)


@pytest.mark.parametrize("source", HOSTS, ids=lambda source: source.stem)
def test_host_under_the_watcher(unprivileged, source):
    check_host(unprivileged, source, options=["-I", "2ms", "--sample", "cpu-clock@999hz", "--waits", "--linger", "30s"])
    rows = [row for row in unprivileged.rows("r.*[0-9].csv") if row["page-faults"]]
    intervals = unprivileged.rows("r.*.intervals.csv")
    ids = {row["thread_id"] for row in rows}
    check_sums(rows, [row for row in intervals if row["thread_id"] in ids and row["page-faults"]], 2 * MS)


@pytest.mark.parametrize("library, package", [("libjemalloc.so.2", "libjemalloc2"),
                                              ("libtcmalloc_minimal.so.4", "libtcmalloc-minimal4")])
@pytest.mark.parametrize("host", ["fork-both", "library-pool", "c11-threads", "sigterm-handler"])
def test_other_allocators(here, library, package, host):
    folder = subprocess.check_output(["cc", "-print-multiarch"], text=True).strip()
    path = need_file(f"/usr/lib/{folder}/{library}", package)
    check_host(here, ROOT / f"tests/hosts/{host}.c", [path])
