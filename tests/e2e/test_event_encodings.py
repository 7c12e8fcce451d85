"""Each spelling's perf_event_attr, against perf's, libpfm4's, and the layouts of other machines."""
import re

import pytest

from support.machines import need_x86_libpfm, write_sysfs
from support.needs import need_program

pytestmark = pytest.mark.no_counters

FIELDS = ("type", "config", "config1", "config2", "exclude_user", "exclude_kernel", "exclude_hv",
          "exclude_idle", "exclude_host", "pinned", "exclusive", "bp_type")

PERF_SPELLINGS = {"intel": """
    cycles cpu-cycles instructions cache-references cache-misses branches branch-instructions
    branch-misses bus-cycles ref-cycles stalled-cycles-frontend idle-cycles-backend
    cpu-clock task-clock page-faults faults minor-faults major-faults context-switches cs
    cpu-migrations migrations alignment-faults emulation-faults cgroup-switches dummy
    L1-dcache-loads L1-dcache-load-misses L1-dcache-stores L1-dcache-prefetch-misses
    L1-icache-load-misses LLC-loads LLC-load-misses LLC-store-misses LLC-misses dTLB-loads
    dTLB-load-misses dTLB-store-misses dTLB-misses iTLB-loads iTLB-load-misses branch-loads
    branch-load-misses node-stores node-prefetch-misses l1d-misses L1-data-write-miss Data-TLB-read
    cycles:u cycles:k cycles:uk cycles:h cycles:ukh cycles:I cycles:G cycles:D cycles:e
    instructions:upp page-faults:u LLC-load-misses:k {cycles,instructions}:u {cycles:k}:u
    r01c2 r1a8:u r5300c0:k rffffffffffffffff
    cpu/event=0x3c,umask=0/ cpu/event=0xc0/u cpu/event=0xa3,umask=0x04,cmask=4/k
    cpu/event=0x0e,umask=1,cmask=1,inv,edge/ cpu/event=60,any=1/ cpu/cpu-cycles/ cpu/mem-loads/
    cpu/cache-misses,cmask=2/ cpu/event=0xb7,umask=1,offcore_rsp=0x3fbc000491/
    cpu/config=0x1234,config1=5,config2=0x6/ cpu/r1a8/ cpu/event=0x3c,name=mine/
    cpu/event=0x3c,period=1000/ cpu/needs-mask,umask=0x3f/ cpu/topdown-total-slots/
    cycles/name=mine/u msr/tsc/ msr/aperf/ msr/event=4/ software/config=2/
    mem:0x601040 mem:0x601040:w mem:0x601040/8:rw mem:0x601040/2:r mem:0x401000:x mem:4096/1:w:u
    """.split(), "amd": ["cpu/event=0x28f,umask=3/", "cpu/event=0xfff/", "cpu/instructions/u"],
    "neoverse": ["armv8_pmuv3_0/event=0x4004,long/", "armv8_pmuv3_0/l2d_cache_refill/u"],
    "riscv": ["cpu/event=0x5,firmware=1/", "cpu/event=0x10019/"]}

LIBPFM_SPELLINGS = {"skl": """
    INST_RETIRED:ANY_P inst_retired.any_p skl::MEM_LOAD_RETIRED:L3_MISS UNHALTED_CORE_CYCLES:u
    BR_MISP_RETIRED:ALL_BRANCHES:k UOPS_ISSUED:ANY:c=1:i=1 L2_RQSTS:MISS:u:k CYCLE_ACTIVITY:STALLS_TOTAL
    OFFCORE_RESPONSE_0:DMND_DATA_RD:L3_MISS_LOCAL:SNP_ANY INST_RETIRED:ANY_P:period=100000
    INST_RETIRED:ANY_P:freq=999 MEM_LOAD_RETIRED:L1_MISS:precise=2:period=7 INST_RETIRED:ANY_P:excl
    MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=30:precise=1 FRONTEND_RETIRED:DSB_MISS
    """.split(), None: """
    PERF_COUNT_HW_CPU_CYCLES PERF_COUNT_SW_PAGE_FAULTS:u cycles:period=5000 cycles:freq=99:excl
    """.split(), "amd64_fam19h_zen3": """
    RETIRED_INSTRUCTIONS RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED:u LS_DISPATCH:LD_DISPATCH
    OP_CACHE_HIT_MISS:ALL_OC_ACCESS CYCLES_NOT_IN_HALT:c=2:k
    """.split()}


def fields_of(line):
    return {name: int(value, 0) for name, value in re.findall(r"(\w+)=(\w+)", line)}


def forcing(model):
    return {"LIBPFM_FORCE_PMU": model} if model else {}


def encodings(place, event, machine=None, model=None):
    env = forcing(model)
    if machine:
        env["PCSHIM_SYSFS"] = write_sysfs(place / machine, machine)
    lines = place.pcshim("list", "--attr", event, env=env).stdout.splitlines()
    return [fields_of(line) for line in lines]


def codes(*arguments, **options):
    return [(attr["type"], attr["config"]) for attr in encodings(*arguments, **options)]


