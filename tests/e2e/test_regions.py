"""pcshim.h, with page faults as work of a known size."""
import os

import pytest

from support.needs import need_program
from support.product import ROOT, total
from support.regions import by_path, faults, notes

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror")


def run_case(place, case, *flags, compiler="cc", events="page-faults,task-clock", **settings):
    program = place.product.subject("regions.c", *flags, compiler=compiler)
    result = place.run(program, case, env=place.shim_env(events=events, **settings))
    assert result.stderr == ""
    return place.rows("r.regions.csv"), result.stdout


def test_regions_nest_overlap_and_recurse(anyone):
    rows, _ = run_case(anyone, "shapes")
    found = by_path(row for row in rows if row["region"] != "worker")
    expected = {"outer": (1, 3000), "outer/inner": (4, 2000), "inner": (1, 700),
                "first": (1, 3000), "first/second": (1, 6000), "second/third": (1, 4000),
                "even": (1000, 1000), "even/odd": (1000, 1000), "sleep": (1, 0),
                "a reused buffer 0": (3, 300), "a reused buffer 1": (3, 900), "'=a,\"b\"\n": (1, 1)}
    assert set(found) == set(expected)
    for path, (calls, pages) in expected.items():
        row = found[path]
        assert (int(row["calls"]), int(row["page-faults"])) == (calls, faults(pages, 70)), path
        assert (int(row["depth"]), row["note"]) == (path.count("/"), "")
    assert int(found["sleep"]["wall_ns"]) >= 50e6 > 5 * int(found["sleep"]["task-clock"])
    threads = {row["thread_id"]: row for row in anyone.rows()}
    workers = [row for row in rows if row["region"] == "worker"]
    assert [int(row["page-faults"]) for row in workers] == [faults(3000), faults(1000)]
    for row in workers:
        assert int(row["wall_ns"]) <= int(threads[row["thread_id"]]["wall_ns"])


@pytest.mark.parametrize("compiler, flags", [("cc", ("-no-pie", "-fno-pie")), ("clang", ("-O0",))])
def test_header_finds_the_shim_however_it_is_built(here, compiler, flags):
    rows, _ = run_case(here, "failed_exec", *flags, compiler=need_program(compiler))
    assert {row["region"] for row in rows} == {"both sides", "left open"}


def test_header_is_clean_c99_and_cpp(here):
    (here / "use.c").write_text('#include <pcshim.h>\nint main(void) { return pcshim_reset(); }\n')
    for compiler, language in [("gcc", ["-std=c99"]), ("clang", ["-std=c99"]),
                               ("g++", ["-xc++", "-std=c++11", "-Wold-style-cast"])]:
        here.run(need_program(compiler), *language, *STRICT, f"-I{ROOT}/include", "-c", "use.c")


def test_calls_do_nothing_without_the_shim(here):
    here.run(here.product.subject("regions.c"), "absent")
    here.run(here.product.subject("regions.c", "-static"), "absent")
    here.run(here.product.subject("regions.c"), "absent", env=here.shim_env(only="another"))
    assert list(here.folder.iterdir()) == []


def test_a_program_without_regions_gets_no_file_and_its_confstr(here):
    output = here.run("getconf", "GNU_LIBC_VERSION", env=here.shim_env()).stdout
    assert output.strip() == os.confstr("CS_GNU_LIBC_VERSION")
    assert [path.name for path in here.folder.iterdir()] == ["r.csv"]


def test_bad_names_get_errors_and_notes(here):
    rows, _ = run_case(here, "bad_names")
    assert [(row["region"], row["calls"]) for row in rows] == [("n" * n, "1") for n in range(1, 256)]
    assert notes(here.rows(scope="thread")[0]) == {"region-unmatched", "region-limit"}


def test_regions_past_the_limits_are_refused_and_the_rest_go_on(here):
    rows, _ = run_case(here, "limits")
    assert len(rows) == 16384 and all("region-limit" in notes(row) for row in rows)
    assert rows[63]["parent"] == "/".join(f"deep{i}" for i in range(63))
    assert (rows[64]["calls"], int(rows[64]["page-faults"])) == ("2", faults(1000))


def test_memory_grows_with_neither_calls_nor_threads(here):
    rows, _ = run_case(here, "memory")
    assert [row["calls"] for row in rows] == ["1"] * 1000 + ["100000"] * 2


def test_a_region_across_fork_is_counted_once_on_each_side(here):
    rows, _ = run_case(here, "forks")
    child, parent = by_path(rows[:2]), by_path(rows[2:])
    assert (set(child), set(parent)) == ({"across", "across/child"}, {"before", "across"})
    assert (int(child["across"]["page-faults"]), child["across"]["note"]) == \
        (faults(1000), "region-forked")
    assert (int(parent["across"]["page-faults"]), parent["across"]["note"]) == (faults(3000, 99), "")


