"""Counters, regions and samples where an x86 PMU is full, shared, partial or hybrid."""
import re

import pytest

from support.product import named
from support.regions import by_path, notes
from support.samples import parse_folded, percent
from support.stand_ins import rate

HARDWARE = ["cycles", "instructions", "cache-references", "cache-misses", "branch-misses"]
METRICS = ["topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"]
TOP_DOWN = ",".join(METRICS)
TEN_CODES = ",".join(f"r{code}c7" for code in range(1, 11))
NINE = "slots,cycles,instructions,r1c7,r2c7,r3c7,r4c7,r5c7,r6c7"  # more than a small core has

# count NAME EVENTS COMMAND...   runs it under the shim, into out/NAME.csv; $AS is put before it
# run NAME ARGUMENT...           the same with pcrun
# opens NAME COMMAND...          keeps the command's number of openings, and of first ones
PRELUDE = """
count() { n=$1 e=$2; shift 2
          $AS env PCSHIM_EVENTS="$e" PCSHIM_OUTPUT=out/$n.csv LD_PRELOAD=$SHIM "$@" >out/$n.log 2>&1; }
run() { n=$1; shift; $AS ./pcshim run -o out/$n.csv "$@" >out/$n.log 2>&1; }
opens() { file=out/$1.opens; shift; at=/sys/module/stand_in/parameters
          echo 0 >$at/opens; echo 0 >$at/first_opens; "$@"; cat $at/opens $at/first_opens >$file; }
"""

SCRIPTS = {
    "skylake": """
AS="perf stat -a -o /dev/null -e cycles,instructions,branches,branch-misses"
count beside '' ./events-work loop-200 loop-201
AS=
count pinned r1c7:D,r2c7:D,r4c7:D,r8c7:D,r10c7:D,instructions ./regions_loop
run pinned-static -e r1c7:D,r2c7:D,r4c7:D,r8c7:D,r10c7:D,instructions ./static-work loop-10
count beside-own r1c7:D,r2c7:D,r4c7,r8c7,r10c7 ./events-work loop-100
run halved --sample 999hz,stack=0 ./events-work loop-100
run whole --sample 999hz,stack=0 -e instructions ./events-work loop-100
PCSHIM_SAMPLE=r20c7:D,stack=0 count evicted r1c7:D,r2c7:D,r4c7:D,r8c7:D ./events-work loop-10
AS="perf stat -a -o /dev/null -e r1c7:D,r2c7:D,r4c7:D,r8c7:D"
run evicted-outside --sample r20c7:D,stack=0 -e page-faults ./events-work loop-10
AS=
count true-zero r3c,r0100 ./events-work loop-10
""",
    "zen": """
AS="perf stat -a -o /dev/null -e r1,r2,r4,r5,r6"
count crowded '' ./events-work loop-40 loop-41
AS="perf stat -x, -o out/wrapper -e instructions,r1,r2,r4,r5"
count wrapped '' ./events-work loop-200
""",
    "cloud": """
count default '' ./regions_loop
count vendor r412e,LLC-loads,branches ./events-work loop-10
PCSHIM_INTERVAL=10ms count intervals '' ./events-work loop-40
run static ./static-work loop-10
run sampled --sample cache-misses ./events-work loop-10
run sampled-raw --sample r412e ./events-work loop-10
opens long count long cycles,instructions,r1c7,r2c7,r4c7,r8c7,r10c7,r20c7 ./events-work loop-1
opens list ./pcshim list cache >/dev/null
./pcshim doctor >out/doctor-partial.log
""",
    "icelake": f"""
count metrics {TOP_DOWN} ./events-work loop-10
count slots-last {TOP_DOWN},cycles,slots ./regions_loop
count modes slots,topdown-retiring,topdown-fe-bound:u ./events-work loop-100
count long {TOP_DOWN},r1d1,r2d1,r4d1,r8d1,r10d1,slots ./events-work loop-100
run metrics-static -e {TOP_DOWN} ./static-work loop-10
run metric-sampled --sample topdown-retiring ./events-work loop-1
""",
    "hybrid": f"""
for cpu in 0 1; do
    AS="taskset $((1 << cpu))"
    opens default-$cpu count default-$cpu '' ./events-work loop-40
    count metrics-$cpu {TOP_DOWN} ./events-work loop-40
done
opens long count long cycles,instructions,{TEN_CODES} ./events-work loop-1
(export PCSHIM_PAUSED=1; opens paused count paused '' ./events-work loop-1)
opens named count named cpu/event=0xc0/,cycles,branches,branch-misses ./events-work loop-10
PCSHIM_SAMPLE=cycles@200000,stack=0 count library page-faults ./sampled libraries ./library
chmod a+r out/*.perf
run lacking --sample L1-dcache-load-misses -e page-faults ./events-work loop-10
AS="taskset 1"
count migrate {NINE} ./regions_migrate
""",
}


