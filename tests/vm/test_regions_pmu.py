"""Regions on an emulated PMU, where instructions are exact."""
import pytest

from support.regions import by_path, notes
from support.vm import Guest

# What docs/regions.md promises: the instructions of its own that a region holds, for each call.
OVERHEAD = {"pages": 250, "calls": 600}
TWO_EVENTS = "cycles:u,instructions:u"


def counted(name, events, argument=""):
    return (f"LD_PRELOAD=$SHIM PCSHIM_OUTPUT=out/{name}.csv PCSHIM_EVENTS={events} PCSHIM_RAW=1 "
            f"./regions_loop {argument} >out/{name}.txt\n")


def costed(name, variables):
    return f"{variables} PCSHIM_OUTPUT=/tmp/{name}.csv ./regions_loop inner_solver >out/{name}.txt\n"


def frequent(name):
    return f"LD_PRELOAD=$SHIM PCSHIM_OUTPUT=out/{name}.csv ./regions_frequent phases >out/{name}.txt\n"


def boot(folder, arch, script, *options):
    guest = Guest(folder, arch)
    guest.add_subject("regions_loop.c")
    guest.add_subject("regions_frequent.c")
    guest.run(script, *options)
    return guest


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    many = ",".join(["instructions:u"] * 12)
    script = (counted("pages", TWO_EVENTS) + counted("default", "") + counted("many", many) +
              counted("mixed", TWO_EVENTS + ",task-clock") + costed("absent", "") +
              costed("cost", f"LD_PRELOAD=$SHIM PCSHIM_EVENTS={TWO_EVENTS}") +
              costed("default_cost", "LD_PRELOAD=$SHIM") + counted("race", TWO_EVENTS, "race") +
              frequent("often_pages") + "echo 0 >/proc/sys/kernel/perf_user_access\n" +
              counted("calls", TWO_EVENTS) + frequent("often_calls"))
    return boot(tmp_path_factory.mktemp("arm"), "aarch64", script, "--shift", "1")


def regions(guest, name):
    return by_path(guest.rows(f"{name}.regions.csv")[2:])  # the forked child's come first


def printed(guest, name):
    return [float(word) for word in (guest.folder / "out" / f"{name}.txt").read_text().split()]


@pytest.mark.parametrize("name, way", [("pages", "pages"), ("calls", "calls"), ("mixed", "calls")])
def test_a_region_holds_its_loop_and_a_small_constant(arm, name, way):
    found = regions(arm, name)
    child = by_path(arm.rows(f"{name}.regions.csv")[:2])["forked/child"]
    for row, calls, length in [(found["short"], 200, 1000), (found["long"], 1, 50_000_000),
                               (found["first"], 1, 1_000_000), (child, 10, 100_000)]:
        instructions = int(row["instructions:u"])
        assert int(row["calls"]) == calls and notes(row) <= ({"region-cost"} if way == "calls" else set())
        assert 0 < instructions / calls - length <= OVERHEAD[way if calls > 1 else "calls"], row
        assert int(row["cycles:u"]) == pytest.approx(2 * instructions, abs=100 * calls)
    for column in ("wall_ns", "instructions:u.enabled_ns", "instructions:u.running_ns"):
        assert int(found["long"][column]) == pytest.approx(100e6, rel=0.03)
    assert printed(arm, name)[0] == pytest.approx(1_000_000 + 400, abs=400)


@pytest.mark.parametrize("name", ["cost", "default_cost"])
def test_a_pair_costs_at_most_400_instructions_and_none_in_the_kernel(arm, name):
    of_literal, in_user_mode, in_all = printed(arm, name)
    assert 50 < of_literal < in_user_mode <= 400 and in_all - in_user_mode < 100  # timer ticks


def test_a_call_without_the_shim_costs_at_most_5_instructions(arm):
    assert printed(arm, "absent")[0] <= 2 * 5  # with the loop around them


def test_software_events_are_read_only_by_name(arm):
    by_default, by_name = regions(arm, "default")["long"], regions(arm, "mixed")["long"]
    assert by_default["page-faults"] == "" and "not-read" in notes(by_default)
    assert int(by_name["task-clock"]) == pytest.approx(100e6, rel=0.03)


def test_a_frequent_region_is_only_timed_where_registers_cannot_be_read(arm):
    by_pages, by_calls = (by_path(arm.rows(f"often_{way}.regions.csv")) for way in ("pages", "calls"))
    inside_ns, outside_ns, *_ = printed(arm, "often_pages")
    asleep_ns = 10 * 1e6
    assert 0.9 * (inside_ns - 2 * asleep_ns) < 2 * int(by_pages["often"]["instructions"]) < outside_ns
    assert by_calls["often"]["instructions"] == "" and "only-timed" in notes(by_calls["often"])
    inside_ns, outside_ns, *_ = printed(arm, "often_calls")
    assert 0.99 * inside_ns < int(by_calls["often"]["wall_ns"]) < 1.01 * outside_ns
    assert int(by_calls["rarely"]["instructions"]) == pytest.approx(int(by_pages["rarely"]["instructions"]), rel=0.1)


def test_multiplexed_regions_are_scaled(arm):
    row = regions(arm, "many")["long"]
    assert "multiplexed" in notes(row)
    for column in ("instructions:u", "instructions:u#12"):
        assert int(row[column]) == pytest.approx(50e6, rel=0.03)


@pytest.mark.parametrize("name", ["pages", "calls"])
def test_pauses_stop_hardware_events(arm, name):
    found = regions(arm, name)
    paused = found["partly/paused"]
    assert (paused["instructions:u"], notes(paused) - {"region-cost"}) == ("", {"paused"})
    assert int(found["partly/paused"]["wall_ns"]) == pytest.approx(20e6, rel=0.03)
    assert int(found["partly"]["instructions:u"]) == pytest.approx(1e6, rel=0.005)


def test_a_pause_may_come_in_the_middle_of_another_threads_reading(arm):
    [row] = arm.rows("race.regions.csv")
    assert 50 < int(row["instructions:u"]) / int(row["calls"]) < OVERHEAD["calls"]


def test_risc_v_reads_its_registers(tmp_path):
    script = (counted("pages", "cycles,instructions") + counted("race", "instructions", "race") +
              "echo 0 >/proc/sys/kernel/perf_user_access\n" + counted("calls", "cycles,instructions"))
    guest = boot(tmp_path, "riscv64", script)
    by_pages, by_calls = (int(regions(guest, name)["short"]["instructions"]) / 200 - 1000
                          for name in ("pages", "calls"))
    assert 0 < by_pages <= OVERHEAD["pages"] < by_calls < 10_000  # this PMU counts the kernel too
