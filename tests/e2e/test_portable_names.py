"""What portable names and PAPI's presets become on each CPU, against PAPI's, perf's and the vendors' tables."""
import csv
import re
from pathlib import Path

import pytest

from support.machines import AMD_FORMAT, CPUS, INTEL_FORMAT, need_x86_libpfm, pmu, write_cpu
from support.needs import need_file, need_program

pytestmark = pytest.mark.no_counters

RAW, ATOM, ARM = 4, 10, 8
REFERENCES, MISSES = (0, 2), (0, 3)
NO_HELP = {"LIBPFM_FORCE_PMU": "perf"}  # a libpfm4 that does not know the CPU


def ask(place, sysfs, event, env=NO_HELP):
    return place.pcshim("list", "--sysfs", sysfs, "--attr", event, status=None, env=env)


def codes(place, sysfs, event, env=NO_HELP):
    """(type, config) for each core type that has the event."""
    result = ask(place, sysfs, event, env)
    assert result.returncode in (0, 1), result.stderr
    found = re.findall(r"^type=(\d+) config=(\w+)", result.stdout, re.M)
    return [(int(type), int(config, 16)) for type, config in found]


def raw(*configs):
    return list(zip((RAW, ATOM), configs))


ZEN = {"L2-misses": raw(0x964), "L2-accesses": raw(0xff64), "L3-misses": raw(0x4843), "L3-accesses": [],
       "PAPI_L1_LDM": raw(0x8060), "PAPI_TLB_DM": raw(0xff45), "PAPI_L2_TCM": raw(0x964),
       "stalled-cycles": [], "PAPI_RES_STL": [], "PAPI_STL_ICY": raw(0xa9)}
GOLDEN_COVE = {"L2-misses": raw(0x3f24), "L2-accesses": raw(0xff24), "L3-misses": [MISSES],
               "PAPI_L1_ICM": raw(0xe424), "PAPI_L2_TCM": [REFERENCES], "PAPI_L2_DCM": raw(0x821),
               "PAPI_BR_CN": raw(0x11c4), "PAPI_STL_ICY": raw(0x600019c), "PAPI_TLB_IM": raw(0xe11)}
P_CORE_MISSES, E_CORE_MISSES = (0, RAW << 32 | 3), (0, ATOM << 32 | 3)
NEOVERSE = {"L3-misses": [], "PAPI_L3_TCA": [], "L2-misses": [(ARM, 0x17)], "L2-loads": [(ARM, 0x50)],
            "L2-load-misses": [(ARM, 0x52)], "PAPI_TLB_DM": [(ARM, 0x2d)], "PAPI_L1_LDM": [(ARM, 0x42)],
            "PAPI_LD_INS": [(ARM, 0x70)], "PAPI_BR_INS": [(ARM, 0x21)], "PAPI_BR_MSP": [(ARM, 0x22)]}

# From Intel's perfmon tables, and Linux 6.12's for AMD and Arm.
VENDORS_CODES = {
    "skylake": {"L2-misses": raw(0x3f24), "L2-accesses": raw(0xff24), "PAPI_L3_TCM": [MISSES],
                "stalled-cycles": raw(0x40004a3), "papi_tot_cyc": [(0, 0)], "PAPI_L2_DCM": raw(0x8b0)},
    "icelake-server": {"L2-misses": [REFERENCES], "L2-accesses": [], "L2-load-misses": raw(0x2124)},
    "emerald-rapids": GOLDEN_COVE,
    "granite-rapids": GOLDEN_COVE,
    "sierra-forest": {"L2-misses": raw(0x124), "L2-accesses": [], "L2-load-misses": raw(0x80d1),
                      "L3-misses": [MISSES], "PAPI_BR_CN": raw(0x7ec4)},
    "clearwater-forest": {"L2-misses": [REFERENCES], "PAPI_BR_CN": raw(0x7c4)},
    "alder-lake": {"L2-misses": raw(0x3f24, 0x124), "L2-accesses": raw(0xff24, 0x24),
                   "L2-loads": raw(0xe124, 0x8d1), "L2-load-misses": raw(0x2124, 0x10d1),
                   "L3-misses": [P_CORE_MISSES, E_CORE_MISSES], "stalled-cycles": raw(0x40004a3),
                   "PAPI_L1_ICM": raw(0xe424, 0x280), "PAPI_TLB_IM": raw(0xe11, 0xe85)},
    "meteor-lake": {"L2-loads": raw(0xe124, 0x40d1), "L3-misses": [P_CORE_MISSES]},
    "arrow-lake": {"L2-accesses": raw(0xff24, 0x724), "L3-misses": [P_CORE_MISSES, E_CORE_MISSES],
                   "PAPI_L1_DCM": raw(0x451), "PAPI_L1_DCA": raw(0x87d0, 0x83d0),
                   "PAPI_BR_CN": [(ATOM, 0x7ec4)], "PAPI_STL_ICY": raw(0x800019c)},
    "lunar-lake": {"L2-misses": raw(0x3f24, 0x124), "L3-misses": [P_CORE_MISSES],
                   "PAPI_L2_TCM": [(0, RAW << 32 | 2), (ATOM, 0x124)]},
    "panther-lake": {"L2-misses": raw(0x3f24), "PAPI_BR_CN": raw(0x7c4, 0x7c4)},
    "zen1": {"L3-misses": [], "stalled-cycles": [(0, 8)], "PAPI_L1_DCM": raw(0xc860)},
    "zen2": ZEN,
    "zen3": ZEN,
    "zen4": {**ZEN, "PAPI_L1_DCM": raw(0xe860), "PAPI_L1_DCA": raw(0x729)},
    "zen5": {**ZEN, "PAPI_L1_DCM": raw(0xe060), "PAPI_L1_DCA": raw(0x729)},
    "neoverse-n1": NEOVERSE,
    "neoverse-v2": NEOVERSE,
}


