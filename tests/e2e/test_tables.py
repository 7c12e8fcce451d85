"""--tables: perf's JSON tables, both Linux's own and small ones with known faults."""
import functools
import json
import math
import operator
import random
import re

import pytest

from support import kernel_tables
from support.machines import write_cpu, write_files
from support.needs import lacks_package
from support.reports import S, merged, save, save_outcome, thread

pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized]

MODELS = {"icelake-server": "x86/icelakex", "zen3": "x86/amdzen3"}
NO_LIBPFM = {"LIBPFM_FORCE_PMU": "perf"}


@pytest.fixture(params=kernel_tables.ARCHIVES or [None], ids=lambda path: path and path.name[6:-7])
def linux(request):
    return kernel_tables.unpacked(request.param or lacks_package(kernel_tables.PACKAGE))


def encodings(place, sysfs, tables, events, **options):
    output = place.pcshim("list", "--sysfs", sysfs, "--tables", tables, "--attr", events, env=NO_LIBPFM,
                          **options).stdout
    return [tuple(int(field, 0) for field in found)
            for found in re.findall(r"^type=(\d+) config=(\w+) config1=(\w+)", output, re.M)]


@pytest.mark.parametrize("cpu", MODELS)
def test_every_core_event_encodes_as_the_tables_say(here, linux, cpu):
    sysfs = write_cpu(here / "sys", cpu)
    events = kernel_tables.entries(linux / "arch" / MODELS[cpu], "EventName")
    names = [name for name, event in events.items() if "Unit" not in event]
    assert len(names) > 200
    for start in range(0, len(names), 30):
        some = names[start:start + 30]
        assert encodings(here, sysfs, linux, ",".join(some)) == [(4, *kernel_tables.encoding(events[name]))
                                                                 for name in some]


@pytest.mark.parametrize("cpu, smt", [("icelake-server", 0), ("icelake-server", 1), ("zen3", 1)])
def test_metrics_give_what_their_expressions_give(here, linux, cpu, smt):
    sysfs = write_cpu(here / "sys", cpu)
    write_files(sysfs, {"devices/system/cpu/smt/active": smt})
    metrics = kernel_tables.entries(linux / "arch" / MODELS[cpu], "MetricName")
    listed = here.pcshim("list", "--sysfs", sysfs, "--tables", linux, "metric").stdout
    refused = re.findall(r"^\((\d+)\) one thread cannot count it", listed, re.M)
    verdicts = dict(re.findall(r"^  (\S+) +(?:yes|no \((\d+)\))", listed.split("of the tables")[1], re.M))
    names = [name for name in metrics if verdicts[name] not in refused]

    dice, counts = random.Random(17), {}
    machine = {"#smt_on": smt, "#core_wide": 1 - smt, "#has_pmem": 0, "duration_time": 10}

    def count(name):
        name = "msr/tsc/" if name == "tsc" else name
        return machine[name] if name in machine else counts.setdefault(name, dice.randrange(10**6, 10**9))
    expected = {name: kernel_tables.evaluate(metrics[name]["MetricExpr"], metrics, count) for name in names}
    for event in re.findall(r"[\w.]+", " ".join(metrics[name]["MetricExpr"] for name in names)):
        if "." in event and not event[0].isdigit():  # also in branches that these counts do not take
            count(event.lower())
    save(here / "r.csv", [thread(events=counts, wall_ns=10 * S)])
    [row] = merged(here, "r.csv", "--tables", linux, "-M", ",".join(names), env={"PCSHIM_SYSFS": sysfs})
    assert len(names) >= 10
    for name, value in expected.items():
        factor, unit = re.fullmatch(r"([\d.e-]*\d)(.*)", metrics[name].get("ScaleUnit", "1")).groups()
        value *= float(factor) / (100 if unit.startswith("%") else 1)
        assert row[name] == "" if math.isnan(value) else float(row[name]) == pytest.approx(value, rel=1e-9), name


BUILT_IN = {"skylake": "x86/skylake", "icelake-server": "x86/icelakex", "sapphire-rapids": "x86/sapphirerapids",
            "sierra-forest": "x86/sierraforest", "zen1": "x86/amdzen1", "zen2": "x86/amdzen2", "zen3": "x86/amdzen3",
            "zen4": "x86/amdzen4", "zen5": "x86/amdzen5", "neoverse-v1": "arm64", "neoverse-v2": "arm64"}


