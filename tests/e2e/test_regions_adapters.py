"""--regions, on programs that know nothing of pcshim."""
import shutil
import subprocess

import pytest

from support.needs import lacks_package, machine_lacks, need_file, need_program
from support.product import SUBJECTS, total
from support.regions import by_path, faults, notes, openmp
from support.reports import merged

UNIT_NS = 40e6
PLUGIN = ("-shared", "-fPIC")
TWO_THREADS = {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive", "KMP_TEAMS_THREAD_LIMIT": "4"}
LAUNCHERS = {"openmpi": ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"],
             "mpich": []}


def count(place, kinds, *command, **options):
    result = place.pcrun("--regions", kinds, "-e", "page-faults", "-o", "r.csv", *command, **options)
    return place.rows("r*.regions.csv"), result


def of_function(rows, function, column, waits=False):
    """The master's figure, then the worker's."""
    rows = [row for row in rows if row["region"].startswith(f"omp:{function}")
            and row["region"].endswith(" (wait)") == waits]
    return [total([row for row in rows if (row["tid"] == row["pid"]) == is_master], column)
            for is_master in (True, False)]


@pytest.mark.parametrize("compiler, runtime", [("gcc", None), ("clang", None), ("gcc", "libomp.so.5")])
def test_opposite_openmp_loops_show_their_imbalance(unprivileged, compiler, runtime):
    program = openmp(unprivileged, compiler, "regions_omp.c")
    if runtime:
        openmp(unprivileged, "clang", "regions_omp.c")
    rows, result = count(unprivileged, "omp", "sh", "-c",
                         f"LD_PRELOAD=$LD_PRELOAD:{runtime or ''} exec {program}", env=TWO_THREADS)
    assert of_function(rows, "front_heavy", "page-faults") == [faults(3000), faults(1000)]
    assert of_function(rows, "back_heavy", "page-faults") == [faults(1000), faults(3000)]
    assert of_function(rows, "with_barrier", "page-faults") == [faults(4000)] * 2
    assert of_function(rows, "with_barrier", "calls") == [1, 1]
    assert of_function(rows, "with_barrier", "calls", waits=True) == [2, 2]
    assert sum(of_function(rows, "with_tasks", "page-faults")) == faults(4000, 60)
    # The serial sleep after the first loop is nobody's wait.
    assert UNIT_NS / 2 < of_function(rows, "front_heavy", "wall_ns", waits=True)[1] < 15 * UNIT_NS
    assert UNIT_NS / 2 < of_function(rows, "back_heavy", "wall_ns", waits=True)[0]
    assert all(row["note"] == "" for row in rows)
    assert "omp:front_heavy" in result.stderr and "found none" not in result.stderr


@pytest.mark.parametrize("cancellation", ["false", "true"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_form_of_openmp_computes_the_same(here, compiler, cancellation):
    rows, _ = count(here, "omp", openmp(here, compiler, "regions_omp_forms.c"),
                    env={**TWO_THREADS, "OMP_CANCELLATION": cancellation})
    assert of_function(rows, "many_shared", "page-faults") == [faults(1000)] * 2


def test_plugins_keep_their_own_openmp_runtimes(here):
    """As Python's wheels do, one brings a renamed copy of libgomp. Teams also start at load time."""
    libgomp = here.run("gcc", "-print-file-name=libgomp.so.1").stdout.strip()
    plugins = [openmp(here, compiler, "regions_omp_forms.c", *PLUGIN, "-DAT_LOAD")
               for compiler in ("gcc", "clang")]
    for source, copy in ((libgomp, "libgomq.so.1"), (plugins[0], "wheel.so")):
        with open(source, "rb") as file:
            (here / copy).write_bytes(file.read().replace(b"libgomp.so.1", b"libgomq.so.1"))
    rows, _ = count(here, "omp", here.product.subject("regions_plugins.c", "-ldl"), *plugins,
                    "./wheel.so", env={**TWO_THREADS, "LD_LIBRARY_PATH": here.folder})
    assert of_function(rows, "many_shared", "page-faults") == [faults(3000, 90)] * 2


def test_a_stripped_program_is_named_by_address(here):
    program = openmp(here, "gcc", "regions_omp_forms.c")
    here.run("strip", "-o", "bare", program)
    rows, _ = count(here, "omp", "./bare", env=TWO_THREADS)
    name = max((row for row in rows), key=lambda row: int(row["page-faults"]))["region"]
    assert "many_shared" in here.run("addr2line", "-fe", program, name.removeprefix("omp:bare+")).stdout


@pytest.mark.parametrize("compiler, runtime", [("gcc", ""), ("clang", ""), ("gcc", "libomp.so.5")])
def test_a_teams_construct_is_a_region(here, compiler, runtime):
    if runtime:
        openmp(here, "clang", "regions_omp_teams.c")
    program = openmp(here, compiler, "regions_omp_teams.c")
    rows, _ = count(here, "omp", "sh", "-c", f"LD_PRELOAD=$LD_PRELOAD:{runtime} exec {program}", env=TWO_THREADS)
    assert sum(of_function(rows, "league", "page-faults")) == faults(2000, 60)
    assert sum(of_function(rows, "league", "calls")) == 2
    work = merged(here, "--by", "region", "r.csv")
    assert sorted(int(line["page-faults"]) for line in work if "(wait)" not in line["region"]) == [
        faults(1000, 90), faults(2000, 60), faults(8000, 90)]


def names_in_report(place, *arguments):
    return {line["region"] for line in merged(place, "--by", "region", *arguments)}


def split_off_debug_file(place, whole, bare):
    place.run("objcopy", "--only-keep-debug", whole, f"{bare}.debug")
    place.run("objcopy", "-S", f"--add-gnu-debuglink={bare}.debug", whole, bare)


@pytest.mark.parametrize("kind", ["program", "plugin", "clang"])
def test_a_debug_file_gives_the_names_of_the_unstripped_file_for_good(unprivileged, kind):
    place = unprivileged
    whole = openmp(place, "clang" if kind == "clang" else "gcc", "regions_omp_forms.c",
                   *{"program": (), "plugin": PLUGIN, "clang": ("-g0",)}[kind])
    loader = [place.product.subject("regions_plugins.c", "-ldl")] * (kind == "plugin")
    expected = {row["region"] for row in count(place, "omp", *loader, whole, env=TWO_THREADS)[0]}
    split_off_debug_file(place, whole, "bare")
    _, result = count(place, "omp", *loader, "./bare", env=TWO_THREADS)
    for name in "bare", "bare.debug":
        (place / name).unlink()
    assert "omp:many_shared" in result.stderr and names_in_report(place, "r.csv") == expected


def test_a_file_that_has_been_replaced_lends_no_names(here):
    split_off_debug_file(here, openmp(here, "gcc", "regions_omp_forms.c"), "bare")
    split_off_debug_file(here, openmp(here, "gcc", "regions_omp.c"), "other")
    rows, _ = count(here, "omp", "sh", "-c", "./bare; mv other bare", env=TWO_THREADS)
    assert rows and names_in_report(here, "r.csv") == {row["region"] for row in rows}


def test_fortran_modules_are_named_as_in_the_source(here):
    here.run(need_program("gfortran"), "-fopenmp", SUBJECTS / "regions_omp_module.f90", "-o", "whole")
    expected = {f"omp:{name}#0{wait}" for name in ("solver::step", "solver.details::halve")
                for wait in ("", " (wait)")}
    env = {**here.shim_env(output="bare-shim.csv"), **TWO_THREADS}
    env["LD_PRELOAD"] = f"{here.product.shim} {here.product.shim.parent}/libpcshim-omp.so"
    here.run("./whole", env=env)
    split_off_debug_file(here, "whole", "bare")
    count(here, "omp", "./bare", env=TWO_THREADS)
    assert names_in_report(here, "bare-shim.csv") == names_in_report(here, "r.csv") == expected


def run_ranks(place, mpi, *command):
    launcher = need_program(f"mpirun.{mpi}", "mpich" if mpi == "mpich" else "openmpi-bin")
    rows, _ = count(place, "mpi", launcher, *LAUNCHERS[mpi], "-n", "2", *command,
                    env={"UCX_TLS": "self,sm"})
    ranks = [by_path(row for row in rows if row["rank"] == rank) for rank in "01"]
    for rank in ranks:
        assert {name: row["calls"] for name, row in rank.items()} == {
            "MPI_Init": "1", "mpi:work": "1", "MPI_Sendrecv": "1", "MPI_Barrier": "2",
            "MPI_Finalize": "1"}
    return ranks


@pytest.mark.parametrize("as_plugin", [False, True])
@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_mpi_ranks_show_their_work_apart_from_their_waiting(here, mpi, as_plugin):
    compiler = need_program(f"mpicc.{mpi}", f"lib{mpi}-dev")
    command = [here.product.subject("regions_mpi.c", *PLUGIN * as_plugin, compiler=compiler)]
    if as_plugin:
        command.insert(0, here.product.subject("regions_plugins.c", "-ldl"))
    busy, idle = run_ranks(here, mpi, *command)
    assert [int(rank["mpi:work"]["page-faults"]) for rank in (busy, idle)] == [faults(6000), faults(2000)]
    assert int(idle["MPI_Barrier"]["wall_ns"]) > 100e6 + int(busy["MPI_Barrier"]["wall_ns"])


@pytest.mark.parametrize("module", ["mpi", "mpi_f08"])
@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_fortran_mpi_calls_count_once(here, mpi, module):
    need_program("gfortran")
    compiler = need_program(f"mpif90.{mpi}", f"lib{mpi}-dev")
    run_ranks(here, mpi, here.product.subject("regions_mpi.F90", f"-DMPI_MODULE={module}",
                                              compiler=compiler))


def one_rank(place, mpi, source, *flags):
    compiler = need_program(f"mpicc.{mpi}", f"lib{mpi}-dev")
    launcher = need_program(f"mpirun.{mpi}", "mpich" if mpi == "mpich" else "openmpi-bin")
    return [launcher, *LAUNCHERS[mpi], "-n", "1"], place.product.subject(source, *flags, compiler=compiler)


def test_mpi_inside_a_parallel_region_is_no_openmp_work(here):
    launcher, program = one_rank(here, "mpich", "regions_mpi_control.c", "-fopenmp")
    rows, _ = count(here, "omp,mpi", *launcher, program, "hybrid", env={**TWO_THREADS, "UCX_TLS": "self,sm"})
    assert of_function(rows, "hybrid", "page-faults") == [faults(2000)] * 2
    assert of_function(rows, "hybrid", "calls") == [1, 1]
    [call] = [row for row in rows if row["region"] == "MPI_Wait"]
    assert int(call["page-faults"]) == faults(5000) and int(call["wall_ns"]) > 100e6


@pytest.mark.parametrize("tool_is", ["absent", "preloaded", "preloaded first", "linked in"])
@pytest.mark.parametrize("mpi", LAUNCHERS)
def test_mpi_pcontrol_is_honoured_and_another_tool_sees_every_call(here, mpi, tool_is):
    linked = [SUBJECTS / "regions_pmpi_tool.c"] * (tool_is == "linked in")
    launcher, program = one_rank(here, mpi, "regions_mpi_control.c", "-fopenmp", *linked)
    tool = one_rank(here, mpi, "regions_pmpi_tool.c", *PLUGIN)[1] if "preloaded" in tool_is else ""
    outer, inner = (tool, "") if tool_is == "preloaded" else ("", tool)
    result = here.run(*launcher, "env", f"LD_PRELOAD={outer}", here.product.pcrun, "--regions", "mpi",
                      "-e", "page-faults", "-o", "r.csv", "sh", "-c",
                      f"LD_PRELOAD={inner}:$LD_PRELOAD exec {program} control", env={"UCX_TLS": "self,sm"})
    assert result.stdout == ("" if tool_is == "absent" else "0,2,1,-1a tool's own argument,5\n")
    found = by_path(here.rows("r*.regions.csv"))
    assert (found["MPI_Barrier"]["calls"], found["mpi:work"]["calls"]) == ("3", "1")
    assert int(found["mpi:work"]["page-faults"]) == faults(3000)
    assert ("MPI_Bcast" in found) == (tool_is in ("preloaded first", "linked in"))
    [main] = [row for row in here.rows("r*[0r].csv", "thread") if "paused" in notes(row) and row["tid"] == row["pid"]]
    assert 3000 < int(main["page-faults"]) < 20000


def test_a_preloaded_sanitizer_still_starts(here):
    runtime = here.run("gcc", "-print-file-name=libasan.so").stdout.strip()
    settings = [f"LD_PRELOAD={runtime}", "ASAN_OPTIONS=detect_leaks=0"]
    if here.run("setarch", "-R", "true", status=None).returncode:
        machine_lacks("fixed addresses")
    # Older sanitizers cannot cope with a newer kernel's address randomisation.
    result = here.run("setarch", "-R", "env", *settings, here.product.pcrun, "--regions", "mpi", "echo", "started")
    assert result.stdout == "started\n"


def marked(place, library, *flags):
    need_file(f"/usr/include/{library}.h", {"papi": "libpapi-dev", "likwid": "likwid"}[library])
    return place.product.subject(f"regions_{library}.c", f"-l{library}", *flags)


@pytest.mark.parametrize("as_plugin", [False, True])
@pytest.mark.parametrize("library", ["papi", "likwid"])
def test_markers_become_regions(unprivileged, library, as_plugin):
    command = [marked(unprivileged, library, *PLUGIN * as_plugin)]
    if as_plugin:
        command.insert(0, unprivileged.product.subject("regions_plugins.c", "-ldl"))
    rows, result = count(unprivileged, library, *command)
    found = by_path(rows)
    assert {path: (row["calls"], int(row["page-faults"])) for path, row in found.items()} == {
        "outer": ("1", faults(3000)), "outer/inner": ("3", faults(3000))}
    if library == "likwid":
        assert result.stdout.split() == ["1", found["outer/inner"]["page-faults"], "1", "3"]
    assert not (unprivileged / "papi_hl_output").exists()


def test_papi_events_that_are_passed_over_get_one_line(here):
    def lines(*command, **env):
        return here.run(*command, env=env).stderr.count("PAPI_EVENTS=page-faults is passed over")

    program, pcrun = marked(here, "papi"), [here.product.pcrun, "--regions", "papi"]
    twice = ["sh", "-c", f"{program}; {program}"]
    preload = f"{here.product.shim} {here.product.shim.parent}/libpcshim-papi.so"
    assert lines(*pcrun, *twice, PAPI_EVENTS="page-faults") == 1
    assert lines(*pcrun, "env", "PAPI_EVENTS=page-faults", *twice) == 1
    assert lines(*twice, PAPI_EVENTS="page-faults", LD_PRELOAD=preload, PCSHIM_OUTPUT="bare.csv") == 1
    assert lines(*pcrun, "-e", "page-faults", program, PAPI_EVENTS="page-faults") == 0
    assert lines(here.product.pcrun, "true", PAPI_EVENTS="page-faults") == 0
    assert lines("true", PAPI_EVENTS="page-faults", **here.shim_env()) == 0


@pytest.mark.parametrize("options", [[], ["--regions", "papi,likwid", "--only", "another"]])
@pytest.mark.parametrize("library", ["papi", "likwid"])
def test_libraries_behave_as_ever_unless_asked(here, library, options):
    def outcome(*command):
        result = here.run(*command, status=None, env={"PAPI_EVENTS": "perf::PAGE-FAULTS"})
        wrote = (here / "papi_hl_output").exists()
        shutil.rmtree(here / "papi_hl_output", ignore_errors=True)
        return result.returncode, result.stdout, wrote

    program = marked(here, library)
    assert outcome(here.product.pcrun, "-q", "-o", "r.csv", *options, program) == outcome(program)
    assert here.rows("r.regions.csv") == []


def test_adapters_need_only_libc_and_leave_other_programs_alone(here):
    adapters = list(here.product.shim.parent.glob("libpcshim-*.so"))
    assert len(adapters) == 4
    needed = subprocess.check_output(["readelf", "-d", *adapters], text=True)
    assert not any(name in needed for name in ("[libmpi", "[libgomp", "[libomp", "[libpapi", "[liblik"))
    rows, result = count(here, "omp,mpi,papi,likwid", "-q", "sh", "-c", "echo a | cat")
    assert (rows, result.stdout, result.stderr) == ([], "a\n", "")
    assert "--regions omp found none" in count(here, "omp", "true")[1].stderr


def test_the_bare_shim_says_what_to_preload(here):
    env = here.shim_env(regions="omp,mpi")
    env["LD_PRELOAD"] = f"{here.product.shim} {here.product.shim.parent}/libpcshim-mpi.so"
    [line] = here.run("sh", "-c", "/bin/true; /bin/true", env=env).stderr.splitlines()
    assert f"needs {here.product.shim.parent}/libpcshim-omp.so in LD_PRELOAD" in line


def test_a_shim_with_no_adapters_near_it_gives_their_names(here):
    env = {**here.shim_env(regions="omp,mpi"), "LD_PRELOAD": shutil.copy(here.product.shim, here.folder)}
    assert "needs libpcshim-omp.so:libpcshim-mpi.so in" in here.run("true", env=env).stderr


def test_a_real_openmp_program_gives_the_same_output(here):
    for name, text in (("old.po", "an old message %d"), ("new.pot", "a new message %d")):
        (here / name).write_text("".join(f'msgid "{text % i}"\nmsgstr "{i}"\n\n' for i in range(50)))
    command = [need_program("msgmerge", "gettext"), "-q", "old.po", "new.pot"]
    rows, result = count(here, "omp", *command, env=TWO_THREADS)
    assert result.stdout == here.run(*command).stdout != ""
    assert len({row["thread_id"] for row in rows if row["region"].startswith("omp:")}) == 2
