"""The headings of ratios whose generic events count another level of cache on each maker's CPUs."""
import json
import os
import re
import shutil

import pytest

from support.needs import machine_lacks
from support.reports import merged, save, save_outcome, thread

pytestmark = pytest.mark.no_counters

EVENTS = {"cache-references": 1000, "cache-misses": 200, "dTLB-loads": 50, "dTLB-load-misses": 5}
INTEL, ZEN = "Core i5, family 6, model 151", "AMD EPYC, family 25, model 1"
PLAIN = ["cache miss", "dTLB miss"]


def save_run(place, cpu, run="one", hosts=("node",)):
    save(place / f"{run}.csv", [thread(events=EVENTS, run=run, host=host) for host in hosts])
    if cpu:
        save_outcome(place / f"{run}.run.json", run=run, cpu_model=cpu)


def headings(place, *arguments):
    return re.findall(r"(?:L\w+ )?(?:cache|dTLB) miss", place.pcshim("report", ".", *arguments).stdout)


@pytest.mark.parametrize("cpu, expected", [
    (INTEL, ["L3 cache miss", "dTLB miss"]),
    (ZEN, ["L2 cache miss", "L2 dTLB miss"]),
    ("implementer 0x41, part 0xd0c", ["L1D cache miss", "L1 dTLB miss"]),
    ("Celeron, family 6, model 92", PLAIN),
    ("family , model", PLAIN),
    (None, PLAIN),
])
def test_a_heading_names_the_level_and_the_columns_keep_their_names(here, cpu, expected):
    save_run(here, cpu)
    assert headings(here) == headings(here, "--columns", "cache_miss,dtlb_miss") == expected
    assert set(headings(here, "--format", "html")) == set(expected)
    [row] = merged(here, ".")
    assert (float(row["cache_miss"]), float(row["dtlb_miss"])) == (0.2, 0.1)
    assert set(headings(here, "--format", "json")) == set(PLAIN)


def test_no_level_is_named_where_the_cpus_may_differ(here):
    save_run(here, INTEL, hosts=("alpha", "beta"))
    assert set(headings(here)) == set(PLAIN)
    save_run(here, INTEL)
    save_run(here, ZEN, run="two")
    assert set(headings(here)) == set(PLAIN)


def test_a_bare_preloads_report_gets_the_level_of_the_host_that_wrote_it(here):
    here.pcrun("-o", "own/r.csv", "true")
    save_run(here, json.loads((here / "own/r.run.json").read_text())["cpu_model"])
    shutil.rmtree(here / "own")
    recorded = headings(here)
    if recorded == PLAIN:
        machine_lacks("a CPU whose levels pcshim knows")
    (here / "one.run.json").unlink()
    save_run(here, None, hosts=[os.uname().nodename])
    assert headings(here) == recorded
