"""The product as a user meets it on each x86 stand-in."""
import pytest

from support.product import named
from support.stand_ins import rate

MACHINES = ["skylake", "icelake", "hybrid", "zen", "cloud"]


def stand_in_script(guest, machine):
    guest.add_subject("events-work.c", "-Wl,-z,now")
    return """
taskset 1 perf stat -x, -o out/perf -e instructions,cycles ./events-work loop-100
taskset 1 env PCSHIM_OUTPUT=out/default.csv LD_PRELOAD=$SHIM ./events-work loop-40
"""


@pytest.mark.parametrize("machine", MACHINES)
def test_perf_sees_the_rates_of_the_description(stand_in, machine):
    lines = [line.split(",") for line in stand_in(machine).text("perf").splitlines()]
    instructions, cycles = (int(line[0]) for line in lines if line[0].isdigit())
    assert 100e6 < instructions < 150e6
    assert cycles == pytest.approx(instructions * rate(machine, "cycles"), rel=0.01)


@pytest.mark.parametrize("machine", MACHINES)
def test_the_default_events(stand_in, machine):
    row = named(stand_in(machine).rows("default.csv"), "loop-40")
    for event in "cycles", "instructions", "branch-misses":
        assert int(row[event]) == pytest.approx(40e6 * rate(machine, event), rel=0.02)
