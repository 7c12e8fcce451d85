"""Reports that a release wrote must open whole in every later one. See tests/fixtures."""
import csv
import io
import json

import pytest

from support.product import ROOT, read_rows, total
from support.reports import as_json
from support.samples import folded

RELEASES = sorted(path for path in (ROOT / "tests/fixtures").iterdir() if path.is_dir())
pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized]
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def each_stored(*patterns):
    """The reports of those names, in whichever releases have them."""
    paths = [path for release in RELEASES for pattern in patterns for path in sorted(release.glob(pattern))]
    return pytest.mark.parametrize("report", paths, ids=lambda path: str(path.relative_to(ROOT / "tests/fixtures")))


def merged(place, *arguments):
    result = place.pcshim("report", "--format", "csv", *arguments)
    assert result.stderr == ""
    return list(csv.DictReader(io.StringIO(result.stdout)))


def counted(rows, column):
    return total([row for row in rows if row[column]], column)


@each_stored("run/app.csv", "job", "*.csv", "waits/server.csv", "outside/script.csv")
def test_every_row_and_count_is_read(here, report):
    stored = [row for path in sorted(report.glob("*.r?.csv")) or [report] for row in read_rows(path)]
    read = merged(here, report)
    assert {row["thread_id"] for row in read} == {row["thread_id"] for row in stored}
    columns = list(stored[0])
    for column in ["cpu_ns", "voluntary_switches", *columns[columns.index("note") + 1:]]:
        assert counted(read, column) == counted(stored, column), column


@each_release
def test_regions_intervals_and_energy(here, release):
    run = release / "run"
    regions = read_rows(run / "app.regions.csv")
    assert total(merged(here, run, "--by", "region"), "calls") == total(regions, "calls") > 0
    intervals = read_rows(run / "app.intervals.csv")
    assert counted(merged(here, run, "--from", "0s"), "page-faults") == total(intervals, "page-faults") > 0
    energy = as_json(here, run)["runs"][0]["energy"]
    assert total(energy, "energy_uj") == total(read_rows(run / "app.energy.csv"), "energy_uj") > 0


@each_release
@pytest.mark.parametrize("format", ["table", "perf", "html", "trace"])
def test_every_format_opens(here, release, format):
    assert "faults" in here.pcshim("report", release / "run", "--format", format).stdout


@each_release
def test_samples(here, release):
    assert folded(here, release / "run").total() == int((release / "samples-by-perf-script.txt").read_text())


@each_release
def test_saved_comparison(here, release):
    here.pcshim("compare", "-e", "page-faults", "--reports", release / "compare/old", release / "compare/new", status=1)


@each_stored("*/*.run.json")
def test_outcomes(here, report):
    stored = json.loads(report.read_text())
    outcome = as_json(here, str(report).replace(".run.json", ".csv"))["runs"][0]["outcome"]
    assert (outcome["command"], outcome["exit_status"]) == (stored["command"], stored["exit_status"])


@each_stored("waits")
def test_waits_and_their_stacks(here, report):
    stored_ns = total(read_rows(report / "server.waits.csv"), "wait_ns")
    assert total(merged(here, report, "--by", "wait"), "wait_ns") == stored_ns
    assert folded(here, "--waits", report).total() == stored_ns


@each_stored("jit")
def test_a_jit_s_names(here, report):
    stacks = folded(here, report)
    assert sum(count for stack, count in stacks.items() if "generated" in stack) > 0.8 * stacks.total()
