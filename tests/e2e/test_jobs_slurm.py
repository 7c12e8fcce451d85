"""Jobs on a one-node Slurm that these tests start, in namespaces of its own."""
import os
import shlex
import tempfile

import pytest

from support.cluster import Cluster, by_run, check_job, mpi_subject, wait_until
from support.needs import need_counters
from support.product import Workplace
from support.reports import merged
from support.samples import folded
from support.series import MS, check_sums, rows_so_far


@pytest.fixture(scope="module")
def slurm(product):
    need_counters(product)
    place = Workplace(product, tempfile.mkdtemp(prefix="pcshim-slurm."))
    try:
        cluster = Cluster(place)
        cluster.start_slurm()
        del cluster.env["HYDRA_LAUNCHER_EXEC"]  # inside a job, hydra starts its proxies with srun
        yield cluster
    finally:
        place.close()


def batch(slurm, place, script, *options, tasks=1):
    """Returns the job's id once all its tasks are done; 'sbatch --wait' polls too seldom."""
    (place / "job.sh").write_text(f"#!/bin/sh -e\ntrap 'echo $? >status.$SLURM_JOB_ID' EXIT\n{script}")
    job = slurm.run(place, "sbatch", "--parsable", "--output=log.%j", *options, "job.sh").stdout

    def statuses():
        return "".join(path.read_text() for path in place.folder.glob("status.*")).split()

    def logs():
        return "".join(path.read_text() for path in place.folder.glob("log.*"))

    wait_until(lambda: len(statuses()) == tasks, logs, seconds=120)
    assert statuses() == ["0"] * tasks, logs()
    return job.strip()


def test_srun_without_mpi(slurm, here):
    job = slurm.run(here, "srun", "-n3", here.product.pcrun, "-o", "out/job.csv", "--", "sh", "-c",
                    "echo $SLURM_PROCID $$ slurm-$SLURM_JOB_ID.$SLURM_STEP_ID")
    said = sorted(line.split() for line in job.stdout.splitlines())
    rows = here.rows("out/job.r[0-2].csv", "thread")
    assert [[row["rank"], row["pid"], row["run"]] for row in rows] == said and len(said) == 3
    assert {row["ranks"] for row in rows} == {"3"}
    assert "CPU time" not in job.stderr


def test_pcrun_around_srun_watches_ranks_that_are_not_its_children(slurm, here, work):
    job = slurm.run(here, here.product.pcrun, "-I", "20ms", "--sample", "cpu-clock@999hz", "-o", "job.csv",
                    "srun", "-n2", "sh", "-c", f"{work} spin:a:300; ls /proc/$$/task | wc -l")
    assert job.stdout == "1\n1\n"
    for rank in range(2):
        series = here.rows(f"job.r{rank}.intervals.csv")
        check_sums(here.rows(f"job.r{rank}.csv"), series, 20 * MS)
        assert len([row for row in series if row["name"] == "a"]) > 5
    sampled = sum(weight for stack, weight in folded(here, "job.csv").items() if "a" in stack)
    assert 450 < sampled < 750


def test_a_batch_job_that_outlives_its_pcrun_takes_its_own_ticks(slurm, here, work):
    os.mkfifo(here / "go")
    (here / "job.sh").write_text(f"#!/bin/sh\nread x <go; {work} spin:a:300; echo >done\n")
    slurm.run(here, here.product.pcrun, "-I", "20ms", "-o", "job.csv", "sbatch", "job.sh")
    (here / "go").write_text("\n")
    wait_until((here / "done").exists, lambda: "the job never ended")
    assert len([row for row in rows_so_far(here / "job.intervals.csv") if row["name"] == "a"]) > 5


@pytest.mark.parametrize("flavour, protocol", [("openmpi", "pmix"), ("mpich", "pmi2")])
def test_srun_starts_mpi_ranks(slurm, here, flavour, protocol):
    _, app = mpi_subject(here.product, flavour)
    job = slurm.run(here, "srun", "-n3", f"--mpi={protocol}", here.product.pcrun, "-o", "out/", app)
    assert check_job(here.rows("out/*.csv"), job.stdout, 3).startswith("slurm-")


@pytest.mark.parametrize("flavour", ["openmpi", "mpich"])
def test_two_mpiruns_in_one_batch_job_are_two_runs(slurm, here, flavour):
    mpirun, app = mpi_subject(here.product, flavour)
    launch = f"{mpirun} -n 2 {here.product.pcrun} -o out/ {app}"
    job = batch(slurm, here, f"{launch} >first; {launch} >second", "-n2")
    assert [line["job"] for line in merged(here, "--by=job", "out/")] == [job]
    runs = sorted(by_run(here.rows("out/*.csv")).values(), key=lambda rows: rows[0]["start"])
    assert len(runs) == 2
    for rows, output in zip(runs, ["first", "second"]):
        check_job(rows, (here / output).read_text(), 2)


def test_the_tasks_and_steps_of_an_array_stay_apart(slurm, here):
    preload = shlex.join(f"{name}={value}" for name, value in here.shim_env(output="out/").items())
    step = f"srun {here.product.pcrun} -o out/ true"
    job = batch(slurm, here, f"{step}; {step}; env {preload} true", "-n2", "--array=1-3", tasks=3)
    places = {run: sorted((row["rank"], row["ranks"]) for row in rows)
              for run, rows in by_run(here.rows("out/*.csv", "thread")).items()}
    expected = {f"slurm-{job}_{task}": [("0", "1")] for task in (1, 2, 3)}
    expected |= {f"{run}.{number}": [("0", "2"), ("1", "2")] for run in expected for number in (0, 1)}
    assert places == expected
    assert [(line["job"], line["runs"]) for line in merged(here, "--by=job", "--columns=runs", "out/")] \
        == [(f"{job}_{task}", "3") for task in (1, 2, 3)]


def test_a_plain_batch_script_is_no_rank(slurm, here):
    job = batch(slurm, here, f"{here.product.pcrun} -o job.csv true", "-n4")
    assert [(row["rank"], row["ranks"]) for row in here.rows("job.csv", "thread")] == [("0", "1")]
    assert "CPU time" in (here / f"log.{job}").read_text()
