"""The column job, and --by job, which adds up the runs of a batch job."""
import subprocess

import pytest

from support.browser import browser  # noqa: F401
from support.product import total
from support.reports import MS, S, as_json, cells, merged, remainder, save, thread, unwrapped

SITE = [thread("sh", S, run="script", job="812", program="sh", entry="main", pid=1, wall_ns=60 * S),
        *(thread("app", 4 * S, run=run, job="812", rank=rank, ranks=2, host=f"n{rank}", at=at, entry="main", pid=at + rank)
          for run, at in (("first", 10), ("second", 30)) for rank in (0, 1)),
        thread("app", 2 * S, run="task", job="813_1", at=5, entry="main", pid=2),
        thread("app", S, run="login", job="none", entry="main", pid=3)]


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.mark.no_counters
@pytest.mark.sanitized
class TestSavedReports:
    def test_every_format_has_one_line_for_each_job(self, here, browser):
        save(here / "r.csv", SITE)
        def report(format):
            result = here.pcshim("report", "--by", "job", "--format", format, "r.csv")
            assert result.stderr == ""
            return result.stdout
        expected = [("812", 5, 60 * S, 17 * S), ("813_1", 1, 10 * S, 2 * S), ("none", 1, 10 * S, S)]
        names = "job", "threads", "wall_ns", "cpu_ns"
        assert pick(as_json(here, "--by", "job", "r.csv")["rows"], *names) == expected
        rows = merged(here, "--by", "job", "r.csv")
        assert pick(rows, *names) == [tuple(map(str, row)) for row in expected] and "run" not in rows[0]
        assert list(merged(here, "--by", "job", "--columns", "cpu_ns", "r.csv")[0]) == ["job", "cpu_ns", "note"]
        assert [line.split(",")[:2] for line in report("perf").splitlines()] \
            == [["812", "50"], ["813_1", "10"], ["none", "10"]]
        table = report("table")
        assert pick([cells(table, "812"), cells(table, "total")], "runs", "CPU time") == [("3", "17.00 s"), ("5", "20.00 s")]
        (here / "p.html").write_text(report("html"))
        browser.open(here / "p.html")
        assert browser.texts("#chosen tbody td:nth-child(-n+2)") == ["812", "3", "813_1", "1", "none", "1"]

    def test_hosts_join_the_runs_and_ranks_do_not(self, here):
        save(here / "r.csv", SITE[1:5])
        assert pick(merged(here, "--by", "job,host", "r.csv"), "job", "host", "cpu_ns") \
            == [("812", "n0", str(8 * S)), ("812", "n1", str(8 * S))]
        assert pick(merged(here, "--by", "job,rank", "r.csv"), "run", "rank") \
            == [(run, rank) for run in ("first", "second") for rank in "01"]
        assert cells(here.pcshim("report", "--by", "run", "r.csv").stdout, "first")["job"] == "812"

    def test_a_missing_rank_marks_its_job_alone(self, here):
        save(here / "r.csv", SITE[:4] + SITE[5:])
        table = here.pcshim("report", "--by", "job", "r.csv").stdout
        assert [cells(table, job)["CPU time"] for job in ("812", "813_1")] == [">=13.00 s", "2.00 s"]
        assert "In run second: 1 of 2 ranks is missing: 1." in table

    def test_a_remainder_counts_unless_it_may_hold_other_runs(self, here):
        save(here / "r.csv", SITE + [remainder(16 * S, run="script", job="812"), remainder(S, run="task", job="813_1", at=5)])
        table = here.pcshim("report", "--by", "job", "r.csv").stdout
        assert [cells(table, job)["CPU time"] for job in ("812", "813_1")] == [">=17.00 s", "3.00 s"]
        assert "In run script: 16.00 s of CPU time has no row but the remainder's" in unwrapped(table)

    def test_a_report_without_the_column_has_no_known_job(self, here):
        save(here / "old.csv", [thread(run="old")])
        save(here / "new.csv", SITE[-1:])
        assert pick(as_json(here, "--by", "job", ".")["rows"], "job", "cpu_ns") == [(None, S), ("none", S)]


def test_every_kind_of_file_has_it(anyone):
    program = anyone.product.subject("regions_omp_forms.c", "-fopenmp")
    for job, env in ("none", {}), ('=a,"b', {"PCSHIM_JOB": '=a,"b'}):
        result = anyone.pcrun("--regions", "omp", "-I", "10ms", "--by", "job", "-o", "r.csv", program,
                              env={"OMP_NUM_THREADS": 2, **env})
        for name in "r.csv", "r.regions.csv", "r.intervals.csv":
            assert {row["job"].lstrip("'") for row in anyone.rows(name)} == {job}
        assert cells(result.stderr, job)["runs"] == "1"


def test_a_pcrun_inside_another_counts_once(here, work):
    here.pcrun("-o", "out/", "sh", "-c", f"{here.product.pcrun} -o out/ {work} spin:a:300; :", env={"PBS_JOBID": "7.server"})
    line, = merged(here, "--by", "job", "out")
    assert line["job"] == "7"
    assert int(line["cpu_ns"]) == pytest.approx(total(here.rows("out/*.csv", "thread"), "cpu_ns"), abs=100 * MS)


def test_an_attached_process_is_in_its_own_job(here):
    target = here.start("sh", "-c", "echo; read x", env={"SLURM_JOB_ID": 5}, stdin=subprocess.PIPE)
    target.stdout.readline()
    here.pcrun("-p", target.pid, "--for", "50ms", "-o", "r.csv", env={"SLURM_JOB_ID": 6})
    assert {row["job"] for row in here.rows()} == {"5"}