@pytest.mark.parametrize("cpu", VENDORS_CODES)
def test_names_have_the_vendors_codes_without_libpfms_help(here, cpu):
    sysfs = write_cpu(here / "sys", cpu)
    assert {name: codes(here, sysfs, name) for name in VENDORS_CODES[cpu]} == VENDORS_CODES[cpu]


def portable_names(place, sysfs):
    """Each name, with what pcshim list says that it is here."""
    output = place.pcshim("list", "--sysfs", sysfs, env=NO_HELP).stdout
    section = output.split("Portable names")[1].split("\n\n")[0]
    return dict(re.findall(r"^  (\S+) .*?(?:\(here (.*)\))?$", section, re.M))


def papis_presets(model):
    """The presets that PAPI's table gives this model as one native event."""
    table = Path(need_file("/usr/share/papi/7.0/papi_events.csv", "libpapi-dev")).read_text()
    presets, models, after_cpu = {}, [], False
    for kind, *fields in csv.reader(re.findall(r"^(?:CPU|PRESET),.*", table, re.M)):
        if kind == "CPU":
            models = (models if after_cpu else []) + fields[:1]
        elif model in models and fields[1] == "NOT_DERIVED":
            presets[fields[0]] = fields[2].strip()
        after_cpu = kind == "CPU"
    return presets


# What the kernel makes of generic events.
INTEL_GENERIC = {(0, 0): 0x3c, (0, 1): 0xc0, (0, 2): 0x4f2e, (0, 3): 0x412e, (0, 4): 0xc4, (0, 9): 0x300}
AMD_GENERIC = {(0, 0): 0x76, (0, 1): 0xc0, (0, 4): 0xc2, (0, 5): 0xc3}


@pytest.mark.parametrize("cpu, model, documented_differences", [
    ("haswell", "hsw", {"PAPI_BR_MSP", "PAPI_L1_LDM", "PAPI_TLB_IM", "PAPI_STL_ICY"}),
    ("skylake", "skl", {"PAPI_BR_MSP", "PAPI_TLB_IM"}),
    ("icelake-server", "icx", {"PAPI_BR_MSP"}),
    ("zen1", "amd64_fam17h_zen1", {"PAPI_L1_ICM", "PAPI_FP_INS"}),  # for the first, PAPI has since moved to our event
    ("zen2", "amd64_fam17h_zen2", {"PAPI_FP_INS"}),
    ("zen3", "amd64_fam19h_zen3", {"PAPI_FP_INS"}),
])
def test_presets_are_papis(here, cpu, model, documented_differences):
    need_x86_libpfm()
    sysfs, oracle = write_cpu(here / "sys", cpu), here.product.subject("events-libpfm.c", "-lpfm")
    generic = AMD_GENERIC if "zen" in cpu else INTEL_GENERIC
    known = portable_names(here, sysfs)
    presets = {name: event for name, event in papis_presets(model).items()
               if name in known and not event.startswith("perf::")}
    differing = set()
    for name, event in presets.items():
        forced = "ix86arch" if "LLC_" in event else model
        theirs = re.search(r"config=(\w+)", here.run(oracle, event, env={"LIBPFM_FORCE_PMU": forced}).stdout)
        ours = [code[1] if code[0] == RAW else generic.get(code) for code in codes(here, sysfs, name)]
        if ours != [int(theirs[1], 0)]:
            differing.add(name)
    assert len(presets) >= 8 and differing == documented_differences


def perfs_events(place, sysfs, cpu):
    """The names in perf's own tables for this CPU, each with the form that its list prints."""
    layout, family, model = CPUS[cpu]
    cpuid = f"{'AuthenticAMD' if layout == 'amd' else 'GenuineIntel'}-{family}-{model:X}-1"
    output = place.run(need_program("perf", "linux-perf"), "list", "--details", "pmu",
                       env={"PERF_CPUID": cpuid, "SYSFS_PATH": sysfs}).stdout
    return dict(re.findall(r"^  (\S+) *\n(?: {7,}.*\n)*? {7,}((?:cpu|default_core)/\S+/)", output, re.M))


