"""Counts and the doctor's findings on emulated PMUs. Each fixture is one boot."""
import re

import pytest

from support.machines import arm_pmu, write_sysfs
from support.product import named
from support.vm import Guest

# count NAME EVENTS JOB...   runs events-work under the shim, into out/NAME.csv and out/NAME.log
# note NAME COMMAND...       keeps a command's output in out/NAME.log
# $AS is put before either; it can drop privilege.
PRELUDE = """
count() { n=$1 e=$2; shift 2
          note $n env PCSHIM_EVENTS="$e" PCSHIM_OUTPUT=out/$n.csv LD_PRELOAD=$SHIM ./events-work "$@"; }
note() { n=$1; shift; $AS "$@" >out/$n.log 2>&1 || echo "status $?" >>out/$n.log; }
set_kernel() { echo $2 >/proc/sys/kernel/$1; }
NOBODY="nsenter -F -S 65534 -G 65534"
chmod 777 out
"""


def times(count, event):
    return ",".join([event] * count)


class Results:
    def __init__(self, guest):
        self.guest = guest

    def log(self, name):
        return (self.guest.folder / "out" / f"{name}.log").read_text()

    def row(self, name, thread):
        return named(self.guest.rows(f"{name}.csv"), thread)

    def cells(self, name, thread):
        """The event cells, in the order of the list; None where empty."""
        row = self.row(name, thread)
        return [int(cell) if cell else None for cell in list(row.values())[list(row).index("note") + 1:]]

    def finding(self, name, topic):
        [line] = re.findall(rf"^{topic}  +(.*)$", self.log(name), re.M)
        return " ".join(line.split())


def boot(tmp_path_factory, script, *options, arch="aarch64"):
    guest = Guest(tmp_path_factory.mktemp("guest"), arch)
    guest.add_product("pcshim")
    guest.add_subject("events-work.c", "-Wl,-z,now")
    guest.add_subject("events-caps.c")
    # The guest's PMU is type 8. The second core type has no driver, as if its CPUs were unused.
    write_sysfs(guest.folder / "big-little", {"armv8_big": arm_pmu(8, "0"), "armv8_little": arm_pmu(99, "1")})
    guest.run(PRELUDE + script, *options)
    return Results(guest)


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    return boot(tmp_path_factory, f"""
count exact instructions:u,INST_RETIRED:u,r8:u,inst_retired:u,armv8_pmuv3/event=8/u,cycles:u \\
    loop-40 loop-100
count twice {times(7, "cycles:u,instructions:u")} loop-100 loop-1
PCSHIM_RAW=1 count raw {times(12, "instructions:u")} loop-40
count too-wide '{{{times(7, "instructions")}}}:u' loop-100
count ratio cycles:u,{times(7, "r8:u")},instructions:u loop-40
count lacking cycles:u,r03,rc0,L1D_CACHE_REFILL,branch-misses,L2-misses,stalled-cycles-backend loop-10
PCSHIM_SYSFS=big-little count hybrid instructions:u,cycles:u,inst_retired:u loop-40
note pcrun ./pcshim run -v -e PAPI_TOT_CYC:u,PAPI_TOT_INS:u,INST_RETIRED:u -o out/pcrun.csv ./events-work loop-40
note list ./pcshim list
note doctor ./pcshim doctor
note pinned perf stat -a -e cycles:D,instructions:D ./pcshim doctor
note beside-pinned perf stat -a -e instructions:D env PCSHIM_EVENTS={times(6, "instructions:u")} \\
    PCSHIM_OUTPUT=out/beside-pinned.csv LD_PRELOAD=$SHIM ./events-work loop-40
count pinned-eight {times(8, "instructions:uD")} loop-10
AS="perf stat -a -o /dev/null -e cycles,instructions"
count beside-perf cycles:u,{times(6, "instructions:u")} loop-40 loop-41
AS="perf stat -a -o /dev/null -e {times(8, "instructions")}"
count crowded-out cycles:u,{times(6, "instructions:u")} loop-10 loop-11
AS=
note sampled ./pcshim run -e cycles,{times(6, "instructions")} --sample cycles@1000000,stack=0 ./events-work loop-40

# This kernel's watchdog cannot use the PMU, so a pinned counter plays its part.
echo 1 >/tmp/one; mount --bind /tmp/one /proc/sys/kernel/nmi_watchdog
note watchdog perf stat -a -e cycles:D ./pcshim doctor
note idle-watchdog ./pcshim doctor
umount /proc/sys/kernel/nmi_watchdog

PROBES=syscalls:sys_enter_getppid,sched:sched_switch,mem:0x10000000/8:w,context-switches,cpu-migrations
count unmounted $PROBES call-100
mount -t tracefs tracefs /sys/kernel/tracing
count probes $PROBES call-100 nap-7 store-50
count dropped instructions,cpu-migrations loop-1 user-65534 loop-40
note our-attr ./pcshim list --attr sched:sched_switch
note perfs-attr perf stat -vv -e sched:sched_switch true
AS=$NOBODY
note closed-tracefs ./pcshim doctor
count closed-tracefs-count $PROBES call-100
mount -o remount,mode=750,gid=65534 /sys/kernel/tracing
count user-probes $PROBES call-100 nap-7
count user instructions,instructions:k loop-40

for level in 1 2 3 4; do set_kernel perf_event_paranoid $level; note paranoid-$level ./pcshim doctor; done
count denied instructions,page-faults,context-switches nap-7
AS="./events-caps 0x2"; note no-caps ./pcshim doctor
AS="./events-caps 0x4000000002"; note perfmon-at-4 ./pcshim doctor
set_kernel perf_event_paranoid 2; note perfmon ./pcshim doctor
AS="$NOBODY unshare -r"; note namespace ./pcshim doctor

AS=$NOBODY
set_kernel perf_user_access 0; set_kernel perf_event_mlock_kb 0; rm /lib/libpfm.so.4
(ulimit -l 0; note bare ./pcshim doctor)
count no-libpfm instructions:u,r8:u,armv8_pmuv3/inst_retired/u,INST_RETIRED:u loop-40
""", "--shift", "1")


