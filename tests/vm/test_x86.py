"""The product as a user without privilege meets it on each x86 stand-in: right values, or an honest note."""
import re

import pytest

from support.product import named
from support.regions import by_path, notes
from support.stand_ins import rate
from support.verify import unwrapped

# A machine, and the CPU to run on with the name of its PMU.
CORES = [("skylake", 0, "cpu"), ("icelake", 0, "cpu"), ("zen", 0, "cpu"), ("cloud", 0, "cpu"),
         ("hybrid", 0, "cpu_core"), ("hybrid", 1, "cpu_atom")]
DEFAULT = ["cycles", "instructions", "cache-references", "cache-misses", "branch-misses"]
LONG = DEFAULT + ["branches", "ref-cycles", "L1-dcache-loads", "L1-dcache-stores", "L1-dcache-load-misses",
                  "L1-icache-load-misses", "LLC-loads", "dTLB-load-misses", "iTLB-load-misses"]

# count NAME ARGUMENT...   runs pcrun, and keeps its report and its table
SCRIPT = f"""
count() {{ name=out/$CPU-$1; shift
           taskset -c $CPU nsenter -F -S 65534 -G 65534 ./pcshim run -o $name.csv "$@" 2>$name.txt; }}
taskset -c $CPU perf stat -x, -o out/$CPU-perf -e instructions,cycles ./events-work loop-100
count default ./events-work loop-50 loop-40
count long -e {",".join(LONG)} ./events-work loop-150
count regions ./regions_loop
count sampled --sample cycles@500000,stack=0 ./events-work loop-150
"""


def stand_in_script(guest, machine):
    guest.add_subject("events-work.c", "-Wl,-z,now")
    guest.add_subject("regions_loop.c")
    return "".join(f"CPU={cpu}{SCRIPT}" for name, cpu, _ in CORES if name == machine)


class Core:
    def __init__(self, guest, machine, cpu, pmu):
        self.guest, self.machine, self.cpu, self.pmu = guest, machine, cpu, pmu

    def rate(self, event):
        return rate(self.machine, event, self.pmu)

    def rows(self, name):
        return self.guest.rows(f"{self.cpu}-{name}.csv")

    def text(self, name):
        return self.guest.text(f"{self.cpu}-{name}")

    def check(self, row, events, instructions):
        """What the machine lacks, or leaves at 0, must be empty with a reason."""
        for event in events:
            if self.rate(event):
                assert int(row[event]) == pytest.approx(instructions * self.rate(event), rel=0.02), event
            else:
                reasons = {"stuck-zero"} if self.rate(event) == 0 else {"unsupported", "never-ran"}
                assert row[event] == "" and reasons & set(notes(row)), (event, row)


@pytest.fixture(params=CORES, ids=lambda core: f"{core[0]}-{core[2]}")
def core(request, stand_in):
    return Core(stand_in(request.param[0]), *request.param)


def test_perf_sees_the_rates_of_the_description(core):
    instructions, cycles = map(int, re.findall(r"^\d+", core.text("perf"), re.M))
    assert 100e6 < instructions < 150e6
    assert cycles == pytest.approx(instructions * core.rate("cycles"), rel=0.01)


def test_the_default_events_count_at_once(core):
    for millions in 50, 40:
        row = named(core.rows("default"), f"loop-{millions}")
        core.check(row, DEFAULT, millions * 1e6)
        assert "multiplexed" not in notes(row)


def test_the_default_table(core):
    table = core.text("default.txt")
    [line] = re.findall(r"^  loop-\*.*", table, re.M)
    assert re.search(rf" 9[01]\.\d\d M +{1 / core.rate('cycles'):.2f} ", line), table
    assert "~" not in table and max(map(len, table.splitlines())) <= 100
    if core.rate("cache-misses"):
        assert f" {core.rate('cache-misses') / core.rate('cache-references'):.1%} " in line
    else:
        assert re.search(r"Not counted[^.]*: cache-references, cache-misses", unwrapped(table)), table


def test_a_long_list_is_estimated_and_marked(core):
    row = named(core.rows("long"), "loop-150")
    core.check(row, LONG, 150e6)
    assert "multiplexed" in notes(row) and "~ marks an estimate" in core.text("long.txt")


def test_regions(core):
    found = by_path(core.rows("regions.regions")[2:])  # the forked child's come first
    core.check(found["long"], DEFAULT, 50e6)
    assert found["partly/paused"]["instructions"] == "" and "paused" in notes(found["partly/paused"])
    assert re.search(r"^  long .* 5[01]\.\d\d M ", core.text("regions.txt"), re.M)


def test_sampling_beside_the_default_events_sees_all_or_says_how_much(core):
    row = named(core.rows("sampled"), "loop-150")
    core.check(row, DEFAULT, 150e6)
    table = core.text("sampled.txt")
    [samples] = re.findall(r"^    work .* (\d+) +events-work$", table, re.M)
    [said] = re.findall(r"samples of cycles in user mode(?:, from ([\d.]+)% of the time)?\.", unwrapped(table))
    seen_cycles = 150e6 * core.rate("cycles") * float(said or 100) / 100
    assert int(samples) == pytest.approx(seen_cycles / 500_000, rel=0.05), table
    assert bool(said) == ("multiplexed" in notes(row)) and ("--sample cpu-clock" in table) == bool(said)