@pytest.mark.parametrize("cpu", ["haswell", "skylake", "icelake", "icelake-server", "sapphire-rapids", "zen2", "zen3"])
def test_each_code_is_the_event_that_list_says(here, cpu):
    need_x86_libpfm()
    sysfs = write_cpu(here / "sys", cpu)
    perfs = perfs_events(here, sysfs, cpu)
    forms = {name: perfs[meaning.lower()] for name, meaning in portable_names(here, sysfs).items()
             if meaning.lower() in perfs}
    assert len(forms) >= 8
    assert codes(here, sysfs, ",".join(forms)) == codes(here, sysfs, ",".join(forms.values()))


def test_perfs_amd_names_get_a_cure_that_works(here):
    need_x86_libpfm()
    sysfs = write_cpu(here / "sys", "zen3")
    perfs = perfs_events(here, sysfs, "zen3")
    for name, code in ("ex_ret_instr", 0xc0), ("fp_ret_sse_avx_ops.all", 0xff03):
        refusal = ask(here, sysfs, name, {"LIBPFM_FORCE_PMU": "amd64_fam19h_zen3"}).stderr
        assert "perf has names of its own for AMD's events" in refusal and "perf list --details" in refusal
        assert codes(here, sysfs, perfs[name]) == raw(code)
    assert codes(here, sysfs, "default_core/event=0xc0/") == raw(0xc0)
    assert "AMD" not in ask(here, write_cpu(here / "intel", "skylake"), "ex_ret_instr").stderr


def test_no_spelling_of_a_stall_event_gets_the_first_zens_code(here):
    before_linux_6_9 = {"cpu": pmu(RAW, AMD_FORMAT, {"stalled-cycles-frontend": "event=0x87,umask=0x02",
                                                      "stalled-cycles-backend": "event=0x87,umask=0x01"})}
    for cpu in "zen2", "zen3", "zen4", "zen5":
        sysfs = write_cpu(here / cpu, cpu, before_linux_6_9)
        for spelling in "stalled-cycles-{}", "idle-cycles-{}:u", "cpu/stalled-cycles-{}/":
            assert codes(here, sysfs, spelling.format("frontend")) == raw(0xa9)
            assert "does not implement it" in ask(here, sysfs, spelling.format("backend")).stderr
        assert "0x87" not in here.pcshim("list", "--sysfs", sysfs, "stalled").stdout
    first = write_cpu(here / "zen1", "zen1", before_linux_6_9)
    assert codes(here, first, "stalled-cycles-frontend,cpu/stalled-cycles-backend/") == [(0, 7), (RAW, 0x187)]


def test_libpfm_serves_a_cpu_that_pcshim_does_not_know(here):
    need_x86_libpfm()
    sysfs = write_cpu(here / "sys", "ivy-bridge")
    assert codes(here, sysfs, "L2-loads,L3-misses", {"LIBPFM_FORCE_PMU": "ivb"}) == [(RAW, 0x324), MISSES]


@pytest.mark.parametrize("cpu, model, event, cause", [
    ("goldmont", "glm", "L3-misses", "no such event on this CPU"),
    ("zen5", "perf", "L3-accesses", "no such event on this CPU"),
    ("future-intel", "ix86arch", "L2-misses", "neither pcshim nor the installed libpfm4 knows this CPU"),
    ("neoverse-n1", "perf", "PAPI_L2_ICM", "PMU does not implement it"),
])
def test_an_empty_name_has_its_true_cause(here, cpu, model, event, cause):
    need_x86_libpfm()
    result = ask(here, write_cpu(here / "sys", cpu), event, {"LIBPFM_FORCE_PMU": model})
    assert result.stdout == "" and cause in result.stderr


def test_a_kernel_older_than_the_cpu_gets_only_architectural_events(here):
    unsplit = {"cpu": pmu(RAW, INTEL_FORMAT, **{"caps/pmu_name": "generic_arch_v5+"})}
    sysfs = write_cpu(here / "sys", "arrow-lake", unsplit)
    assert codes(here, sysfs, "L2-misses,L3-misses") == [REFERENCES, MISSES]
    assert "this kernel is older than the CPU" in ask(here, sysfs, "L2-loads").stderr
    assert codes(here, write_cpu(here / "no-l3", "lunar-lake", unsplit), "L2-misses,L3-misses") == []


@pytest.mark.parametrize("modalias", ["", "cpu:type:x86,ven0000fam0006mod00", "cpu:type:x86,ven0000fam0006mod00ZZ",
                                      "cpu:type:x86,ven0005fam0006mod0047:feature:"])
def test_another_makers_or_an_unreadable_model_gets_no_code(here, modalias):
    sysfs = write_cpu(here / "sys", "skylake")
    (sysfs / "devices/system/cpu/modalias").write_text(modalias)
    assert codes(here, sysfs, "L2-misses") == []