def stand_in_script(guest, machine):
    guest.add_subject("events-work.c", "-static")
    (guest.folder / "events-work").rename(guest.folder / "static-work")
    guest.add_subject("events-work.c", "-Wl,-z,now")
    if machine == "hybrid":
        guest.add_subject("sampled.c", "-shared", "-fPIC", "-DLIBRARY=loaded")
        (guest.folder / "sampled").rename(guest.folder / "library")
        guest.add_subject("sampled.c")
        guest.add_subject("regions_migrate.c")
    elif machine != "zen":
        guest.add_subject("regions_loop.c")
    return PRELUDE + SCRIPTS[machine]


def check_counts(row, machine, events, length, pmu=None, rel=0.02):
    for event in events:
        assert int(row[event]) == pytest.approx(length * rate(machine, event, pmu), rel=rel), event


def thread(guest, name, thread_name):
    return named(guest.rows(f"{name}.csv"), thread_name)


def outside(guest, name):
    [row] = [row for row in guest.rows(f"{name}.csv") if "outside" in notes(row) and row["entry"] != "main"]
    return row


def long_region(guest, name):
    return by_path(guest.rows(f"{name}.regions.csv")[2:])["long"]  # the forked child's come first


def message(guest, name):
    return " ".join(guest.text(f"{name}.log").split())


def opens(guest, name):
    return tuple(map(int, guest.text(f"{name}.opens").split()))


def test_events_that_a_hypervisor_holds_at_0_are_empty_in_every_kind_of_row(stand_in):
    cloud = stand_in("cloud")
    intervals = [row for row in cloud.rows("intervals.intervals.csv") if row["name"] == "loop-40"]
    assert len(intervals) >= 4
    for row in [*cloud.rows("default.csv"), long_region(cloud, "default"), outside(cloud, "static"), *intervals]:
        assert (row["cache-references"], row["cache-misses"]) == ("", "") and "stuck-zero" in notes(row)
    check_counts(long_region(cloud, "default"), "cloud", ["cycles", "branch-misses"], 50e6)


def test_so_are_they_under_any_name(stand_in):
    row = thread(stand_in("cloud"), "vendor", "loop-10")
    assert (row["r412e"], row["LLC-loads"], row["note"]) == ("", "", "stuck-zero")
    check_counts(row, "cloud", ["branches"], 10e6)


def test_the_doctor_tells_of_a_partial_pmu(stand_in):
    assert "the hypervisor holds some at 0" in message(stand_in("cloud"), "doctor-partial")


def test_a_whole_pmu_keeps_its_zeros(stand_in):
    row = thread(stand_in("skylake"), "true-zero", "loop-10")
    assert (row["r0100"], row["note"]) == ("0", "")


def test_sampling_such_an_event_names_the_cause(stand_in):
    assert "cannot sample cache-misses: the hypervisor" in message(stand_in("cloud"), "sampled")
    assert "r412e stayed at 0" in message(stand_in("cloud"), "sampled-raw")


def test_a_pinned_event_with_no_counter_is_empty(stand_in):
    skylake = stand_in("skylake")
    for row in skylake.rows("pinned.csv")[-1], long_region(skylake, "pinned"), outside(skylake, "pinned-static"):
        cells = [row[f"r{code}c7:D"] for code in (1, 2, 4, 8, 10)]
        assert cells[4] == "" and all(int(cell) > 0 for cell in cells[:4])
        assert "never-ran" in notes(row)
    for name in "evicted", "evicted-outside":
        assert "is not sampled, and others may not be: no counter is free" in message(skylake, name)


def test_groups_fit_beside_the_lists_own_pinned_events(stand_in):
    row = thread(stand_in("skylake"), "beside-own", "loop-100")
    for column, code in ("r1c7:D", 0x1c7), ("r4c7", 0x4c7), ("r8c7", 0x8c7), ("r10c7", 0x10c7):
        assert int(row[column]) == pytest.approx(100e6 * rate("skylake", code), rel=0.02)


def test_groups_fit_beside_a_machine_wide_perf(stand_in):
    for length in 200, 201:
        row = thread(stand_in("skylake"), "beside", f"loop-{length}")
        check_counts(row, "skylake", HARDWARE, length * 1e6)


def test_events_count_where_a_machine_wide_perf_fills_the_pmu(stand_in):
    for length in 40, 41:
        row = thread(stand_in("zen"), "crowded", f"loop-{length}")
        check_counts(row, "zen", HARDWARE, length * 1e6)
        assert row["note"] == ""


