"""pcshim doctor --verify, without privilege, on the emulated PMU and on the x86 stand-ins."""
import re

import pytest

from support.verify import CACHE, ESTIMATE, REGION, UNCOUNTABLE, labels_with, tables, unwrapped
from support.vm import Guest

# verify NAME [COMMAND...]   runs it under the command, if there is one
PRELUDE = """
verify() { name=$1 status=0; shift
           "$@" nsenter -F -S 65534 -G 65534 ./pcshim doctor --verify >out/$name 2>&1 || status=$?
           echo "status $status" >>out/$name; }
"""
SAMPLES = "samples of instructions"
EVERYWHERE = {"instructions", "page faults", "CPU time", ESTIMATE, SAMPLES}


def stand_in_script(guest, machine):
    return PRELUDE + "verify idle"


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    guest = Guest(tmp_path_factory.mktemp("guest"))
    guest.add_product("pcshim")
    guest.add_subject("events-work.c")
    guest.run(PRELUDE + """
verify idle
./events-work loop-100000 & verify busy; kill $!
verify shared perf stat -a -o /dev/null -e instructions,instructions,instructions,cycles
echo 0 >/proc/sys/kernel/perf_user_access; verify no-registers
echo 3 >/proc/sys/kernel/perf_event_paranoid; verify denied
""")
    return guest


def passed(guest, name):
    text = guest.text(name)
    assert text.endswith("status 0\n") and " 0 wrong" in text, text
    return tables(text)


@pytest.mark.parametrize("name", ["idle", "busy"])
def test_it_passes_on_arm(arm, name):
    [table] = passed(arm, name)
    assert labels_with("right", table) == EVERYWHERE | {REGION}
    assert table["instructions"].measured == pytest.approx(100e6, abs=10_000)
    assert table["branches"].measured is None
    assert f"branches, {CACHE}: this CPU's PMU does not have it" in unwrapped(arm.text(name))


def test_another_user_of_the_counters_does_not_make_it_fail(arm):
    [table] = passed(arm, "shared")
    assert labels_with("right", table) >= EVERYWHERE


def test_a_region_that_was_read_by_system_calls_does_not_pass_for_more(arm):
    [table] = passed(arm, "no-registers")
    assert labels_with("right", table) == EVERYWHERE
    assert table[REGION].measured == pytest.approx(100e6, rel=0.01)


def test_where_perf_event_is_denied_it_gives_the_cure(arm):
    [table] = passed(arm, "denied")
    assert labels_with("right", table) == {"CPU time"}
    assert "sysctl kernel.perf_event_paranoid=2" in unwrapped(arm.text("denied"))


@pytest.mark.parametrize("machine", ["skylake", "icelake", "zen", "cloud"])
def test_it_passes_on_a_stand_in(stand_in, machine):
    [table] = passed(stand_in(machine), "idle")
    assert labels_with("right", table) == EVERYWHERE | {"branches", REGION}


def test_misses_that_follow_only_the_time_are_not_called_right(stand_in):
    [table] = passed(stand_in("zen"), "idle")
    assert table[CACHE].verdict == UNCOUNTABLE and table[CACHE].measured < 1000
    assert "has no cache to miss" in unwrapped(stand_in("zen").text("idle"))


def test_misses_that_a_hypervisor_hides_cannot_be_counted(stand_in):
    [table] = passed(stand_in("cloud"), "idle")
    assert (table[CACHE].measured, table[CACHE].verdict) == (None, UNCOUNTABLE)


def test_each_core_type_is_checked(stand_in):
    big, little = passed(stand_in("hybrid"), "idle")
    assert labels_with("right", big) >= EVERYWHERE <= labels_with("right", little)
    # Each type gets twice as many copies as it has counters.
    assert re.findall(r"on (cpu_\w+).*?of (\d+) copies", unwrapped(stand_in("hybrid").text("idle"))) == \
        [("cpu_core", "22"), ("cpu_atom", "18")]


def test_it_fails_on_a_stand_in_that_miscounts(stand_in):
    text = stand_in("miscounting").text("idle")
    [table] = tables(text)
    assert labels_with("wrong", table) == {"instructions", "branches", ESTIMATE, REGION, SAMPLES}
    assert table["instructions"].measured == pytest.approx(125e6, rel=0.01)
    assert table["branches"].measured == pytest.approx(35e6, rel=0.01)
    for fact in "5 wrong", "Stand-in Intel Skylake", "cpu, type 4, skylake", "status 1":
        assert fact in text
