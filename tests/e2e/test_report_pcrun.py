"""The table that pcrun prints, against the rows and the kernel's accounting of a real run."""
import re

from support.product import total
from support.reports import merged, region, save, thread, unwrapped

BURN = "i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done"


def milliseconds(pattern, text):
    number, unit = re.search(pattern.replace("TIME", r"([\d.]+) (ns|us|ms|s)"), text).groups()
    return float(number) * {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1000}[unit]


def test_programs_sum_their_processes(here):
    here.pcrun("-o", "r.csv", "--", "sh", "-c", "sleep 0 & sleep 0 & sleep 0 & wait")
    rows = [row for row in here.rows() if row["program"] == "sleep"]
    line, = [line for line in merged(here, "--by", "program", "r.csv") if line["program"] == "sleep"]
    assert (line["threads"], int(line["cpu_ns"])) == ("3", total(rows, "cpu_ns"))


def test_a_kill_is_stated_with_the_age_of_the_figures(here):
    output = unwrapped(here.pcrun("--", "sh", "-c", f"env true; {BURN}; kill -9 $$", status=None).stderr)
    assert "killed by SIGKILL" in output and "1 thread left no row" in output
    assert milliseconds("last look, up to TIME before the end", output) < milliseconds("TIME wall", output)


def test_a_killed_child_is_stated(here, work):
    output = here.pcrun("--", "sh", "-c", f"{work} main:300 signal:9; true").stderr
    assert "1 thread left no row" in output and "before the end" not in unwrapped(output)


def test_an_earlier_run_with_the_same_id_stays_out(here):
    save(here / "out/old.csv", [thread("stale", run="same", at=-10**8)])
    save(here / "out/old.regions.csv", [region("stale", 1, 1, run="same")])
    output = here.pcrun("--run", "same", "-o", "out/", "--", "true").stderr
    assert "1 thread" in output and "stale" not in output


def test_a_report_with_only_its_header_still_opens(here):
    here.run("sh", "-c", "kill -9 $$", env=here.shim_env(), status=-9)
    assert merged(here, "r.csv") == []
    assert "have no rows" in here.pcshim("report", "r.csv").stderr
