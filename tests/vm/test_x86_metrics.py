"""Metrics on the x86 stand-ins, for a user without privilege, against the rates of each description."""
import re
import shutil

import pytest

from support import kernel_tables
from support.needs import lacks_package
from support.product import named
from support.stand_ins import rate

CORES = [("skylake", 0, "cpu"), ("icelake", 0, "cpu"), ("zen", 0, "cpu"), ("zen4", 0, "cpu"),
         ("hybrid", 0, "cpu_core"), ("hybrid", 1, "cpu_atom")]
PARTS = ["frontend_bound", "backend_bound", "bad_speculation", "retiring"]
TOP_DOWN = {("skylake", 0): [0.18, 0.312, 0.088, 0.42], ("icelake", 0): [0.2, 0.3, 0.1, 0.4],
            ("zen4", 0): [0.2, 0.28, 0.08, 0.32], ("hybrid", 0): [0.2, 0.3, 0.1, 0.4],
            ("hybrid", 1): [1500 / 5250, 2250 / 5250, 400 / 5250, 1100 / 5250]}
WIDTHS = {"SCALAR_DOUBLE": 1, "SCALAR_SINGLE": 1, "128B_PACKED_DOUBLE": 2, "128B_PACKED_SINGLE": 4,
          "256B_PACKED_DOUBLE": 4, "256B_PACKED_SINGLE": 8, "512B_PACKED_DOUBLE": 8, "512B_PACKED_SINGLE": 16}
MODELS = {"icelake": "icelakex", "zen": "amdzen3"}
PERFS = {"icelake": "IpMispredict,L1MPKI,IpLoad,FLOPc", "zen": "branch_misprediction_ratio,op_cache_fetch_miss_ratio"}
# Four of these fit a Skylake's counters at once. In the list's order, the pair would be parted.
CROWD = "r111,r211,r311,r411,r511,r611"

SCRIPT = """
count() { name=out/$CPU-$1; shift
          taskset -c $CPU nsenter -F -S 65534 -G 65534 ./pcshim run -o $name.csv "$@" 2>$name.txt
          ./pcshim report $name.csv --format csv >$name-threads.csv; }
for metrics in topdown flops,ghz; do
    count $metrics -M $metrics ./regions_loop
    ./pcshim report out/$CPU-$metrics.csv --by region --format csv >out/$CPU-$metrics-regions.csv
    count $metrics-loop -M $metrics ./events-work loop-100
done
"""


def stand_in_script(guest, machine):
    guest.add_subject("events-work.c", "-Wl,-z,now")
    guest.add_subject("regions_loop.c")
    script = "".join(f"CPU={cpu}{SCRIPT}" for name, cpu, _ in CORES if name == machine)
    if machine == "skylake":
        script += (f"count together --raw -e {CROWD} --metric 'q = r111 / r611' ./events-work loop-100\n"
                   "PCSHIM_EVENTS=@flops PCSHIM_OUTPUT=out/bare.csv LD_PRELOAD=$SHIM ./events-work loop-100\n"
                   "./pcshim report out/bare.csv --format csv >out/bare-threads.csv\n")
    if machine in MODELS and kernel_tables.ARCHIVES:
        tables = kernel_tables.unpacked(kernel_tables.ARCHIVES[0]) / "arch/x86"
        shutil.copytree(tables / MODELS[machine], guest.folder / "x86" / MODELS[machine],
                        ignore=shutil.ignore_patterns("uncore*"))
        shutil.copy(tables / "mapfile.csv", guest.folder / "x86")
        script += f"count tables --tables x86 -M {PERFS[machine]} ./events-work loop-150\n"
    return script


@pytest.fixture(params=CORES, ids=lambda core: f"{core[0]}-{core[2]}")
def core(request):
    return request.param


def lines(guest, cpu, metrics):
    """A thread's and a region's."""
    [region] = [row for row in guest.rows(f"{cpu}-{metrics}-regions.csv") if row["region"] == "long"]
    return named(guest.rows(f"{cpu}-{metrics}-loop-threads.csv"), "loop-100"), region


def test_top_down(stand_in, core):
    machine, cpu, _ = core
    guest = stand_in(machine)
    for row in lines(guest, cpu, "topdown"):
        if machine == "zen":
            assert [row[part] for part in PARTS] == [""] * 4 and "unsupported" in row["note"]
            assert "no such event on this CPU" in guest.text("0-topdown-loop.txt")
            continue
        parts = [float(row[part]) for part in PARTS]
        assert parts == pytest.approx(TOP_DOWN[machine, cpu], abs=0.005)
        assert sum(parts) + float(row.get("smt_contention", 0)) == pytest.approx(1, abs=1e-5)
        assert machine == "skylake" or "multiplexed" not in row["note"]  # its watchdog has the counter of cycles
        assert re.search(r"front end +back end +bad spec +retiring", guest.text(f"{cpu}-topdown-loop.txt"))


def test_flops_and_clock(stand_in, core):
    machine, cpu, pmu = core
    by_width = {name: width * (rate(machine, f"FP_ARITH_INST_RETIRED:{name}", pmu) or 0) for name, width in WIDTHS.items()}
    gflops = {"zen": 0.35, "zen4": 0.42}.get(machine, sum(by_width.values()))
    for row in lines(stand_in(machine), cpu, "flops,ghz"):
        assert float(row["ghz"]) == pytest.approx(rate(machine, "cycles", pmu), rel=0.02)
        if pmu == "cpu_atom":
            assert row["gflops"] == "" and "never-ran" in row["note"]
            continue
        busy = int(row["task-clock"]) / int(row["wall_ns"])  # pcrun shares the CPU
        assert float(row["gflops"]) == pytest.approx(gflops * busy, rel=0.02) and busy > 0.9
        if "zen" in machine:
            assert row["vector_share"] == "" and "unsupported" in row["note"]
        else:
            scalar = by_width["SCALAR_DOUBLE"] + by_width["SCALAR_SINGLE"]
            assert float(row["vector_share"]) == pytest.approx(1 - scalar / gflops, abs=0.003)


def test_the_bare_shim_takes_the_set(stand_in):
    row = named(stand_in("skylake").rows("bare-threads.csv"), "loop-100")
    assert int(row["PAPI_FP_OPS"]) == pytest.approx(100e6 * 0.396, rel=0.02)


def test_the_counts_of_a_formula_are_on_the_pmu_together(stand_in):
    row = named(stand_in("skylake").rows("0-together.csv"), "loop-100")
    running = {name.split(".")[0]: value for name, value in row.items() if "running" in name}
    assert running["r111"] == running["r611"] and len(set(running.values())) > 1, running


@pytest.mark.parametrize("machine", MODELS)
def test_perfs_metrics_come_out_at_the_rates_of_their_events(stand_in, machine):
    archive = kernel_tables.ARCHIVES[0] if kernel_tables.ARCHIVES else lacks_package(kernel_tables.PACKAGE)
    folder = kernel_tables.unpacked(archive) / "arch/x86" / MODELS[machine]
    events = {name.lower(): event for name, event in kernel_tables.entries(folder, "EventName").items()}
    metrics = kernel_tables.entries(folder, "MetricName")
    row = named(stand_in(machine).rows("0-tables-threads.csv"), "loop-150")

    def count(name):
        return {"#smt_on": 0, "#core_wide": 1}[name] if "#" in name else rate(machine, kernel_tables.encoding(events[name])[0])
    for name in PERFS[machine].split(","):
        expected = kernel_tables.evaluate(metrics[name]["MetricExpr"], metrics, count)
        assert float(row[name]) == pytest.approx(expected, rel=0.02), name
