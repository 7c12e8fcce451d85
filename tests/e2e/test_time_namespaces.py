"""A monotonic clock that is shifted, as in a restored container, shifts no figure."""
import time

import pytest

from support.needs import machine_lacks
from support.product import named
from support.samples import folded, percent
from support.series import MS, check_sums, end_ns, start_ns


@pytest.mark.parametrize("how", ["setns", "fork", "exec"])
@pytest.mark.parametrize("forwards", [True, False])
def test_every_time_lies_within_the_run(anyone, how, forwards):
    if anyone.run("unshare", "-rT", "true", status=None).returncode:
        machine_lacks("time namespaces for this user")
    program = anyone.product.subject("time_shift.c")
    env = anyone.shim_env(interval="20ms", sample="cpu-clock@999hz", events="page-faults")
    before = time.time_ns()
    anyone.run("unshare", "-r", "env", *(f"{name}={value}" for name, value in env.items()),
               program, how, 36000 if forwards else -int(time.monotonic()) // 2)
    after = time.time_ns()
    rows, ticks = anyone.rows(), anyone.rows("r.intervals.csv")
    assert all(before <= start_ns(row) <= end_ns(row) <= after for row in rows + ticks)
    check_sums(rows, ticks, 20 * MS)
    assert int(named(rows, "after")["wall_ns"]) >= 100 * MS and sum(row["name"] == "after" for row in ticks) > 1
    assert 100 * MS <= max(int(row["wall_ns"]) for row in anyone.rows("r.regions.csv")) <= after - before
    assert percent(folded(anyone, "r.csv"), "after") > 80