def test_rows_are_deltas_and_open_regions_count_up_to_the_end(here):
    rows, _ = run_case(here, "failed_exec")
    assert [(row["calls"], int(row["page-faults"]), row["note"]) for row in rows] == [
        ("1", faults(1000), "region-open"), ("0", faults(2000), ""), ("1", faults(500), "region-open")]


def test_signal_handlers_may_call_in(here):
    rows, output = run_case(here, "signals")
    calls, handled = map(int, output.split())
    loop = by_path(rows)["loop"]
    assert (int(loop["calls"]), int(loop["page-faults"])) == (calls, faults(calls))
    assert total([row for row in rows if row["region"] == "handler"], "calls") == handled


def test_flushes_from_another_thread_lose_and_repeat_nothing(here):
    rows, _ = run_case(here, "flushes")
    assert len(rows) > 5
    assert total(rows, "page-faults") == pytest.approx(total(rows, "calls"), abs=20)


def test_a_reused_descriptor_is_never_read(here):
    found = by_path(run_case(here, "reused_descriptors")[0])
    assert (int(found["early"]["page-faults"]), found["early"]["note"]) == (faults(1000), "")
    assert (found["late"]["page-faults"], found["late"]["note"]) == ("", "fd-closed")


def test_pause_stops_events_in_every_thread_but_not_times(anyone):
    rows, _ = run_case(anyone, "pauses")
    assert [(row["region"], row["page-faults"] and int(row["page-faults"]), row["note"])
            for row in rows] == [
        ("worker", "", "paused"), ("worker", faults(3000), ""), ("paused", "", "paused"),
        ("partly", faults(1000), "paused"), ("counting", faults(2000), "")]
    assert all(int(row["wall_ns"]) > 100_000 for row in rows)
    while_paused, _, main = anyone.rows(scope="thread")
    assert (while_paused["page-faults"], while_paused["note"]) == ("", "paused")
    assert (int(main["page-faults"]), main["note"]) == (faults(3000, 150), "paused")


def test_pcrun_can_start_paused(here):
    here.pcrun("--paused", "-e", "page-faults", "-o", "r.csv", here.product.subject("regions.c"),
               "starts_paused")
    assert total(here.rows(scope="thread"), "page-faults") == faults(1000)


def test_read_and_reset(anyone):
    rows, output = run_case(anyone, "reads", events="page-faults,context-switches")
    thread, switches, region = [line.split() for line in output.splitlines()]
    assert (thread[0], int(thread[1]), thread[2]) == ("page-faults", faults(1000), "1")
    assert switches[0] == "context-switches" and int(switches[1]) >= 1
    assert int(region[1]) == int(rows[0]["page-faults"]) == faults(400) and rows[0]["calls"] == "2"
    assert total(anyone.rows(scope="thread"), "page-faults") == faults(4900, 150)


def test_an_event_that_is_not_counted_is_empty_and_reads_as_not_measured(here):
    result = here.run(here.product.subject("regions.c"), "reads",
                      env=here.shim_env(events="page-faults,no-such-event"))
    assert result.stdout.splitlines()[1] == "no-such-event 0 0"
    [row] = here.rows("r.regions.csv")
    assert (row["no-such-event"], row["note"]) == ("", "unknown-event")


def test_switches_are_counted_without_privilege(unprivileged):
    rows, _ = run_case(unprivileged, "shapes", events="context-switches")
    assert 1 <= int(by_path(row for row in rows if row["region"] == "sleep")["sleep"]
                    ["context-switches"]) <= 5


def test_scope_guard_ends_its_region_on_an_exception(here):
    program = here.product.subject("regions_guard.cpp", compiler=need_program("g++"))
    table = here.pcrun("-e", "page-faults", "-o", "r.csv", program).stderr
    inner = by_path(here.rows("r.regions.csv"))["outer/inner"]
    assert (inner["calls"], int(inner["page-faults"]), inner["note"]) == ("3", faults(3000), "")
    assert "outer" in table and "inner" in table


def test_fortran_module(here):
    here.run(need_program("gfortran"), "-std=f2008", "-Wall", "-Werror", "-no-pie", "-o", "program",
             ROOT / "include/pcshim.f90", ROOT / "tests/subjects/regions_module.f90")
    assert here.run("./program").stdout.split() == ["0", "0", "F"]
    output = here.run("./program", env=here.shim_env(events="task-clock")).stdout
    assert output.split() == ["-36", "1", "task-clock", "T"]
    assert by_path(here.rows("r.regions.csv"))["outer/inner"]["calls"] == "3"


def test_python_finds_the_calls_by_name(here):
    script = "import ctypes; s = ctypes.CDLL(None); s.pcshim_region_begin(b'p'); s.pcshim_region_end(b'p')"
    here.run(need_program("python3"), "-c", script, env=here.shim_env())
    assert [(row["region"], row["calls"]) for row in here.rows("r.regions.csv")] == [("p", "1")]