@pytest.fixture(scope="module")
def no_pmu(tmp_path_factory):
    return boot(tmp_path_factory, """
note doctor ./pcshim doctor
count counts cycles,cpu/event=0x11/,page-faults loop-1
set_kernel perf_event_paranoid 3; AS=$NOBODY; note denied ./pcshim doctor
umount -l /proc; AS=; note no-proc ./pcshim doctor
""", "--cpu", "neoverse-n1,pmu=off")


@pytest.fixture(scope="module")
def riscv(tmp_path_factory):
    return boot(tmp_path_factory, """
JOBS="pages-1000 pages-4000 pages-8000 loop-40"
count pages dTLB-load-misses,instructions $JOBS
count repeats dTLB-load-misses,instructions,dTLB-load-misses,instructions:u $JOBS
count lacking r1234,dTLB-load-misses,cache-misses,instructions $JOBS
note doctor ./pcshim doctor
AS=$NOBODY; count user dTLB-load-misses $JOBS
""", arch="riscv64")


def test_loops_show_their_length_by_every_kind_of_name(arm):
    *instructions, cycles = arm.cells("exact", "loop-40")
    assert instructions == pytest.approx([40e6] * 5, rel=1e-4) and min(instructions) >= 40e6
    assert cycles == pytest.approx(80e6, rel=1e-4)  # the guest takes two cycles an instruction
    assert arm.cells("exact", "loop-100")[:5] == pytest.approx([100e6] * 5, rel=1e-4)
    assert (arm.row("exact", "loop-40")["counted_pct"], arm.row("exact", "loop-40")["note"]) == ("100", "")


def test_pcrun_shows_what_names_became_and_their_ratio(arm):
    assert arm.cells("pcrun", "loop-40") == pytest.approx([80e6, 40e6, 40e6], rel=1e-4)
    assert "PAPI_TOT_INS:u: instructions, type=0 config=0x1" in arm.log("pcrun")
    assert re.search(r"IPC.*\n.* 0\.50\b", arm.log("pcrun"))


def test_twice_as_many_events_as_counters_give_close_estimates(arm):
    row = arm.row("twice", "loop-100")
    assert arm.cells("twice", "loop-100") == pytest.approx([200e6, 100e6] * 7, rel=0.01)
    assert row["note"] == "multiplexed" and 20 < float(row["counted_pct"]) < 60


def test_an_event_that_never_ran_is_empty(arm):
    cells = arm.cells("twice", "loop-1")
    assert None in cells and 0 not in cells and "never-ran" in arm.row("twice", "loop-1")["note"]


def test_raw_columns_show_the_scaling(arm):
    row = arm.row("raw", "loop-40")
    raw, enabled, running = (int(row[f"instructions:u#12.{part}"])
                             for part in ("raw", "enabled_ns", "running_ns"))
    assert 0.4 < running / enabled < 0.6
    assert int(row["instructions:u#12"]) == pytest.approx(raw * enabled / running, abs=1)


def test_a_group_that_could_never_run_is_split(arm):
    assert arm.cells("too-wide", "loop-100") == pytest.approx([100e6] * 7, rel=0.01)
    assert arm.cells("beside-pinned", "loop-40") == pytest.approx([40e6] * 6, rel=0.02)
    assert arm.row("beside-pinned", "loop-40")["note"] == "multiplexed"