def test_the_events_of_built_in_metrics_are_those_of_the_tables(here, linux):
    """A mask that the tables do not name must be the sum of those that they do."""
    checked = 0
    for cpu, model in BUILT_IN.items():
        sysfs = write_cpu(here / cpu, cpu)
        events = {name.lower(): event for name, event in kernel_tables.entries(linux / "arch" / model, "EventName").items()}
        parts = {"scalar": "scalar_*", "4_flops": "(128b_packed_single|256b_packed_double)",
                 "8_flops": "(256b_packed_single|512b_packed_double)", "*": "*_(single|double)"}
        listed = here.pcshim("list", "--sysfs", sysfs, env=NO_LIBPFM).stdout
        for name, meaning in re.findall(r"^  ((?:slots-|fp-|PAPI_..?._(?:OPS|INS|.P)) ?\S*) .*\(here ([\w.*]+)[ )]",
                                        listed, re.M):
            stem, _, mask = meaning.lower().partition(".")
            pattern = stem + (r"\." + parts.get(mask, mask).replace("*", ".*") if mask else "")
            masks = [int(event["EventCode"], 0) if model == "arm64" else kernel_tables.encoding(event)[0]
                     for key, event in events.items() if re.fullmatch(pattern, key)]
            if masks and not meaning.startswith("cycles"):
                found = re.search(r"config=(\w+)", here.pcshim("list", "--sysfs", sysfs, "--attr", name.strip()).stdout)
                assert int(found[1], 0) == functools.reduce(operator.or_, masks), (cpu, name)
                checked += 1
    assert checked > 50


def test_a_metric_of_the_socket_is_refused_with_that_reason(here, linux):
    sysfs = write_cpu(here / "sys", "zen3")
    refusal = here.pcrun("--sysfs", sysfs, "--tables", linux, "-M", "l3_read_miss_latency", "true", status=125).stderr
    assert re.search(r"one thread cannot count it: it needs \S+, which the PMU L3PMC counts for a whole", refusal)
    refusal = here.pcrun("--sysfs", sysfs, "--tables", linux, "-e", "l3_misses", "true", status=125).stderr
    assert "counts a whole socket, not a thread" in refusal


def write_tables(place, entries, pattern="GenuineIntel-6-(5E|97)", architecture="x86", common=()):
    write_files(place / f"tables/arch/{architecture}", {
        "mapfile.csv": f"Family-model,Version,Filename,EventType\r\n{pattern},v1,model,core\r",
        "common.json": json.dumps(list(common)), "model/all.json": json.dumps(entries),
        "model/metricgroups.json": "{}"})
    return place / "tables"


def event(name, code, umask=0, **more):
    return {"EventName": name, "EventCode": hex(code), "UMask": hex(umask), **more}


def metric(name, expression, **more):
    return {"MetricName": name, "MetricExpr": expression, **more}


def test_names_take_modifiers_terms_and_groups_and_the_folder_may_be_any_on_the_way(here):
    sysfs, tables = write_cpu(here / "sys", "skylake"), write_tables(here, [event("A.B", 0x11, 2), event("cycles", 1)])
    for folder in tables, tables / "arch", tables / "arch/x86":
        assert encodings(here, sysfs, folder, "{a.b,A.B:u},cpu/a.b,cmask=2/k,cycles") == [
            (4, 0x211, 0), (4, 0x211, 0), (4, 0x2000211, 0), (0, 0, 0)]
    here.pcrun("--sysfs", sysfs, "--tables", tables, "-e", "{a.b,cs}:u,cpu/a.b,cmask=2/k", "-o", "r.csv", "true")
    assert list(here.rows()[0])[-3:] == ["a.b:u", "context-switches:u", "cpu/a.b,cmask=2/k"]


def test_a_hybrid_has_a_column_for_each_core_type_where_they_differ(here):
    both = [event("SAME", 0x11, Unit=unit) for unit in ("cpu_core", "cpu_atom")]
    tables = write_tables(here, both + [
        event("OTHER", 0x21, Unit="cpu_core"), event("OTHER", 0x22, Unit="cpu_atom"),
        metric("m", "OTHER / cpu_core@SAME@", Unit="cpu_core"), metric("m", "2 * OTHER", Unit="cpu_atom")])
    sysfs = write_cpu(here / "sys", "alder-lake")
    assert encodings(here, sysfs, tables, "same,other") == [(4, 0x11, 0), (10, 0x11, 0), (4, 0x21, 0), (10, 0x22, 0)]
    save(here / "r.csv", [thread(events={"cpu_core/other/": 30, "cpu_core/same/": 10, "cpu_atom/other/": 4})])
    [row] = merged(here, "r.csv", "--tables", tables, "-M", "m", env={"PCSHIM_SYSFS": sysfs})
    assert (row["m.cpu_core"], row["m.cpu_atom"]) == ("3", "8")


