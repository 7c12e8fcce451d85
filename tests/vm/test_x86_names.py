"""Portable names in a real kernel, which tells pcshim the CPU's model. The guest's libpfm4 knows no hybrid."""
import pytest

from support.product import named
from support.stand_ins import rate

EVENTS = "L2-misses,L3-misses,PAPI_TLB_DM,stalled-cycles-frontend,stalled-cycles-backend"


def stand_in_script(guest, machine):
    guest.add_subject("events-work.c", "-Wl,-z,now")
    cpus = {"hybrid": (0, 1), "zen": (0,)}.get(machine, ())
    return "\n".join(f"taskset {1 << cpu} env PCSHIM_EVENTS={EVENTS} PCSHIM_OUTPUT=out/cpu{cpu}.csv "
                     "LD_PRELOAD=$SHIM ./events-work loop-40" for cpu in cpus)


def test_each_core_type_counts_its_own_code(stand_in):
    for cpu, (pmu, l2_misses) in enumerate([("cpu_core", 0x3f24), ("cpu_atom", 0x124)]):
        row = named(stand_in("hybrid").rows(f"cpu{cpu}.csv"), "loop-40")
        for name, event in ("L2-misses", l2_misses), ("L3-misses", "cache-misses"):
            assert int(row[name]) == pytest.approx(40e6 * rate("hybrid", event, pmu), rel=0.02)


def test_zen_3_is_spared_the_stall_events_that_linux_6_1_offers(stand_in):
    row = named(stand_in("zen").rows("cpu0.csv"), "loop-40")
    for name, code in ("stalled-cycles-frontend", 0xa9), ("PAPI_TLB_DM", 0xff45), ("L3-misses", 0x4843):
        assert int(row[name]) == pytest.approx(40e6 * rate("zen", code), rel=0.02)
    assert row["stalled-cycles-backend"] == "" and "unsupported" in row["note"]