def test_a_perf_that_runs_the_program_keeps_its_turns(stand_in):
    check_counts(thread(stand_in("zen"), "wrapped", "loop-200"), "zen", HARDWARE, 200e6)
    shares = re.findall(r"^\d+,,\w+,\d+,([\d.]+)", stand_in("zen").text("wrapper"), re.M)
    assert len(shares) == 5 and min(map(float, shares)) > 10


def samples_and_share(guest, name):
    found = re.search(r"(\d+) samples of cycles(?:, from ([\d.]+)% of the time)?\.", message(guest, name))
    return int(found[1]), float(found[2] or 100)


def test_samples_beside_a_full_pmu_say_what_share_they_saw(stand_in):
    whole, all_of_it = samples_and_share(stand_in("skylake"), "whole")
    halved, share = samples_and_share(stand_in("skylake"), "halved")
    assert all_of_it == 100 and "had a counter" not in message(stand_in("skylake"), "whole")
    assert 40 < share < 60 and f"had a counter for only {share}%" in message(stand_in("skylake"), "halved")
    assert halved < 0.8 * whole


def test_top_down_metrics_get_slots_as_their_leader(stand_in):
    icelake = stand_in("icelake")
    for row, length in (thread(icelake, "metrics", "loop-10"), 10e6), (long_region(icelake, "slots-last"), 50e6):
        check_counts(row, "icelake", METRICS, length)
        assert row["note"] == ""
    check_counts(long_region(icelake, "slots-last"), "icelake", ["slots", "cycles"], 50e6)
    row = outside(icelake, "metrics-static")
    check_counts(row, "icelake", METRICS, 10e6, rel=0.05)
    assert int(row["topdown-retiring"]) / int(row["topdown-fe-bound"]) == pytest.approx(2, rel=0.01)
    assert "can count it, but not sample it" in message(icelake, "metric-sampled")


def test_metrics_stay_together_in_a_long_list(stand_in):
    row = thread(stand_in("icelake"), "long", "loop-100")
    check_counts(row, "icelake", [*METRICS, "slots"], 100e6)
    assert sum(int(row[metric]) for metric in METRICS) == pytest.approx(int(row["slots"]), rel=0.005)
    assert float(row["counted_pct"]) == pytest.approx(50, abs=5)  # two groups


def test_a_metric_of_another_mode_gets_its_own_leader(stand_in):
    row = thread(stand_in("icelake"), "modes", "loop-100")
    assert int(row["topdown-fe-bound:u"]) == pytest.approx(100e6 * rate("icelake", "topdown-fe-bound"), rel=0.02)
    assert row["note"] == "multiplexed"


@pytest.mark.parametrize("cpu, pmu", [(0, "cpu_core"), (1, "cpu_atom")])
def test_each_core_type_counts(stand_in, cpu, pmu):
    for name, events in ("default", HARDWARE), ("metrics", METRICS):
        row = thread(stand_in("hybrid"), f"{name}-{cpu}", "loop-40")
        check_counts(row, "hybrid", events, 40e6, pmu)
        assert row["note"] == ""


@pytest.mark.parametrize("name, kept", [("default-0", 10), ("default-1", 10), ("named", 8), ("paused", 10),
                                        ("long", 24)])
def test_a_hybrid_opens_at_most_twice_what_it_keeps(stand_in, name, kept):
    for_main_thread = opens(stand_in("hybrid"), name)[0] - kept  # less the one other thread's
    assert kept <= for_main_thread <= 2 * kept


@pytest.mark.parametrize("name", ["long", "list"])
def test_probing_never_lets_go_of_the_pmu(stand_in, name):
    all_opens, first_opens = opens(stand_in("cloud"), name)
    assert all_opens > 10 and first_opens == 1


def test_a_move_to_a_smaller_core_just_before_a_register_read(stand_in):
    hybrid = stand_in("hybrid")
    assert int(hybrid.text("migrate.log")) >= 4
    check_counts(by_path(hybrid.rows("migrate.regions.csv"))["steady"], "hybrid", ["instructions", "slots"],
                 12e6, rel=0.05)


def test_a_library_that_is_loaded_on_a_small_core_has_symbols(stand_in, here):
    folder = stand_in("hybrid").folder
    stacks = parse_folded(here.pcshim("flame", "--format", "folded", folder / "out/library.csv").stdout)
    assert percent(stacks, "[unknown]") < 5 and percent(stacks, "loaded") > 5


def test_a_core_type_that_lacks_the_sampled_event_shows_as_missed_time(stand_in):
    assert "L1-dcache-load-misses had a counter for only 0" in message(stand_in("hybrid"), "lacking")
