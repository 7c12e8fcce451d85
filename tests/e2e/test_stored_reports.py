"""Reports that a release wrote must open whole in every later one. See tests/fixtures."""
import csv
import io

import pytest

from support.product import ROOT, read_rows, total
from support.reports import as_json

RELEASES = sorted(path for path in (ROOT / "tests/fixtures").iterdir() if path.is_dir())
pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized,
              pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)]


def merged(place, *arguments):
    result = place.pcshim("report", "--format", "csv", *arguments)
    assert result.stderr == ""
    return list(csv.DictReader(io.StringIO(result.stdout)))


def counted(rows, column):
    return total([row for row in rows if row[column]], column)


@pytest.mark.parametrize("report", ["run/app.csv", "job", "multiplexed.csv", "merged.csv"])
def test_every_row_and_count_is_read(here, release, report):
    files = sorted((release / report).glob("*.csv")) or [release / report]
    stored = [row for path in files for row in read_rows(path)]
    read = merged(here, release / report)
    assert {row["thread_id"] for row in read} == {row["thread_id"] for row in stored}
    columns = list(stored[0])
    for column in ["cpu_ns", "voluntary_switches", *columns[columns.index("note") + 1:]]:
        assert counted(read, column) == counted(stored, column), column


def test_regions_intervals_and_energy(here, release):
    run = release / "run"
    regions = read_rows(run / "app.regions.csv")
    assert total(merged(here, run, "--by", "region"), "calls") == total(regions, "calls") > 0
    intervals = read_rows(run / "app.intervals.csv")
    assert counted(merged(here, run, "--from", "0s"), "page-faults") == total(intervals, "page-faults") > 0
    energy = as_json(here, run)["runs"][0]["energy"]
    assert total(energy, "energy_uj") == total(read_rows(run / "app.energy.csv"), "energy_uj") > 0


@pytest.mark.parametrize("format", ["table", "perf", "html", "trace"])
def test_every_format_opens(here, release, format):
    assert "page-faults" in here.pcshim("report", release / "run", "--format", format).stdout


def test_samples(here, release):
    folded = here.pcshim("flame", "--format", "folded", release / "run").stdout
    by_perf = int((release / "samples-by-perf-script.txt").read_text())
    assert sum(int(line.rsplit(" ", 1)[1]) for line in folded.splitlines()) == by_perf


def test_saved_comparison(here, release):
    here.pcshim("compare", "-e", "page-faults", "--reports", release / "compare/old", release / "compare/new", status=1)
