"""What the table says about reports whose every figure is known."""
import re
import string

import pytest

from support.reports import MS, S, cells, energy, region, save, thread, unattributed, unwrapped

pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized]

DEFAULT = ["cycles", "instructions", "cache-references", "cache-misses", "branch-misses",
           "page-faults"]


def table(here, rows, *options):
    if rows:
        save(here / "r.csv", rows)
    output = here.pcshim("report", *options, ".").stdout
    assert max(map(len, output.splitlines())) <= 100, output
    return output


def test_pools_fold_and_ratios_come_from_sums(here):
    rows = [thread(f"pool-1-thread-{n}", n * S,
                   dict(zip(DEFAULT, [n * S, n * n * S, 1000, 100 * n, 7, 2000])))
            for n in (1, 2, 3)]
    rows += [thread(f"C{n} CompilerThre", S, dict.fromkeys(DEFAULT, 5)) for n in (1, 2)]
    output = table(here, rows)
    assert cells(output, "pool-1-thread-*") == {
        "n": "3", "CPU time": "6.00 s", "share": "75.0%", "busy": "20.0%",
        "instructions": "14.00 G", "IPC": "2.33",
        "cache miss": "20.0%", "page-faults": "6,000", "max/mean": "1.50x"}
    assert cells(output, "C1 CompilerThre")["n"] == cells(output, "C2 CompilerThre")["n"] == "1"
    assert cells(output, "total")["CPU time"] == "8.00 s"


def test_unnamed_threads_are_told_apart_by_entry(here):
    output = table(here, [thread("python3", S, program="python3", entry=entry)
                          for entry in ("main", "libz.so+0x10", "libz.so+0x10", "(unknown)")])
    assert [cells(output, f"python3 ({entry})")["n"]
            for entry in ("main", "libz.so+0x10", "unknown")] == ["1", "2", "1"]
    assert "1 process, 4 threads" in output


def test_minor_pools_share_a_line_unless_all_are_asked_for(here):
    rows = [thread("busy", 100 * S)] + [thread(name, MS) for name in string.ascii_letters[:20]]
    assert cells(table(here, rows), "15 more")["CPU time"] == "15.0 ms"
    assert cells(table(here, None, "--top", "2"), "19 more")["n"] == "19"
    assert "more" not in table(here, None, "--top", "all")


def test_columns_that_nothing_counted_are_left_out_and_explained_once(here):
    events = {"cycles": "", "instructions": "", "page-faults": 0}
    output = table(here, [thread(name, S, events, note="denied") for name in "ab"])
    assert cells(output, "a")["page-faults"] == "0"
    assert output.count("cycles") == 1 and "IPC" not in output
    assert "Not counted: cycles, instructions (the kernel denied access" in unwrapped(output)


def test_each_gap_gets_its_own_reason(here):
    output = table(here, [
        thread("a", S, {"cycles": "", "page-faults": 5}, note="unsupported"),
        thread("b", S, {"cycles": "", "page-faults": ""}, note="unsupported no-fds")])
    assert "1 of 2 threads: page-faults (no descriptor was left for the counter)" in unwrapped(output)
    assert "Not counted: cycles (this CPU, hypervisor or kernel does not offer the event)" \
        in unwrapped(output)


def test_a_partial_sum_does_not_pass_for_a_total(here):
    output = table(here, [thread("a", S, {"cycles": 100, "instructions": 300}),
                          thread("b", S, {"cycles": 100, "instructions": ""}, note="never-ran")])
    assert cells(output, "b")["instructions"] == "-"
    total = cells(output, "total")
    assert (total["cycles"], total["instructions"], total["IPC"]) == ("200", ">=300", "-")
    assert ">= marks a partial sum" in output


@pytest.mark.parametrize("lost_ms, faults, coverage", [(2, "10", "99.8%"), (1000, ">=10", "50.0%")])
def test_coverage(here, lost_ms, faults, coverage):
    output = table(here, [thread(), unattributed(lost_ms * MS)])
    assert cells(output, "total")["page-faults"] == faults
    assert f"cover {coverage}" in output


