"""Intervals of hardware events, and the watcher, on the emulated PMU."""
import subprocess

import pytest

from support.product import BUILD, named, total
from support.samples import check_shares, parse_folded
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


def test_pcrun_s_ticks_samples_and_rows_from_outside(tmp_path):
    guest = Guest(tmp_path)
    guest.add_product("pcshim")
    guest.add_subject("known_work.c", "-static")
    (guest.folder / "known_work").rename(guest.folder / "static_work")
    guest.add_subject("known_work.c")
    guest.add_subject("shares.c", "-fomit-frame-pointer")
    guest.add_subject("waits.c")
    crowd = ",".join(["instructions:u"] * 12)
    guest.run(f"""
        run() {{ name=$1; shift; ./pcshim run -q -o out/$name.csv "$@"; }}
        run crowd -I 20ms -e {crowd} ./known_work spin:a:200
        run exec -I 20ms -e {",".join(["instructions:u"] * 5)} ./known_work main:20 exec main:50
        run shim -e instructions ./known_work spin:a:200
        run outside -e instructions sh -c './static_work spin:a:200; true'
        run sampled -e page-faults --sample cycles@99991,stack=2k sh -c './shares 20 1; true'
        run waits -e page-faults --waits ./waits lock 1500
        chmod a+r out/*
    """, "--user", "nobody")
    rows = guest.rows("crowd.csv")
    check_sums(summed(rows), summed(guest.rows("crowd.intervals.csv")), 20 * MS, CROWD)
    assert "multiplexed" in named(rows, "a")["note"] and len(guest.rows("crowd.intervals.csv")) > 10
    # The watcher still holds the first program's counters, which would crowd out the second's.
    assert [row["counted_pct"] for row in guest.rows("exec.csv") if row["scope"] == "thread"] == ["100", "100"]
    inside, outside = (named(guest.rows(f"{name}.csv"), "a") for name in ("shim", "outside"))
    assert int(outside["instructions"]) == pytest.approx(int(inside["instructions"]), rel=0.1)
    assert "late-start" in outside["note"] and 80 < float(outside["counted_pct"]) <= 100
    check_shares(parse_folded(subprocess.check_output(
        [BUILD / "pcshim", "flame", "--format", "folded", guest.folder / "out/sampled.csv"], text=True)))
    longest = max((row for row in guest.rows("waits.waits.csv") if row["name"] == "worker-0" and row["wait"] != "cpu"),
                  key=lambda row: int(row["wait_ns"]))
    assert [longest[column] for column in ("wait", "object", "holder")] == ["lock", "cache_lock", "flusher"]
    assert longest["site"] == "update_cache" and "[incomplete]" not in guest.text("waits.stacks.csv").split(",lock,")[1].split("\n")[0]
