"""sysfs trees laid out as the PMU drivers of several machines lay them out.

    python3 -m support.machines FOLDER    writes them all, each in a folder of its name
"""
import platform
import sys
from pathlib import Path

from support.needs import machine_lacks, need_file

INTEL_FORMAT = {"event": "config:0-7", "umask": "config:8-15", "edge": "config:18",
                "pc": "config:19", "any": "config:21", "inv": "config:23", "cmask": "config:24-31",
                "offcore_rsp": "config1:0-63", "ldlat": "config1:0-15", "frontend": "config1:0-23"}
INTEL_EVENTS = {"cpu-cycles": "event=0x3c", "instructions": "event=0xc0",
                "cache-misses": "event=0x2e,umask=0x41", "branch-misses": "event=0xc5",
                "mem-loads": "event=0xcd,umask=0x1,ldlat=3"}
AMD_FORMAT = {"event": "config:0-7,32-35", "umask": "config:8-15", "edge": "config:18",
              "inv": "config:23", "cmask": "config:24-31"}
ARM_FORMAT = {"event": "config:0-15", "long": "config1:0", "rdpmc": "config1:1"}
ARM_CODES = {"l1d_cache_refill": 0x03, "l1d_cache": 0x04, "inst_retired": 0x08,
             "br_mis_pred": 0x10, "cpu_cycles": 0x11, "l2d_cache": 0x16, "l2d_cache_refill": 0x17}


def pmu(type, format=None, events=None, **files):
    return {"type": type, **files,
            **{f"format/{name}": bits for name, bits in (format or {}).items()},
            **{f"events/{name}": terms for name, terms in (events or {}).items()}}


def arm_pmu(type, cpus, **more_codes):
    codes = {**ARM_CODES, **more_codes}
    return pmu(type, ARM_FORMAT, {name: f"event=0x{code:04x}" for name, code in codes.items()},
               cpus=cpus)


EVERYWHERE = {"software": pmu(1), "tracepoint": pmu(2), "breakpoint": pmu(5)}
X86 = {
    "msr": pmu(21, {"event": "config:0-63"}, {"tsc": "event=0x00", "aperf": "event=0x01"}),
    "power": pmu(22, {"event": "config:0-7"},
                 {"energy-pkg": "event=0x02", "energy-pkg.unit": "Joules",
                  "energy-pkg.scale": "2.3283064365386962890625e-10"}, cpumask="0"),
}
MACHINES = {
    "intel": {**X86, "intel_pt": pmu(23, {"tsc": "config:10"}), "cpu": pmu(4, INTEL_FORMAT, {
        **INTEL_EVENTS, "topdown-total-slots": "event=0x3c,umask=0x0,any=1",
        "topdown-total-slots.scale": "2", "needs-mask": "event=0x24,umask=?"})},
    "hybrid": {
        **X86,
        "cpu_core": pmu(4, INTEL_FORMAT, {**INTEL_EVENTS, "slots": "event=0x00,umask=0x4"},
                        cpus="0-11"),
        "cpu_atom": pmu(10, INTEL_FORMAT, {**INTEL_EVENTS, "mem-loads": "event=0xd0,umask=0x5,ldlat=3"},
                        cpus="12-19")},
    "amd": {**X86, "ibs_op": pmu(11, {"cnt_ctl": "config:19"}),
            "amd_l3": pmu(12, AMD_FORMAT, cpumask="0,8"),
            "cpu": pmu(4, AMD_FORMAT, {"cpu-cycles": "event=0x76", "instructions": "event=0xc0"})},
    "big-little": {"armv8_cortex_a55": arm_pmu(9, "0-3", stall_backend=0x24),
                   "armv8_cortex_a76": arm_pmu(8, "4-7", stall_backend=0x24, remote_access=0x31),
                   "arm_dsu_0": pmu(12, {"event": "config:0-31"}, {"cycles": "event=0x11"},
                                    cpumask="0", associated_cpus="0-7")},
    "neoverse": {"armv8_pmuv3_0": arm_pmu(8, "0-63", br_retired=0x21, br_mis_pred_retired=0x22,
                                          l3d_cache_refill=0x2a, l3d_cache=0x2b, l2d_tlb_refill=0x2d)},
    "riscv": {"cpu": pmu(4, {"event": "config:0-47", "firmware": "config:63"})},
    "no-pmu": {},
}
# A layout of MACHINES, and the x86 family and model or Arm's part number.
CPUS = {
    "haswell": ("intel", 6, 0x3c), "skylake": ("intel", 6, 0x5e), "icelake": ("intel", 6, 0x7e),
    "icelake-server": ("intel", 6, 0x6a), "sapphire-rapids": ("intel", 6, 0x8f),
    "emerald-rapids": ("intel", 6, 0xcf), "granite-rapids": ("intel", 6, 0xad),
    "sierra-forest": ("intel", 6, 0xaf), "clearwater-forest": ("intel", 6, 0xdd),
    "goldmont": ("intel", 6, 0x5c), "ivy-bridge": ("intel", 6, 0x3a), "future-intel": ("intel", 20, 1),
    "alder-lake": ("hybrid", 6, 0x97), "meteor-lake": ("hybrid", 6, 0xaa),
    "arrow-lake": ("hybrid", 6, 0xc6), "lunar-lake": ("hybrid", 6, 0xbd),
    "panther-lake": ("hybrid", 6, 0xcc),
    "zen1": ("amd", 0x17, 0x01), "zen2": ("amd", 0x17, 0x31), "zen3": ("amd", 0x19, 0x01),
    "zen4": ("amd", 0x19, 0x61), "zen5": ("amd", 0x1a, 0x02),
    "neoverse-n1": ("neoverse", None, 0xd0c), "neoverse-v2": ("neoverse", None, 0xd4f),
    "neoverse-v1": ("neoverse", None, 0xd40), "neoverse-n2": ("neoverse", None, 0xd49),
}
TRACEPOINTS = {"sched/sched_switch": 316, "sched/sched_wakeup": 318,
               "syscalls/sys_enter_write": 701, "probe_app/work": 1500}


def need_x86_libpfm():
    if platform.machine() != "x86_64":
        machine_lacks("an x86 CPU, on which libpfm4 can stand in for other models")
    need_file("/usr/include/perfmon/pfmlib.h", "libpfm4-dev")


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{content}\n")


def write_sysfs(folder, pmus):
    """pmus is the name of one of MACHINES, or has the shape of one."""
    folder = Path(folder)
    for name, files in {**EVERYWHERE, **(MACHINES[pmus] if isinstance(pmus, str) else pmus)}.items():
        write_files(folder / "bus/event_source/devices" / name, files)
    write_files(folder / "kernel/tracing", {
        "uprobe_events": "p:probe_app/work /usr/bin/app:0x1130", "events/sched/enable": 0,
        **{f"events/{name}/id": number for name, number in TRACEPOINTS.items()}})
    return folder


def write_cpu(folder, cpu, pmus=None):
    """The sysfs of one of CPUS, which also says what model it is."""
    layout, family, model = CPUS[cpu]
    if family is None:
        identity = {"cpu0/regs/identification/midr_el1": f"0x00000000413f{model:03x}1"}
    else:
        vendor = 2 if layout == "amd" else 0
        identity = {"modalias": f"cpu:type:x86,ven{vendor:04X}fam{family:04X}mod{model:04X}:feature:,0000"}
    write_files(Path(folder) / "devices/system/cpu", identity)
    return write_sysfs(folder, pmus or layout)


if __name__ == "__main__":
    for machine in MACHINES:
        write_sysfs(Path(sys.argv[1]) / machine, machine)
