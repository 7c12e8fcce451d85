"""Parallel efficiency: of real programs against their own clocks, and of rows whose figures are known."""
import re
from statistics import mean

import pytest

from support.browser import browser  # noqa: F401
from support.cluster import OPEN_MPI_ENV
from support.needs import need_program
from support.regions import openmp
from support.reports import MS, S, as_json, cells, interval, merged, region, save_all, save_outcome, thread, unwrapped

FACTORS = ["parallel", "load_balance", "communication", "serial"]
POINTS = 0.03
SLEEPING_TEAM = {"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "passive"}
WORKER = "libgomp.so.1+0x1cc40"


def of_made_up_rows(test):
    return pytest.mark.no_counters(pytest.mark.sanitized(test))


def the_run(place, path="r.csv"):
    run, = as_json(place, path)["runs"]
    return run


def factors(run):
    return [run["efficiency"][name] for name in FACTORS]


def findings(run):
    return {finding["kind"]: finding["text"] for finding in run["findings"]}


def by_own_clock(output):
    """The factors, from what subjects/efficiency.c printed."""
    ranks = [[int(word) for word in line.split()[1:]] for line in output.splitlines()]
    wall = max(wall for wall, *_ in ranks)
    longest = max(serial + max(work) for _, serial, *work in ranks)
    even = mean(serial + mean(work) for _, serial, *work in ranks)
    useful = mean((serial + sum(work)) / len(work) for _, serial, *work in ranks)
    return pytest.approx([useful / wall, even / longest, longest / wall, useful / even], abs=POINTS)


@pytest.mark.parametrize("compiler, serial_ms, imbalance_ms, cause",
                         [("gcc", 800, 0, "serial code"), ("clang", 100, 700, "uneven work")])
def test_openmp(unprivileged, compiler, serial_ms, imbalance_ms, cause):
    result = unprivileged.pcrun("--regions", "omp", "-o", "r.csv", openmp(unprivileged, compiler, "efficiency.c"),
                                serial_ms, imbalance_ms, 0, env=SLEEPING_TEAM)
    run = the_run(unprivileged)
    assert factors(run) == by_own_clock(result.stdout)
    assert run["efficiency"]["serial_ns"] == pytest.approx(int(result.stdout.split()[2]), abs=100 * MS)
    assert f"loses most to {cause}" in findings(run)["inefficient"]
    assert re.search(rf"parallel efficiency +{100 * factors(run)[0]:.1f}% +2 threads", result.stderr)


def launch(place, mpi, ranks, kinds, *command):
    launcher = need_program(f"mpirun.{mpi}", "mpich" if mpi == "mpich" else "openmpi-bin")
    env = {**OPEN_MPI_ENV, **SLEEPING_TEAM, "OMPI_MCA_btl": "self,vader", "UCX_TLS": "self,sm"}
    output = place.run(launcher, "-n", ranks, place.product.pcrun, "--regions", kinds, "-o", "out/", *command, env=env)
    return the_run(place, "out"), output.stdout


def mpi_program(place, mpi, *flags):
    return place.product.subject("efficiency.c", "-DWITH_MPI", *flags,
                                 compiler=need_program(f"mpicc.{mpi}", f"lib{mpi}-dev"))


def test_mpi_with_one_slow_rank(unprivileged):
    run, output = launch(unprivileged, "openmpi", 3, "mpi", mpi_program(unprivileged, "openmpi"), 0, 800, 0)
    assert factors(run) == by_own_clock(output)
    assert findings(run)["awaited-rank"].startswith("The other ranks wait for rank 2:")
    said = sorted([int(word) for word in line.split()] for line in output.splitlines())
    assert [rank["in_mpi"] for rank in run["efficiency"]["by_rank"]] == pytest.approx(
        [1 - (serial + work) / wall for _, wall, serial, work in said], abs=POINTS)
    assert cells(unprivileged.pcshim("report", "out").stdout, "MPI_Barrier")["slowest"] == "rank 2"


def test_mpi_whose_ranks_take_turns(here):
    run, output = launch(here, "mpich", 2, "mpi", mpi_program(here, "mpich"), 0, 0, 500)
    assert factors(run) == by_own_clock(output)
    assert "loses most to communication. The longest wait is in MPI_Barrier." in findings(run)["inefficient"]
    assert "awaited-rank" not in findings(run)


def test_both_together(here):
    run, output = launch(here, "openmpi", 2, "mpi,omp", mpi_program(here, "openmpi", "-fopenmp"), 200, 400, 200)
    assert factors(run) == by_own_clock(output)
    assert run["efficiency"]["threads"] == 4


@pytest.mark.parametrize("kind, known", [("mpi", ["load_balance", "communication"]), ("omp", [])])
def test_one_adapter_of_two_gives_only_what_it_can_know(here, kind, known):
    run, _ = launch(here, "openmpi", 2, kind, mpi_program(here, "openmpi", "-fopenmp"), 0, 0, 0)
    assert [name for name in FACTORS if run["efficiency"][name] is not None] == known
    assert "Use --regions mpi,omp." in run["efficiency"]["note"]


# Rank 0's half of the box is full, and rank 1's is mostly empty.
LAMMPS_SLAB = """
units lj
lattice fcc 0.8442
region box block 0 26 0 10 0 10
region slab block 0 15.9 0 10 0 10
create_box 1 box
create_atoms 1 region slab
mass 1 1
velocity all create 0.5 1
pair_style lj/cut 3.5
pair_coeff 1 1 1 1
fix 1 all nve
run 400
"""


def test_lammps_agrees_with_its_own_timers(here):
    (here / "in.slab").write_text(LAMMPS_SLAB)
    run, output = launch(here, "openmpi", 2, "mpi", need_program("lmp", "lammps"), "-log", "none", "-in", "in.slab")
    loop = float(re.search(r"Loop time of (\S+)", output)[1])
    least, average, most = map(float, re.search(r"^Comm +\| (\S+) +\| (\S+) +\| (\S+)", output, re.M).groups())
    # Its timers leave the set-up out, all of which may have been work or waiting.
    slack = POINTS + 1 - loop * S / run["efficiency"]["wall_ns"]
    assert slack < 0.15
    assert factors(run) == pytest.approx(
        [1 - average / loop, (loop - average) / (loop - least), 1 - least / loop, 1], abs=slack)
    assert run["efficiency"]["by_rank"][1]["in_mpi"] == pytest.approx(most / loop, abs=slack)
    assert findings(run)["awaited-rank"].startswith("The other ranks wait for rank 0:")


def rank(number, of, work, wait, call="MPI_Allreduce", unit=S, **more):
    """The rows of a rank that has one thread. MPI_Init lies outside the time that counts."""
    who = {"rank": number, "ranks": of, "entry": "main", **more}
    return [thread(wall_ns=(work + wait) * unit + 20 * S, **who), region("MPI_Init", 20 * S, 100 + number, **who),
            region("mpi:work", work * unit, 100 + number, **who), region(call, wait * unit, 100 + number, **who)]


def ranks(*times, **more):
    return [row for number, each in enumerate(times) for row in rank(number, len(times), *each, **more)]


def member(tid, life, at=0, entry=WORKER, **times):
    """The rows of an OpenMP thread. Each of times is a region's work and wait."""
    entry = "main" if tid == 100 else entry
    return [thread(tid=tid, entry=entry, wall_ns=life * S, at=at)] + [
        region(f"omp:{name}{ending}", seconds * S, tid) for name, pair in times.items()
        for ending, seconds in zip(["", " (wait)"], pair)]


ONE_SLOW_RANK = ranks((2, 8), (2, 8), (8, 2), (4, 6))
REPLACED_WORKER = member(100, 8, a=(8, 0)) + member(101, 5, a=(4, 0)) + member(102, 4, at=4, a=(4, 0))
OPPOSITE_LOOPS = member(100, 8, a=(3, 0), b=(1, 2)) + member(101, 6, at=2, a=(1, 2), b=(3, 0))


@of_made_up_rows
@pytest.mark.parametrize("rows, expected", [
    (ONE_SLOW_RANK, [0.4, 0.5, 0.8, 1]),
    (ranks((10, 0), (5, 0)), [0.75, 0.75, 1, 1]),
    (OPPOSITE_LOOPS, [10 / 16, 6 / 8, 1, 10 / 12]),
    (REPLACED_WORKER, [1, 1, 1, 1]),
    (member(100, 8, a=(4, 0), alone=(4, 0)) + member(101, 8, a=(4, 0)), [0.75, 1, 1, 0.75]),
    (member(100, 4, a=(4, 0)) + member(101, 4, a=(4, 0)) + [thread(pid=7, entry="main", wall_ns=60 * S)], [1] * 4),
], ids=["one slow rank", "a rank ends early", "opposite loops", "a worker is replaced", "a team of one", "a script"])
def test_the_factors_of_known_rows(here, rows, expected):
    save_all(here, rows)
    assert factors(the_run(here)) == pytest.approx(expected)


@of_made_up_rows
def test_mpi_inside_a_parallel_region_is_no_work(here):
    """The main thread communicates for 3 s, while the other one works on."""
    save_all(here, member(100, 30, a=(1, 0)) + member(101, 4, a=(4, 0))
             + [region("mpi:work", 3 * S, 100), region("MPI_Wait", 3 * S, 100)])
    run = the_run(here)
    assert factors(run) == pytest.approx([7 / 12, 4.5 / 6, 1, 7 / 9]) and run["efficiency"]["serial_ns"] == 2 * S


@of_made_up_rows
def test_the_table_the_page_and_json_name_the_rank_that_is_waited_for(here, browser):
    save_all(here, ONE_SLOW_RANK)
    said = findings(the_run(here))
    assert said == {
        "inefficient": "The run is 40% efficient, and loses most to uneven work. The longest wait is in MPI_Allreduce.",
        "awaited-rank": "The other ranks wait for rank 2: it works for 8.00 s outside MPI, 2.00x the mean."}
    table = here.pcshim("report", "r.csv").stdout
    assert max(map(len, table.splitlines())) <= 100 and all(text in unwrapped(table) for text in said.values())
    assert [cells(table, f"rank {number}")["in MPI"] for number in range(4)] == ["80.0%", "80.0%", "20.0%", "60.0%"]
    assert [cells(table, name)["slowest"] for name in ("MPI_Allreduce", "MPI_Init")] == ["rank 2", ""]
    lines = ["parallel efficiency 40.0% 4 ranks, over 10.00 s after MPI_Init",
             "load balance 50.0% ranks work for 2.00 s to 8.00 s (rank 2)",
             "communication 80.0% ranks spend 20.0% to 80.0% in MPI (mean 60.0%)",
             "serial 100.0% each rank has one thread"]
    assert " ".join(lines) in unwrapped(table)
    (here / "p.html").write_text(here.pcshim("report", "--format", "html", "r.csv").stdout)
    browser.open(here / "p.html")
    assert " ".join(browser.texts("#efficiency td")) == " ".join(lines)
    assert browser.texts("#ranks option:checked") == ["time in mpi:work"]
    assert browser.texts("#answer li") == list(said.values())
    assert [float(row["in_mpi"]) for row in merged(here, "--by", "rank", "--columns", "in_mpi", "r.csv")] \
        == [0.8, 0.8, 0.2, 0.6]


@of_made_up_rows
def test_a_barrier_names_the_thread_that_is_waited_for(here):
    save_all(here, OPPOSITE_LOOPS)
    table = here.pcshim("report", "r.csv").stdout
    assert [cells(table, f"omp:{name} (wait)")["slowest"] for name in "ab"] == ["tid 100", "tid 101"]
    assert not any("(wait):" in finding["text"] for finding in the_run(here)["findings"])


@of_made_up_rows
@pytest.mark.parametrize("rows", [
    ranks((100, 1), (97, 4), (98, 3), (99, 2)), ranks((1, 3), (4, 0), unit=MS),
    member(100, 21, a=(20, 0)) + member(101, 20, a=(19, 1)), REPLACED_WORKER],
    ids=["ranks", "too brief to matter", "threads", "a worker is replaced"])
def test_a_healthy_run_has_no_finding(here, rows):
    save_all(here, rows)
    assert the_run(here)["findings"] == []


@of_made_up_rows
@pytest.mark.parametrize("rows, known, reason", [
    (ONE_SLOW_RANK[:-4], [], "MPI regions for only 3 of the 4 ranks"),
    (ONE_SLOW_RANK[:-3], [], "MPI regions for only 3 of the 4 ranks"),
    (ranks((1, 1), (1, 1)) + rank(0, 2, 1, 1, pid=7), [], "several MPI launches"),
    (OPPOSITE_LOOPS[1:], [], "no row in the main report"),
    (member(100, 4, a=(2, 0)) + member(101, 4, entry="app+0x10", a=(2, 0)), [], "more than one thread"),
    (member(100, 4, a=(2,)) + member(101, 4, a=(4,)), [], "OMP_CANCELLATION"),
    (OPPOSITE_LOOPS + [region("mpi:work", 4 * S, 100)], [], "outside MPI's regions"),
    (OPPOSITE_LOOPS + [region("mpi:work", 7 * S, 100, note="paused")], [], "in a pause"),
    (ranks((0, 0), (0, 0)), [], "no time"),
    (OPPOSITE_LOOPS + [thread("pool", 6 * S)], ["load_balance", "communication"], "used 6.00 s of CPU time"),
], ids=["a missing rank", "a killed rank", "two launches", "no main thread", "two leaders", "no waits", "before MPI_Init",
        "a pause", "no time", "other threads"])
def test_what_is_not_known_is_empty_with_its_reason(here, rows, known, reason):
    save_all(here, rows)
    run = the_run(here)
    assert [name for name in FACTORS if run["efficiency"][name] is not None] == known
    assert reason in run["efficiency"]["note"] and "inefficient" not in findings(run)
    assert run["efficiency"]["note"] in unwrapped(here.pcshim("report", "r.csv").stdout)


@of_made_up_rows
def test_a_window_and_other_regions_have_no_efficiency(here):
    save_all(here, OPPOSITE_LOOPS + [interval("app", 100, 0, S, entry="main")])
    assert "efficiency" not in as_json(here, "r.csv", "--from", "0s")["runs"][0]
    save_all(here, [thread(), region("solve", S, 1), region("mpi:work", S, 1, parent="solve")])
    assert "efficiency" not in the_run(here)


@of_made_up_rows
def test_by_run_gives_the_speed_up_over_the_smallest(here):
    save_all(here, ranks(*[(15, 5)] * 4, run="four") + ranks((60, 0), run="one", at=100)
             + ranks(*[(30, 0)] * 2, run="two", at=200) + ranks((1, 0), run="failed", at=300))
    save_outcome(here / "r.run.json", run="failed", exit_status=1)
    table = here.pcshim("report", "--by", "run", ".").stdout
    assert [[cells(table, run)[name] for name in ("ranks", "speed-up", "efficiency")] for run in ("one", "two", "four")] \
        == [["1", "1.00x", "100.0%"], ["2", "1.60x", "100.0%"], ["4", "2.00x", "75.0%"]]
    assert "Speed-up is over run one," in table
    assert {row["run"]: row["speed_up"] for row in as_json(here, "--by", "run", ".")["rows"]} \
        == {"one": 1, "two": 1.6, "four": 2, "failed": None}