def test_pinned_events_with_no_counter_are_empty(arm):
    assert arm.cells("pinned-eight", "loop-10") == [pytest.approx(10e6, rel=1e-3)] * 6 + [None] * 2
    assert arm.row("pinned-eight", "loop-10")["note"] == "never-ran"


@pytest.mark.parametrize("name, length", [("beside-perf", 40), ("beside-perf", 41),
                                          ("crowded-out", 10), ("crowded-out", 11)])
def test_a_list_that_fills_the_pmu_counts_beside_a_machine_wide_perf(arm, name, length):
    assert arm.cells(name, f"loop-{length}") == pytest.approx([2e6 * length] + [1e6 * length] * 6, rel=0.02)


def test_samples_beside_a_full_pmu_say_what_share_they_saw(arm):
    samples, share = re.search(r"(\d+) samples of cycles, from ([\d.]+)% of the time", arm.log("sampled")).groups()
    assert 40 < float(share) < 60
    assert int(samples) / float(share) * 100 == pytest.approx(80, rel=0.15)  # one for each million cycles


def test_the_sides_of_a_ratio_cover_the_same_time(arm):
    cycles, *others, instructions = arm.cells("ratio", "loop-40")
    assert len(set(others)) == 2  # there were two groups
    assert cycles / instructions == pytest.approx(2, rel=1e-6)


def test_events_that_the_pmu_does_not_implement_are_empty(arm):
    cycles, *others = arm.cells("lacking", "loop-10")
    assert cycles == pytest.approx(20e6, rel=1e-3) and others == [None] * 6
    assert set(arm.row("lacking", "loop-10")["note"].split()) == {"unsupported", "stuck-zero"}


def test_big_little_counts_on_a_kernel_that_cannot_aim_generic_events(arm):
    assert arm.cells("hybrid", "loop-40") == pytest.approx([40e6, 80e6, 40e6], rel=1e-4)
    assert arm.row("hybrid", "loop-40")["note"] == ""


def test_tracepoints_and_breakpoints_count(arm):
    calls, _, stores, _, _ = arm.cells("probes", "call-100")
    assert (calls, stores) == (100, 0) and arm.cells("probes", "store-50")[2] == 50
    _, traced_switches, _, switches, migrations = arm.cells("probes", "nap-7")
    assert 7 <= traced_switches == switches <= 9 and migrations == 0
    theirs = re.search(r"^\s+config\s+(0x\w+)", arm.log("perfs-attr"), re.M)[1]
    assert arm.log("our-attr").startswith(f"type=2 config={theirs} ")


def test_what_always_reads_0_in_user_mode_is_empty(arm):
    assert arm.cells("user-probes", "call-100")[:3] == [100, None, 0]
    *_, switches, migrations = arm.cells("user-probes", "nap-7")
    assert 7 <= switches <= 10 and migrations is None
    assert set(arm.row("user-probes", "nap-7")["note"].split()) == {"kernel-only", "from-rusage"}


def test_a_tracepoint_out_of_reach_leaves_the_others_counting(arm):
    for name, note in ("unmounted", "unsupported"), ("closed-tracefs-count", "denied"):
        assert arm.cells(name, "call-100")[:3] == [None, None, 0]
        assert note in arm.row(name, "call-100")["note"] and "tracefs" in arm.log(name)


def test_without_privilege_user_mode_counts(arm):
    assert arm.cells("user", "loop-40") == [pytest.approx(40e6, rel=1e-4), None]
    assert (arm.row("user", "loop-40")["mode"], arm.row("user", "loop-40")["note"]) == ("user", "denied")
    assert arm.cells("denied", "nap-7") == [None, None, pytest.approx(8, abs=2)]
    assert "kernel.perf_event_paranoid is 4" in arm.log("denied")


def test_threads_that_start_after_a_loss_of_privilege_count_user_mode(arm):
    assert [arm.row("dropped", name)["mode"] for name in ("loop-1", "loop-40")] == ["user+kernel", "user"]
    assert arm.cells("dropped", "loop-40") == [pytest.approx(40e6, rel=1e-4), None]


def test_generic_raw_and_sysfs_names_need_no_libpfm(arm):
    assert arm.cells("no-libpfm", "loop-40") == pytest.approx([40e6] * 4, rel=1e-4)


def test_list_tells_what_opens(arm):
    opens = dict(re.findall(r"^  (\S+) +(yes|no) ", arm.log("list"), re.M))
    assert {opens[name] for name in ("cycles", "INST_RETIRED", "armv8_pmuv3/inst_retired/")} == {"yes"}
    assert {opens[name] for name in ("branch-misses", "L1D_CACHE_REFILL", "L2-misses")} == {"no"}


