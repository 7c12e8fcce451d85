"""Real Open MPI and MPICH jobs, on one test host and across two."""
import re
import tempfile

import pytest

from support.cluster import Cluster, by_run, check_job, mpi_subject
from support.needs import need_counters
from support.product import Workplace
from support.reports import merged

TWO_HOSTS = {"openmpi": ["--host", "alpha:2,beta:2"], "mpich": ["-hosts", "alpha:2,beta:2"]}


@pytest.fixture(scope="module")
def cluster(product):
    need_counters(product)
    place = Workplace(product, tempfile.mkdtemp(prefix="pcshim-cluster."))
    try:
        yield Cluster(place)
    finally:
        place.close()


@pytest.fixture(params=["openmpi", "mpich"])
def flavour(request):
    return request.param


def exported(flavour, variables):
    if flavour == "openmpi":
        return [word for name, value in variables.items() for word in ("-x", f"{name}={value}")]
    return [word for name, value in variables.items() for word in ("-genv", name, value)]


def test_each_rank_writes_its_own_file_and_the_slow_one_is_named(cluster, here, flavour):
    mpirun, app = mpi_subject(here.product, flavour)
    job = cluster.run(here, mpirun, "-n", 4, here.product.pcrun, "-o", "out/job.csv", "--", app, 2)
    assert sorted(path.name for path in (here / "out").iterdir()) == [
        f"job.r{rank}.{ending}" for rank in range(4) for ending in ("csv", "run.json")]
    for rank in range(4):
        assert {row["rank"] for row in here.rows(f"out/job.r{rank}.csv")} == {str(rank)}
    check_job(here.rows("out/*.csv"), job.stdout, 4)
    assert "CPU time" not in job.stderr and job.stderr.count("pcshim report") == 1

    for line in merged(here, "--by=rank", "out/"):
        rows = here.rows(f"out/job.r{line['rank']}.csv")
        assert int(line["cpu_ns"]) == sum(int(row["cpu_ns"]) for row in rows)
    table = here.pcshim("report", "out/").stdout
    assert re.search(r"(?i)(outlier|stands? out).*rank 2|rank 2.*(outlier|stands? out)", table), table


def test_pcrun_around_the_launcher_saves_the_ranks_that_it_showed(cluster, here, flavour):
    mpirun, app = mpi_subject(here.product, flavour)
    job = cluster.run(here, here.product.pcrun, "-o", "job.csv", "--", mpirun, "-n", 2, app)
    saved = here.pcshim("report", "job.csv").stdout
    assert "2 ranks" in saved and saved in job.stderr
    solvers = [line for line in merged(here, "job.csv") if line["name"] == "solver"]
    assert sorted(int(line["page-faults"]) for line in solvers) == pytest.approx([1000, 2000], abs=50)


def test_a_job_across_two_hosts(cluster, here, flavour):
    mpirun, app = mpi_subject(here.product, flavour)
    job = cluster.run(here, mpirun, "-n", 4, *TWO_HOSTS[flavour], here.product.pcrun, "-o", "out/",
                      "--", app)
    check_job(here.rows("out/*.csv"), job.stdout, 4)
    faults = {line["host"]: int(line["page-faults"])
              for line in merged(here, "--by=host,name", "out/") if line["name"] == "solver"}
    assert faults == {"alpha": pytest.approx(3000, abs=100), "beta": pytest.approx(7000, abs=100)}


def test_the_bare_shim_across_two_hosts(cluster, here, flavour):
    mpirun, app = mpi_subject(here.product, flavour)
    job = cluster.run(here, mpirun, "-n", 4, *TWO_HOSTS[flavour],
                      *exported(flavour, here.shim_env()), app)
    check_job(here.rows("r.r[0-3].csv"), job.stdout, 4)


def test_pcrun_around_the_launcher_prints_one_table_for_all_ranks(cluster, here, flavour):
    mpirun, app = mpi_subject(here.product, flavour)
    job = cluster.run(here, here.product.pcrun, "-o", "job.csv", "--", mpirun, "-n", 3, app)
    check_job(here.rows("job*.csv"), job.stdout, 3)
    assert len(re.findall(r"solver +3 ", job.stderr)) == 1 and "missing" not in job.stderr


def test_pcrun_around_the_launcher_reaches_the_other_host_or_says_so(cluster, here, flavour):
    mpirun, app = mpi_subject(here.product, flavour)
    job = cluster.run(here, here.product.pcrun, "-o", "job.csv", "--", mpirun, "-n", 4,
                      *TWO_HOSTS[flavour], app)
    if flavour == "mpich":  # hydra passes the whole environment on
        check_job(here.rows("job*.csv"), job.stdout, 4)
    assert ("2 of 4 ranks are missing: 2-3" in job.stderr) == (flavour == "openmpi")


@pytest.mark.parametrize("hosts", [1, 2])
def test_reruns_into_one_folder_stay_apart(cluster, here, flavour, hosts):
    """Through a shell and a subshell, so that the proxy is not the parent."""
    mpirun, _ = mpi_subject(here.product, flavour)
    for _ in range(3):
        cluster.run(here, mpirun, "-n", 4, *(TWO_HOSTS[flavour] if hosts == 2 else []),
                    *exported(flavour, here.shim_env(output=f"{here.folder}/out/")),
                    "sh", "-c", "(/bin/true; :); :")
    runs = by_run(here.rows("out/*.csv"))
    assert [{row["rank"] for row in rows} for rows in runs.values()] == [set("0123")] * 3
    last = max(runs, key=lambda run: runs[run][0]["start"])
    assert [line["run"] for line in merged(here, "--by=run", "--run=latest", "out/")] == [last]


def test_a_rank_without_rows_is_reported_missing(cluster, here, flavour):
    mpirun, app = mpi_subject(here.product, flavour)
    counted = [here.product.pcrun, "-o", "out/job.csv", "--", app]
    cluster.run(here, mpirun, "-n", 2, *counted, ":", "-n", 1, app)
    assert "1 of 3 ranks is missing: 2" in here.pcshim("report", "out/").stdout


def test_an_orphan_of_an_mpich_rank_stays_in_its_run(cluster, here):
    mpirun, _ = mpi_subject(here.product, "mpich")
    script = "(sh -c 'sleep 0.2; exec /bin/echo orphan' &) | cat"
    cluster.run(here, mpirun, "-n", 2, *exported("mpich", here.shim_env()), "sh", "-c", script)
    rows = here.rows("r.r*.csv")
    assert {row["rank"] for row in rows if row["program"] == "echo"} == {"0", "1"}
    assert len(by_run(rows)) == 1


def test_mpich_over_a_pmi_port(cluster, here):
    mpirun, app = mpi_subject(here.product, "mpich")
    job = cluster.run(here, mpirun, "-pmi-port", "-n", 2, here.product.pcrun, "-o", "out/", app)
    check_job(here.rows("out/*.csv"), job.stdout, 2)


def test_compare_takes_a_whole_job_as_one_run(cluster, here):
    mpirun, app = mpi_subject(here.product, "mpich")
    result = cluster.run(here, here.product.pcshim, "compare", "--runs=3", "--warmup=0",
                         "--fail-above=page-faults=3%", f"{mpirun} -n 1 {app}",
                         f"{mpirun} -n 2 {app}", status=1)
    assert re.search(r"solver +1,0\d\d +3,0\d\d ", result.stdout), result.stdout