def test_arms_tables_refer_to_the_architectures_events_and_to_the_cores_version(here):
    tables = write_tables(here, [{"ArchStdEvent": "OP_SPEC"}, {"ArchStdEvent": "wide", "ScaleUnit": "1percent of slots"}],
                          "0x00000000410fd4f0", "arm64",
                          [event("OP_SPEC", 0x3b), metric("wide", "100 * OP_SPEC / #slots if strcmp_cpuid_str(0x410fd4f1) "
                                                          "| strcmp_cpuid_str(0x410fd490) ^ 1 else NONE")])
    sysfs = write_cpu(here / "sys", "neoverse-v2")
    write_files(sysfs, {"bus/event_source/devices/armv8_pmuv3_0/caps/slots": "0x00000008"})
    save(here / "r.csv", [thread(events={"op_spec": 2})])
    assert merged(here, "r.csv", "--tables", tables, "-M", "wide", env={"PCSHIM_SYSFS": sysfs})[0]["wide"] == "0.25"


def test_a_group_goes_on_without_what_a_thread_cannot_count_and_the_run_keeps_its_formulas(here):
    tables = write_tables(here, [
        event("UNC", 1, Unit="iMC"), event("BOTH", 2, AnyThread="1"),
        metric("per_k", r"page\-faults / helper", MetricGroup="Other;G", ScaleUnit="1e3each"),
        metric("helper", "UNC if #SMT_on else 1e3"), metric("socket", "UNC", MetricGroup="G"),
        metric("core", "BOTH", MetricGroup="G"), metric("machine", "#num_cores", MetricGroup="G")])
    said = here.pcrun("--sysfs", write_cpu(here / "sys", "skylake"), "--tables", tables, "-M", "g",
                      "--metric", "twice = 2 * helper", "-o", "r.csv", "true").stderr
    assert re.findall(r"leaving out (\w+): one thread cannot count it", said) == ["socket", "core", "machine"]
    assert "per_k (each)" in said
    row = merged(here, "r.csv")[0]
    assert float(row["per_k"]) == pytest.approx(int(row["page-faults"])) and row["twice"] == "2000" and "helper" not in row


@pytest.mark.parametrize("files, message", [
    ({"model/all.json": '[\n{"EventName": }]'}, r"all\.json, line 2"),
    ({"mapfile.csv": "GenuineIntel-6-55,v1,model,core"}, "no line for this CPU, GenuineIntel-6-5E"),
    ({"mapfile.csv": "GenuineIntel-6-5E,v1,gone,core"}, "cannot read .*gone"),
    ({"model/all.json": json.dumps([metric("m", "1 +")])}, "cannot measure m: metric m, at position 4"),
    ({"model/all.json": json.dumps([metric("m", "n"), metric("n", "m")])}, "worked out from itself"),
    ({"model/all.json": json.dumps([1, None, {"EventName": 5}, {"ArchStdEvent": "gone"}])}, "no metric 'm'"),
])
def test_damaged_tables_are_refused_with_the_cause(here, files, message):
    tables = write_tables(here, [])
    write_files(tables / "arch/x86", files)
    save(here / "r.csv", [thread()])
    result = here.pcshim("report", "r.csv", "--tables", tables, "-M", "m", status=2,
                         env={"PCSHIM_SYSFS": write_cpu(here / "sys", "skylake")})
    assert re.search(message, result.stderr)


def test_another_folder_or_another_cpus_report_is_refused(here):
    save(here / "r.csv", [thread()])
    known = {"PERF_CPUID": "GenuineIntel-6-5E-3"}
    assert "found no mapfile.csv" in here.pcshim("report", "r.csv", "--tables", ".", status=2, env=known).stderr
    tables = write_tables(here, [], ".*")
    save_outcome(here / "r.run.json", cpu_model="Another")
    if here.pcshim("list", "--tables", tables, "cycles", status=None).returncode == 0:  # the CPU is an x86
        assert "was on another: Another" in here.pcshim("report", "r.csv", "--tables", tables, status=2).stderr
    here.pcshim("report", "r.csv", "--tables", tables, env=known)