def test_the_doctor_measures_the_pmu(arm):
    assert re.fullmatch(r"armv8_pmuv3\S*, type \d+, CPUs 0, version PMUv3", arm.finding("doctor", "core PMU"))
    assert arm.finding("doctor", "counters") == "yes 7 count at once, read 32 bits wide"
    assert arm.finding("doctor", "sampling") == "yes by a timer, and by hardware events"
    assert arm.finding("doctor", "user-space reads").startswith("yes")
    assert "watchdog" not in arm.log("doctor") + arm.log("pinned")


@pytest.mark.parametrize("log, topic, expected", [
    ("pinned", "counters", "yes 5 count at once"),
    ("pinned", "all counters", "no another program's pinned events hold 2 of 7"),
    ("watchdog", "all counters", "no the NMI watchdog holds .* kernel.nmi_watchdog=0"),
    ("idle-watchdog", "all counters", "yes the NMI watchdog is on, but holds none"),
    ("doctor", "tracepoints", "no tracefs is not mounted. Run: sudo mount -t tracefs"),
    ("closed-tracefs", "tracepoints", "no tracefs is closed to this user. Run: sudo mount -o remount"),
    ("paranoid-1", "kernel mode", "yes"),
    ("paranoid-2", "kernel mode", "no kernel.perf_event_paranoid is 2. Run: .*paranoid=1$"),
    ("paranoid-2", "counters", "yes 7 count at once"),
    ("paranoid-2", "tracepoints", "no it happens only in the kernel, and .*paranoid=1$"),
    ("paranoid-3", "perf_event", "no kernel.perf_event_paranoid is 3. Run: .*paranoid=2$"),
    ("paranoid-4", "perf_event", "no kernel.perf_event_paranoid is 4. Run: .*paranoid=2$"),
    ("no-caps", "perf_event", "no .* is 4, and root here lacks CAP_SYS_ADMIN"),
    ("perfmon-at-4", "perf_event", "no .* is 4, which on this kernel CAP_PERFMON does not lift"),
    ("perfmon", "perf_event", "yes by the capability CAP_PERFMON"),
    ("perfmon", "kernel mode", "yes"),
    ("namespace", "kernel mode", "no .* within a user namespace"),
    ("bare", "user-space reads", "no kernel.perf_user_access is 0. Run: .*perf_user_access=1"),
    ("bare", "sampling", "no no memory may be locked"),
    ("bare", "vendor names", "no libpfm4 is not installed"),
])
def test_the_doctor_names_each_cause(arm, log, topic, expected):
    assert re.match(expected, arm.finding(log, topic))
    assert "seccomp" not in arm.log(log) and "has no PMU" not in arm.log(log)


def test_a_machine_without_a_pmu(no_pmu):
    for log in "doctor", "denied":
        assert no_pmu.finding(log, "hardware events").startswith("no this virtual machine (QEMU) has no PMU")
    assert "paranoid is 3" in no_pmu.finding("denied", "perf_event")
    assert no_pmu.finding("doctor", "sampling").startswith("yes by a timer only")
    assert "schedstat cannot be read" in no_pmu.finding("no-proc", "runqueue-wait")
    cycles, by_terms, faults = no_pmu.cells("counts", "loop-1")
    assert (cycles, by_terms) == (None, None) and faults is not None
    assert no_pmu.row("counts", "loop-1")["note"] == "unsupported" and "has no PMU" in no_pmu.log("counts")


@pytest.mark.parametrize("name", ["pages", "repeats", "lacking", "user"])
def test_riscv_tlb_misses_follow_the_pages(riscv, name):
    for pages in 4000, 8000:
        assert pages * 0.95 <= int(riscv.row(name, f"pages-{pages}")["dTLB-load-misses"]) <= pages + 1200
    assert int(riscv.row(name, "loop-40")["dTLB-load-misses"]) < 2000


def test_riscv_repeats_count_and_ignored_filters_are_marked(riscv):
    misses, instructions, misses_again, user_instructions = riscv.cells("repeats", "loop-40")
    assert misses == misses_again > 0 and instructions == user_instructions == pytest.approx(40e6, rel=0.02)
    assert [riscv.row(name, "loop-40")["note"] for name in ("pages", "repeats", "user", "lacking")] == \
        ["", "unfiltered", "unfiltered", "unsupported"]
    assert riscv.finding("doctor", "mode filter").startswith("no the PMU ignores :u and :k")
    assert "the NMI watchdog is on" in riscv.log("doctor")
