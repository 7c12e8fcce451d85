"""Event lists as users type them: their columns, their counts, and their mistakes."""
import re
from pathlib import Path

import pytest

from support.machines import need_x86_libpfm, pmu, write_sysfs
from support.needs import FULL, machine_lacks, need_file, need_program
from support.product import named


def event_columns(row):
    return list(row)[list(row).index("note") + 1:]


def count(place, events, *jobs, **settings):
    result = place.run(place.product.subject("events-work.c"), *jobs,
                       env=place.shim_env(events=events, **settings))
    return place.rows(scope="thread"), result.stderr


@pytest.mark.parametrize("events, columns", [
    (" CPU-cycles:u , faults,CS, ", "cycles:u page-faults context-switches"),
    ("cycles,cpu-cycles,cycles:ku,cycles", "cycles cycles#2 cycles:uk cycles#3"),
    ("l1d-misses,branch-instructions,papi_tot_ins", "L1-dcache-load-misses branches PAPI_TOT_INS"),
    ("{faults,r01c2},{ cycles , r1 , }:u", "page-faults r01c2 cycles:u r1:u"),
    ("software/config=2/u,software/config=2,name=mine/,faults/name='a,b:c'/", "software/config=2/u mine a,b:c"),
    ("branch-misses,@branch,@sched,cs,cs",
     "branch-misses branches runqueue-wait context-switches cpu-migrations context-switches#2"),
    ("@Sched:u", "runqueue-wait context-switches:u cpu-migrations:u"),
])
def test_columns(here, events, columns):
    assert event_columns(count(here, events)[0][0]) == columns.split()


@pytest.mark.parametrize("events, message", [
    ("cache-mises", "unknown event 'cache-mises'; did you mean 'cache-misses'?"),
    ("cycles,intsructions:u", "did you mean 'instructions'?"),
    ("page_faults", "did you mean 'page-faults'?"),
    ("dTLB-load-mises", "did you mean 'dTLB-load-misses'?"),
    ("PAPI_TOT_CYCS", "did you mean 'PAPI_TOT_CYC'?"),
    ("cachemisses", "did you mean 'cache-misses'?"),
    ("brnach-miss", "did you mean 'branch-misses'?"),
    ("PAPI_FDV_INS", "only PAPI's common presets"),
    ("@cahce", "did you mean '@cache'?"),
    ("sched:sched_swich", "did you mean 'sched:sched_switch'?"),
    ("mem-lods", "did you mean 'mem-loads'?"),
    ("cpuu/event=1/", "no PMU 'cpuu'; did you mean 'cpu'?"),
    ("cpu/evnt=1/", "position 5 of the list: cpu has no term or event 'evnt'; did you mean 'event'?"),
    ("duration_time", "every row has wall_ns"),
    ("zzzzzzzz", "unknown event 'zzzzzzzz'"),
    ("cycles,,faults", "position 8: an event is missing"),
    ("cycles faults", "position 8: a comma is missing"),
    ("faults,{cycles,cs", "position 8: this { is never closed"),
    ("faults}", "position 7: this } closes no group"),
    ("{cs,{faults}}", "position 5: groups do not nest"),
    ("{}", "position 2: an event is missing"),
    ("{cs}:ux", "position 7: unknown modifier"),
    ("cs,cpu/event=0x3c", "position 7: this / is never closed"),
    ("cs,cycles:uz", "position 12 of the list: unknown modifier"),
    ("cycles:", "position 8 of the list: missing modifier"),
    ("msr/tsc/period=1:freq=2", "position 18"),
    ("cpu/event=0x100/", "position 11 of the list: the value is too large for event"),
    ("cpu/event=0x10000000000000000/", "position 11 of the list: this is no 64-bit number"),
    ("cpu/needs-mask/", "it needs a value: cpu/needs-mask,umask=N/"),
    ("cpu/event=1,name=tid/", "position 18 of the list: the report has such a column"),
    ("mem:0x10/3x", "position 10"),
    ("mem:0x10:wx", "position 11"),
    ("cs\x1b[2J", "position 3: a control character"),
    ("cs," * 65, "position 193: the limit is 64 events"),
    ("cs," * 60 + "@cache", "the limit is 64 events"),
    ("x" * 100000, "the limit is 4096 bytes"),
    ("cpu/" + "edge," * 40 + "/", "give a shorter one with name="),
], ids=lambda value: ascii(value[:30]))
def test_mistakes_are_refused_before_the_program_starts(here, events, message):
    result = here.pcrun("--sysfs", write_sysfs(here / "sys", "intel"), "-e", events, "touch", "ran",
                        status=125)
    assert message in result.stderr and result.stderr.count("\n") == 1 and "\x1b" not in result.stderr
    assert not (here / "ran").exists()