def test_programs_counted_from_outside_keep_their_name_and_counts(here):
    output = table(here, [unattributed(S, {"page-faults": 77}, "outside", program="static")])
    assert cells(output, "static (from outside)")["page-faults"] == "77"
    assert "1 process" in output and "Not counted" not in output


def test_only_multiplexed_counts_are_marked(here):
    output = table(here, [thread("a", S, {"cycles": 200, "instructions": 100, "page-faults": 3},
                                 note="multiplexed", counted_pct=50)])
    line = cells(output, "a")
    assert (line["cycles"], line["IPC"], line["page-faults"]) == ("~200", "~0.50", "3")
    assert "as little as 50.0%" in unwrapped(output)


def test_an_event_that_never_ran_is_no_estimate_from_none_of_the_time(here):
    output = table(here, [thread("a", S, {"cycles": 200, "instructions": ""}, note="never-ran multiplexed", counted_pct=0)])
    assert cells(output, "a")["cycles"] == "~200" and "as little as" not in unwrapped(output)


def test_raw_columns_tell_which_event_was_multiplexed(here):
    events = {}
    for name, running in (("cycles", 100), ("branches", 50)):
        events.update({name: 200, f"{name}.raw": 2 * running, f"{name}.enabled_ns": 100,
                       f"{name}.running_ns": running})
    output = table(here, [thread("a", S, events, note="multiplexed", counted_pct=50)])
    assert (cells(output, "a")["cycles"], cells(output, "a")["branches"]) == ("200", "~200")
    assert ".raw" not in output


def test_every_named_event_and_ratio_is_shown_within_the_width(here):
    events = {"branches:u": 1000, "branch-misses:u": 25, "L1-dcache-loads": 400,
              "L1-dcache-load-misses": 100, "instructions": 10000, "iTLB-load-misses": 30,
              "cycles": 5000, "stalled-cycles-backend": 1000, "MEM_LOAD_RETIRED:L3_MISS": 9}
    line = cells(table(here, [thread("a", S, events)]), "a")
    assert {name: line[name] for name in events} == {k: f"{v:,}" for k, v in events.items()}
    assert [line[title] for title in ("branch miss:u", "L1D miss", "iTLB MPKI", "back stall")] \
        == ["2.5%", "25.0%", "3.00", "20.0%"]


def test_a_thread_runs_waits_or_sleeps(here):
    output = table(here, [thread("a", 2 * S, {"runqueue-wait": 3 * S}),
                          unattributed(5 * MS, {"runqueue-wait": ""})])
    for label in ("a", "total"):
        line = cells(output, label)
        assert [line[name] for name in ("runqueue-wait", "running", "waiting", "asleep")] \
            == ["3.00 s", "20.0%", "30.0%", "50.0%"]


def test_names_cannot_drive_the_terminal_or_break_the_columns(here):
    output = table(here, [thread("\x1b[2Ja\nb", command="x\x1b]0;y\x07" + "z" * 300),
                          thread("工作线程"), thread("=1+a")])
    assert not re.search("[\x00-\x09\x0b-\x1f]", output)
    assert cells(output, "=1+a")["n"] == "1"
    wide, plain = (next(line for line in output.splitlines() if name in line)
                   for name in ("工作线程", "=1+a"))
    assert len(wide) + 4 == len(plain)


def test_ranks_get_their_spread_outliers_and_absentees(here):
    for rank in set(range(12)) - {3, 4, 11}:
        save(here / f"job.r{rank}.csv", [thread(cpu_ns=(4 if rank == 7 else 1) * S, entry="main",
                                                rank=rank, ranks=12, host=f"node{rank // 4}")])
    for options in ((), ("--by", "rank")):
        output = table(here, None, *options)
        assert [cells(output, name)["CPU time"] for name in ("min", "mean", "max")] \
            == ["1.00 s", "1.33 s", "4.00 s"]
        assert "Outlier in CPU time (median 1.00 s): rank 7 on node1, 4.00 s (4.00x)." in output
        assert "3 of 12 ranks are missing: 3-4, 11." in output
    assert cells(table(here, None, "--by", "name"), "app")["busiest"] == "rank 7"


