"""Intervals of hardware events, on the emulated PMU."""
from support.product import named, total
from support.series import MS, check_sums
from support.vm import Guest

CROWD = ["instructions:u"] + [f"instructions:u#{number}" for number in range(2, 13)]


def summed(rows):
    """An event that was never on a counter during a tick is empty there, and in a later row."""
    return [{column: value or "0" for column, value in row.items()} for row in rows]


def test_intervals_add_up_exactly_even_when_multiplexed(tmp_path):
    guest = Guest(tmp_path)
    guest.add_subject("three-phases.c")
    count = "env LD_PRELOAD=$SHIM PCSHIM_INTERVAL=20ms"
    guest.run(f"""
        {count} PCSHIM_EVENTS=instructions:u PCSHIM_OUTPUT=out/one.csv ./three-phases
        {count} PCSHIM_EVENTS={",".join(["instructions:u"] * 12)} PCSHIM_OUTPUT=out/crowd.csv ./three-phases
    """)
    check_sums(guest.rows("one.csv"), guest.rows("one.intervals.csv"), 20 * MS, CROWD[:1])
    crowd = guest.rows("crowd.csv")
    check_sums(summed(crowd), summed(guest.rows("crowd.intervals.csv")), 20 * MS, CROWD)
    assert "multiplexed" in named(crowd, "phases")["note"]
    exact = total([named(guest.rows("one.csv"), "phases")], CROWD[0])
    for event in CROWD:
        assert 0.8 < int(named(crowd, "phases")[event]) / exact < 1.25
