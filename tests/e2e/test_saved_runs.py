"""What pcrun saves of a run, and that report and compare then say what pcrun said."""
import json
import os
import pwd

import pytest

from support.product import total
from support.reports import MS, S, as_json, merged, remainder, save, save_outcome, thread, unwrapped
from support.verdicts import compare


@pytest.fixture
def hidden(product):
    """A command whose work leaves no row: it goes to a run of its own."""
    return [product.pcrun, "-q", product.subject("known_work.c")]


@pytest.mark.parametrize("options, steps, status", [
    ([], ["spin:a:20", "pages:b:100", "exit:3"], 3), ([], ["main:30", "signal:9"], -9),
    (["--only", "known*"], ["shell:/bin/true"], 0), (["--sample", "999hz"], ["spin:a:100"], 0),
    (["-e", "@sched", "--by", "process"], ["shell:/bin/true", "unseen:20"], 0),
], ids=["failed", "killed", "narrowed", "sampled", "by process"])
@pytest.mark.parametrize("output", ["r.csv", "out/"])
def test_report_prints_what_pcrun_printed(anyone, work, output, options, steps, status):
    live = anyone.pcrun("-o", output, *options, work, *steps, status=status).stderr
    saved = anyone.pcshim("report", output, *(options[-2:] if "--by" in options else [])).stdout
    assert saved.splitlines() == [line for line in live.splitlines() if not line.startswith("pcrun: cannot count")]
    assert ("killed by SIGKILL" if status < 0 else f"exit {status}") in saved
    assert ("top functions" in saved) == ("--sample" in options)


def test_the_outcome_agrees_with_the_kernel(here, work):
    told = here.pcrun("-q", "-o", "r.csv", work, "tell", "main:50", "exit:7", status=7).stdout
    outcome = json.loads((here / "r.run.json").read_text())
    assert outcome["cpu_ns"] >= int(told) - MS and outcome["wall_ns"] >= 50 * MS
    assert total(here.rows(), "cpu_ns") == pytest.approx(outcome["cpu_ns"], abs=10_000)
    assert [outcome[key] for key in ("exit_status", "signal", "command", "user", "kernel", "version")] == [
        7, None, f"{work} tell main:50 exit:7", pwd.getpwuid(os.geteuid()).pw_name, os.uname().release,
        here.pcshim("--version").stdout.split()[1]]
    assert as_json(here, "r.run.json")["runs"][0]["outcome"].items() <= outcome.items()


def test_work_with_no_row_is_saved_and_no_total_hides_its_lack(anyone, hidden):
    result = anyone.pcrun("-e", "task-clock", "--format", "perf", "-o", "r.csv", *hidden, "tell", "main:200")
    rest, = anyone.rows(scope="unattributed")
    assert (rest["entry"], rest["task-clock"]) == ("(remainder)", "")
    assert int(rest["cpu_ns"]) >= 200 * MS and total(anyone.rows(), "cpu_ns") >= int(result.stdout) - MS
    line, = [line for line in result.stderr.splitlines() if ",task-clock," in line]
    assert float(line.split(",")[4]) < 50
    assert "partial" in merged(anyone, "--by", "run", "r.csv")[0]["note"]
    run, = as_json(anyone, "r.csv")["runs"]
    assert "partial" in run["total"]["note"] and run["coverage"] < 0.5
    assert ">= marks a partial sum" in anyone.pcshim("report", "r.csv").stdout


@pytest.mark.parametrize("inner_id", ["same", "other"])
def test_a_pcrun_inside_another_counts_its_work_once_in_each_run(anyone, work, inner_id):
    anyone.pcrun("-q", "--run", "same", "-o", "out/", anyone.product.pcrun, "-q", "--run", inner_id, "-o", "out/",
                 work, "main:200")
    runs = as_json(anyone, "out")["runs"]
    assert {run["run"] for run in runs} == {"same", inner_id}
    for run in runs:
        assert run["outcome"]["cpu_ns"] == pytest.approx(run["total"]["cpu_ns"], rel=0.001)
        assert run["total"]["cpu_ns"] >= 200 * MS


def test_stored_runs_are_gated_like_live_ones(here, hidden):
    for _ in range(6):
        for side, ms in ("old/", 20), ("new/", 100):
            here.pcrun("-q", "-e", "task-clock", "-o", side, *hidden, f"main:{ms}")
    by_time = compare(here, "--reports", "old", "new", "--fail-above", "cpu-time=50%")
    assert by_time["verdict"] == "regression"
    assert by_time["events"]["cpu-time"]["new"]["mean"] >= 100 * MS
    assert compare(here, "--reports", "old", "new", "--fail-above", "task-clock=900%")["verdict"] == "cannot tell"