def test_the_launcher_is_no_rank(here):
    rows = [thread("mpirun", 9 * S, program="mpirun", pid=7)]
    output = table(here, rows + [thread(rank=rank, ranks=3) for rank in range(3)], "--by", "rank")
    assert cells(output, "(launcher)")["CPU time"] == "9.00 s"
    assert cells(output, "rank 0")["CPU time"] == cells(output, "max")["CPU time"] == "1.00 s"
    assert "Outlier" not in output and "missing" not in output


def test_regions_form_a_tree_with_their_imbalance(here):
    save(here / "r.regions.csv", [
        region("up", 3 * S, 1, calls=5), region("up", S, 2, calls=5),
        region("down", S, 1), region("down", S, 2), region("down", 2 * S, 2),
        region("barrier", 2 * S, 2, parent="up")])
    for options in ((), ("--by", "region")):
        output = table(here, [thread()], *options)
        up, down = cells(output, "up"), cells(output, "down")
        assert [up[name] for name in ("n", "calls", "time", "min", "max", "max/mean", "slowest")] \
            == ["2", "10", "4.00 s", "1.00 s", "3.00 s", "1.50x", "tid 1"]
        assert (down["n"], down["max"], down["slowest"]) == ("2", "3.00 s", "tid 2")
        assert re.search(r"\n  up .*\n    barrier ", output)


def test_time_at_barriers_follows_its_region(here):
    save(here / "r.regions.csv", [region(name, seconds * S, 1, parent) for parent, name, seconds in [
        ("", "a (wait)", 9), ("", "b", 8), ("", "a", 7), ("a", "c (wait)", 3), ("a", "c", 2)]])
    assert re.findall(r"^  ( *[abc](?: \(wait\))?) ", table(here, None), re.M) \
        == ["b", "a", "  c", "  c (wait)", "a (wait)"]


def test_imbalance_between_ranks_is_apart_from_that_between_threads(here):
    save(here / "r.regions.csv", [region("solve", seconds * S, tid, rank=rank, ranks=2)
                                  for rank in (0, 1) for tid, seconds in ((1, 3), (2, 1))])
    line = cells(table(here, None, "--by", "region"), "solve")
    assert (line["max/mean"], line["of ranks"]) == ("1.50x", "1.00x")


def test_energy_counts_once_for_each_host_and_domains_are_not_added(here):
    save(here / "r.energy.csv", [
        energy("package", 500 * 10**6, pid=1),
        energy("package", 200 * 10**6, pid=2, at=1, wall_ns=4 * S),
        energy("package", 100 * 10**6, pid=3, at=10),
        energy("package", 300 * 10**6, pid=4, host="other"),
        energy("dram", 40 * 10**6, pid=1)])
    output = table(here, [thread()])
    assert [cells(output, "package")[name] for name in ("hosts", "joules", "mean watts")] \
        == ["2", "900.00 J", "60.00 W"]
    assert cells(output, "dram")["mean watts"] == "4.00 W"
    assert "whole machine" in output and "940" not in output and "covers only" not in output


def test_energy_that_ends_before_the_run_says_so(here):
    save(here / "r.energy.csv", [energy("package", 10**6, wall_ns=3 * S)])
    assert "Energy covers only 3.00 s of the run's 10.00 s." in table(here, [thread()])


def test_runs_get_a_table_each_or_one_line_each(here):
    rows = [thread(run="first"), thread(cpu_ns=2 * S, run="second", at=60)]
    assert re.findall(r"(\S+) s CPU.*\nrun (\w+)", table(here, rows)) \
        == [("1.00", "first"), ("2.00", "second")]
    assert cells(table(here, None, "--by", "run"), "second")["CPU time"] == "2.00 s"