def refusal(place, event, model, machine="intel"):
    return place.pcrun("--sysfs", write_sysfs(place / machine, machine), "-e", event, "true", status=125,
                       env={"LIBPFM_FORCE_PMU": model}).stderr


def test_a_suggestion_is_never_another_event(anyone):
    """Each of these is a real event elsewhere, and within two letters of one that is known here."""
    need_x86_libpfm()
    for event in """L4-misses L3-loads L3-load-misses L2-stores L2-store-misses L1-icache-stores iTLB-stores
            mem-stores cpu/mem-stores/ cpu_atom/event=1/ uncore_imc/event=1/ syscalls:sys_enter_writev
            syscalls:sys_exit_write sched:sched_waking MEM_LOAD_RETIRED:L4_MISS L2_RQSTS:ALL_HWPF
            ITLB_LOAD_MISSES:WALK_COMPLETED BR_INST_RETIRED:NEAR_NTAKEN UOPS_DISPATCHED_PORT:PORT_8
            MEM_LOAD_L3_HIT_RETIRED:XSNP_HITE""".split():
        assert "did you mean" not in refusal(anyone, event, "skl"), event


def test_no_papi_preset_is_taken_for_another(anyone):
    header = need_file("/usr/include/papiStdEventDefs.h", "libpapi-dev")
    presets = set(re.findall(r"^#define (PAPI_\w+) +\(\1_idx", Path(header).read_text(), re.M))
    answers = {name: anyone.pcshim("list", "--attr", name, status=None).stderr for name in presets}
    unknown = [text for text in answers.values() if "unknown event" in text]
    assert len(unknown) > 50 and not [text for text in unknown if "did you mean" in text]


@pytest.mark.parametrize("model", ["perf", "ix86arch"])
def test_a_vendors_name_on_a_cpu_that_libpfm_does_not_know(anyone, model):
    """libpfm4 offers ix86arch on every Intel CPU."""
    need_x86_libpfm()
    forced = {"LIBPFM_FORCE_PMU": model}
    for event in "RETIRED_INSTRUCTIONS", "mem_load_retired.l3_miss:u", "L2_RQSTS:MISS":
        assert "this one does not know the CPU" in refusal(anyone, event, model), event
        without_tracefs = anyone.pcrun("--sysfs", ".", "-e", event, "true", status=125, env=forced)
        assert "this one does not know the CPU" in without_tracefs.stderr, event
    preloaded = anyone.run("true", env={**anyone.shim_env(events="L2_RQSTS:MISS"), **forced})
    assert "this one does not know the CPU" in preloaded.stderr
    assert "libpfm4" not in refusal(anyone, "cache-mises", model) + refusal(anyone, "NO_SUCH_EVENT", "skl")


def test_a_mistyped_vendor_name_gets_the_nearest(here):
    need_x86_libpfm()
    for typed in "MEM_LOAD_RETIRD:L3_MISS", "skl::mem_load_retired.l3_mis:u":
        result = here.pcrun("-e", typed, "true", status=125, env={"LIBPFM_FORCE_PMU": "skl"})
        assert "did you mean 'MEM_LOAD_RETIRED:L3_MISS'?" in result.stderr
    result = here.pcrun("--strict", "-e", "nhm::INST_RETIRED:ANY_P", "--sysfs",
                        write_sysfs(here / "sys", "intel"), "true", status=125,
                        env={"LIBPFM_FORCE_PMU": "skl"})
    assert "another CPU model" in result.stderr


def test_without_tracefs_only_a_likely_tracepoint_passes(here):
    assert "tracefs cannot be read" in here.pcrun("--sysfs", ".", "-e", "no:such", "true", status=125).stderr
    assert "tracefs is not mounted" in here.pcrun("--sysfs", ".", "-e", "sched:sched_switch,faults", "true").stderr


def test_under_the_shim_a_mistake_costs_only_its_column(anyone):
    rows, stderr = count(anyone, "cache-mises,page-faults,cycles:z")
    assert [bool(rows[0][name]) for name in event_columns(rows[0])] == [False, True, False]
    assert rows[0]["note"] == "unknown-event" and stderr.count("\n") == 1