def test_a_stored_run_that_died_early_is_no_saving(here, work):
    for _ in range(3):
        here.pcrun("-q", "-o", "old/", work, "pages:a:2000")
        here.pcrun("-q", "-o", "new/", work, "exit:1", status=1)
    assert compare(here, "-e", "page-faults", "--reports", "old", "new")["verdict"] == "cannot tell"


def test_an_orphan_is_waited_for_or_else_named(anyone, work):
    anyone.pcrun("-q", "--linger", "60s", "-o", "r.csv", "sh", "-c", f"{work} spin:orphan:100 &")
    run, = as_json(anyone, "r.csv")["runs"]
    assert run["total"]["cpu_ns"] >= 100 * MS and run["outcome"]["cpu_ns"] >= 100 * MS
    assert "left-running" not in run["total"]["note"]

    anyone.pcrun("-q", "-o", "r.csv", "sh", "-c", "sleep 60 >/dev/null 2>&1 &")
    run, = as_json(anyone, "r.csv")["runs"]
    assert {"left-running", "partial"} <= set(run["total"]["note"].split())
    assert "left-running" in [finding["kind"] for finding in run["findings"]]


@pytest.mark.no_counters
@pytest.mark.sanitized
class TestFiles:
    def names(self, place, *paths):
        return sorted(line["name"] for line in merged(place, *paths))

    def test_a_report_brings_its_own_runs_ranks_and_no_others(self, here):
        save(here / "job.csv", [thread("mpirun", program="mpirun")])
        for rank in range(2):
            save(here / f"job.r{rank}.csv", [thread(f"rank-{rank}", rank=rank, ranks=2, pid=7 + rank, at=1)])
        save(here / "job.1.csv", [thread("other events", events={"cycles": 5}, pid=9, at=2)])
        save(here / "job.r2.csv", [thread("stale", run="earlier", rank=2, ranks=3, events={"stale": 1})])
        save(here / "job.2024.csv", [thread("another report", run="another")])
        save(here / "jobs.csv", [thread("no kin")])
        assert self.names(here, "job.csv") == ["mpirun", "other events", "rank-0", "rank-1"]
        assert "stale" not in merged(here, "job.csv")[0]
        assert self.names(here, "job.r1.csv") == ["rank-1"]

    def test_the_name_given_to_each_ranks_pcrun_finds_them_all(self, here):
        for rank in range(2):
            save(here / f"job.r{rank}.csv", [thread(f"rank-{rank}", rank=rank, ranks=2)])
            save_outcome(here / f"job.r{rank}.run.json", exit_status=4 * rank)
        assert self.names(here, "job.csv") == ["rank-0", "rank-1"]
        assert "exit 4   10.00 s wall   2.00 s CPU" in here.pcshim("report", "job.csv").stdout

    @pytest.mark.parametrize("lost_bytes, names", [(1, ["first", "last"]), (2, ["first"])])
    def test_a_last_row_may_lack_its_line_end_but_no_digit(self, here, lost_bytes, names):
        save(here / "r.csv", [thread("first"), thread("last")])
        whole = (here / "r.csv").read_bytes()
        save_outcome(here / "r.run.json", cpu_ns=2 * S, bytes={"r.csv": len(whole)})
        (here / "r.csv").write_bytes(whole[:-lost_bytes])
        assert self.names(here, "r.csv") == names
        assert (here.pcshim("report", "r.csv").stderr == "") == (lost_bytes == 1)

    @pytest.mark.parametrize("lack, words", [
        ({"ranks": 2}, "1 of 2 ranks is missing"), ({"note": "no-thread left-running"}, "still running"),
        ({"cpu_ns": 5 * S}, "lack the rows for 4.00 s")])
    def test_a_total_that_lacks_work_is_marked_in_every_format(self, here, lack, words):
        ranks = lack.get("ranks", 1)
        save(here / "r.csv", [thread(ranks=ranks, events={"page-faults": 777}),
                              remainder(0, events={"page-faults": 0}, ranks=ranks, note=lack.get("note", "no-thread"))])
        save_outcome(here / "r.run.json", cpu_ns=lack.get("cpu_ns", S))
        assert ">=777" in here.pcshim("report", "r.csv").stdout
        assert "partial" in merged(here, "--by", "run", "r.csv")[0]["note"]
        assert "partial" in as_json(here, "r.csv")["runs"][0]["total"]["note"]
        for format in "table", "csv", "json", "perf", "html", "trace":
            result = here.pcshim("report", "--format", format, "r.csv")
            assert words in unwrapped(result.stdout + result.stderr), format