def perf_encoding(place, event, sysfs):
    """The first attr that perf hands the kernel, before any fallback."""
    log = place.run(need_program("perf", "linux-perf"), "stat", "-vv", "-e", event, "true",
                    env={"SYSFS_PATH": sysfs}, status=None).stderr
    assert "perf_event_attr:" in log, log
    block = log.split("perf_event_attr:")[1].split("-----")[0]
    found = re.findall(r"^\s+(?:\{ \w+, )?(\w+)(?: \})?\s+(\w+)", block, re.M)
    return {name: int(value, 0) for name, value in found if name in FIELDS}


@pytest.mark.parametrize("machine", PERF_SPELLINGS)
def test_encodings_equal_perfs(unprivileged, machine):
    here = unprivileged
    sysfs = write_sysfs(here / machine, machine)
    ours, perfs = {}, {}
    for event in PERF_SPELLINGS[machine]:
        attr = fields_of(here.pcshim("list", "--sysfs", sysfs, "--attr", event).stdout.split("\n")[0])
        ours[event] = {name: attr[name] for name in FIELDS if attr.get(name)}
        perfs[event] = perf_encoding(here, event, sysfs)
    assert ours == perfs


@pytest.mark.parametrize("model", LIBPFM_SPELLINGS)
def test_encodings_equal_libpfms(here, model):
    need_x86_libpfm()
    oracle = here.product.subject("events-libpfm.c", "-lpfm")
    events = LIBPFM_SPELLINGS[model]
    lines = here.run(oracle, *events, env=forcing(model)).stdout.splitlines()
    for event, line in zip(events, lines, strict=True):
        [ours], theirs = encodings(here, event, model=model), fields_of(line)
        assert {name: ours.get(name, 0) for name in theirs} == theirs, event


def test_the_line_has_its_fixed_form_and_nothing_is_opened(unprivileged):
    filtered = unprivileged.product.subject("events-filter.c")
    result = unprivileged.run(filtered, "kill", unprivileged.product.pcshim, "list", "--attr", "r1c2")
    assert result.stdout == \
        "type=4 config=0x1c2 config1=0x0 config2=0x0 exclude_user=0 exclude_kernel=0\n"


def test_perfs_modifiers_follow_a_vendors_name(here):
    need_x86_libpfm()
    [attr] = encodings(here, "mem_load_retired.l3_miss:upp", model="skl")
    assert (attr["config"], attr["exclude_kernel"], attr["exclude_user"], attr["precise_ip"]) == \
        (0x20d1, 1, 0, 2)


def test_intel_hybrid_counts_on_both_core_types(here):
    assert codes(here, "instructions", "hybrid") == [(0, 4 << 32 | 1), (0, 10 << 32 | 1)]
    assert codes(here, "LLC-load-misses", "hybrid") == [(3, 4 << 32 | 0x10002), (3, 10 << 32 | 0x10002)]
    assert codes(here, "r01c2", "hybrid") == codes(here, "cpu/event=0xc2,umask=1/", "hybrid") == \
        [(4, 0x1c2), (10, 0x1c2)]
    assert codes(here, "mem-loads", "hybrid") == [(4, 0x1cd), (10, 0x5d0)]
    assert codes(here, "cpu_atom/cycles/", "hybrid") == [(0, 10 << 32)]
    assert codes(here, "cpu_core/event=0x3c/", "hybrid") == [(4, 0x3c)]
    assert codes(here, "slots", "hybrid") == [(4, 0x400)]
    assert codes(here, "page-faults", "hybrid") == [(1, 2)]


def test_intels_architectural_names_count_on_both_core_types(here):
    need_x86_libpfm()
    assert codes(here, "LLC_MISSES", "hybrid", "ix86arch") == [(4, 0x412e), (10, 0x412e)]


def test_big_little_counts_on_the_core_types_that_have_the_event(here):
    assert codes(here, "cycles", "big-little") == [(0, 9 << 32), (0, 8 << 32)]
    for event in "l2d_cache_refill", "L2D_CACHE_REFILL", "r17", "L2-misses", "PAPI_L2_TCM":
        # Left to itself, libpfm4 would answer for the CPU that runs this test.
        assert codes(here, event, "big-little", model="amd64_k7") == [(9, 0x17), (8, 0x17)], event
    assert codes(here, "remote_access", "big-little") == codes(here, "r31", "big-little") == [(8, 0x31)]
    assert codes(here, "armv8_cortex_a76/inst_retired/", "big-little") == [(8, 8)]
    assert [attr["config1"] for attr in encodings(here, "inst_retired", "big-little")] == [0, 0]


def test_single_core_pmus(here):
    assert codes(here, "cycles,r76", "amd") == [(0, 0), (4, 0x76)]
    assert codes(here, "armv8_pmuv3/cpu_cycles/,cpu/event=0x11/", "neoverse") == [(8, 0x11)] * 2
    assert codes(here, "dTLB-load-misses,PAPI_TLB_DM", "riscv") == [(3, 0x10003)] * 2


def test_a_typed_term_overrides_the_events_own(here):
    for event in "cpu/mem-loads,ldlat=28/", "cpu/ldlat=28,mem-loads/":
        assert encodings(here, event, "intel")[0]["config1"] == 28


def test_tracepoints_take_their_ids_from_tracefs(here):
    assert codes(here, "sched:sched_switch,syscalls:sys_enter_write:u", "intel") == [(2, 316), (2, 701)]
    assert sorted(codes(here, "sched:*", "intel")) == [(2, 316), (2, 318)]