def test_the_most_events_all_count(anyone):
    [row], _ = count(anyone, "page-faults," * 64)
    assert len({row[name] for name in event_columns(row)}) == 1 and int(row["page-faults#64"]) > 0


def test_a_sampling_period_does_not_disturb_a_count(anyone):
    [row], _ = count(anyone, "faults,faults:period=3,faults:freq=99,faults:pp")
    assert len({row[name] for name in event_columns(row)}) == 1 and int(row["page-faults"]) > 0


def test_a_scale_from_sysfs_applies(anyone):
    sysfs = write_sysfs(anyone / "sys", {"memory": pmu(1, {"event": "config:0-7"}, {
        "bytes": "event=2", "bytes.scale": "4.096e3", "bytes.unit": "B"})})
    [row], _ = count(anyone, "faults,memory/bytes/", sysfs=sysfs)
    assert int(row["memory/bytes/"]) == 4096 * int(row["page-faults"]) > 0


@pytest.mark.parametrize("user", ["unprivileged", "here"] if FULL else ["unprivileged"])
def test_a_breakpoint_counts_each_threads_stores(request, user):
    """Root's breakpoints also fire inside the kernel."""
    rows, _ = count(request.getfixturevalue(user), "mem:0x10000000/8:w", "store-1000", "store-7", "call-5")
    if "unsupported" in rows[0]["note"]:
        machine_lacks("hardware breakpoints")
    assert [named(rows, name)["mem:0x10000000/8:w"] for name in ("store-1000", "store-7", "call-5")] == \
        ["1000", "7", "0"]


def test_events_that_cannot_count_a_thread_are_empty(here):
    sysfs = write_sysfs(here / "sys", {"uncore_x": pmu(1, cpumask="0"), "intel_pt": pmu(1)})
    [row], _ = count(here, "uncore_x/config=2/,intel_pt/config=2/,cs:u,migrations:u", sysfs=sysfs)
    assert [row[name] for name in event_columns(row)] == [""] * 4
    assert set(row["note"].split()) == {"unsupported", "kernel-only"}


def test_a_clock_with_a_mode_is_marked(anyone):
    [row], _ = count(anyone, "task-clock:u")
    assert row["note"] == "unfiltered" and int(row["task-clock:u"]) > 0


@pytest.mark.parametrize("events", ["cache-misses,faults", "cycles,r1a8,faults"])
def test_a_hypervisors_constant_zeros_are_not_reported(here, events):
    here.run(here.product.subject("events-dead-pmu.c"), "/usr/bin/env",
             *(f"{name}={value}" for name, value in here.shim_env(events=events).items()), "true")
    [row] = here.rows(scope="thread")
    *hardware, faults = (row[name] for name in event_columns(row))
    assert set(hardware) == {""} and int(faults) > 0 and row["note"] == "unsupported"


def test_sched_tells_waiting_from_sleeping(anyone):
    result = anyone.pcrun("-e", "@sched", "-o", "r.csv", anyone.product.subject("events-crowded.c"))
    busy = [row for row in anyone.rows() if row["name"] == "busy"]
    # Sharing a CPU, even the first to end has waited for the other two.
    assert len(busy) == 3 and sum(int(row["runqueue-wait"]) for row in busy) > 250e6
    for row in busy:
        assert int(row["runqueue-wait"]) + int(row["cpu_ns"]) <= int(row["wall_ns"]) * 1.02
    asleep = named(anyone.rows(), "asleep")
    assert int(asleep["wall_ns"]) - int(asleep["runqueue-wait"]) - int(asleep["cpu_ns"]) > 280e6
    assert "waiting" in result.stderr


def test_a_tree_of_processes_loads_libpfm_once(here):
    need_file("/usr/include/perfmon/pfmlib.h", "libpfm4-dev")
    here.run(need_program("strace"), "-f", "-o", "calls", "-e", "trace=openat", here.product.pcrun,
             "-o", "r.csv", "-e", "PERF_COUNT_SW_PAGE_FAULTS", "sh", "-c", "/bin/true; /bin/true")
    assert len(re.findall(r"libpfm\.so.* = \d", (here / "calls").read_text())) == 1
    assert len([row for row in here.rows(scope="thread") if row["PERF_COUNT_SW_PAGE_FAULTS"]]) >= 3
