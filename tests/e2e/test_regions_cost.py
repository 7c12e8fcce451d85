"""Regions that are too frequent to count, and what is said of their cost."""
import pytest

from support.needs import machine_lacks
from support.regions import by_path, faults, notes
from support.reports import merged, unwrapped

COST_REMARK = "The regions' own cost is over 2% of the run"


def run_case(place, case, *options):
    result = place.pcrun("-o", "r.csv", *options, place.product.subject("regions_frequent.c"), case)
    rows = place.rows("r.regions.csv")
    if "not-read" in notes(rows[0]):
        machine_lacks("default events without a PMU's")
    return rows, [int(word) for word in result.stdout.split()], unwrapped(result.stderr)


def by_name(rows):
    return {row["region"]: row for row in rows}


@pytest.mark.parametrize("case", ["regions", "phases"])
def test_a_frequent_region_is_only_timed_and_the_others_stay_exact(anyone, case):
    rows, (inside_ns, outside_ns, reads, claims_count), table = run_case(anyone, case)
    found = by_name(rows)
    for name in ["often"] + ["between"] * (case == "phases"):
        assert found[name]["page-faults"] == "" and "only-timed" in notes(found[name])
    assert (found["often"]["calls"], claims_count) == ("20000", 0) and reads < 3000
    assert 0.99 * inside_ns < int(found["often"]["wall_ns"]) < 1.01 * outside_ns
    assert int(found["rarely"]["page-faults"]) == faults(3000)
    assert int(found["all"]["page-faults"]) == faults(4000)
    assert "only-timed" not in notes(found["rarely"]) | notes(found["all"])
    assert "page-faults (too frequent for a system call" in table


@pytest.mark.parametrize("case", ["regions", "phases"])
def test_events_that_are_named_are_read_at_any_cost(here, case):
    rows, (inside_ns, outside_ns, reads, claims_count), table = run_case(here, case, "-e", "page-faults")
    often = by_name(rows)["often"]
    assert (int(often["page-faults"]), notes(often), claims_count) == (faults(1000), {"region-cost"}, 1)
    assert reads >= 40000 and inside_ns < int(often["wall_ns"]) < outside_ns
    assert COST_REMARK in table and "often, with 20,000 calls" in table
    assert COST_REMARK in unwrapped(here.pcshim("report", "r.csv").stdout)


def test_many_calls_in_a_long_time_are_counted_and_cost_no_word(here):
    [row], _, table = run_case(here, "unhurried")
    assert int(row["page-faults"]) == faults(600) and not notes(row) & {"only-timed", "region-cost"}
    assert "own cost" not in table


def test_the_clock_alone_can_cost_too_much(here):
    [row], _, table = run_case(here, "nothing_else")
    assert {"only-timed", "region-cost"} <= notes(row) and COST_REMARK in table


def test_a_counted_row_and_a_timed_one_add_up_to_no_count(here):
    (early, late), _, _ = run_case(here, "two_rows")
    assert (int(early["page-faults"]), late["page-faults"]) == (faults(100), "")
    [line] = merged(here, "--by", "region", "r.csv")
    assert (line["calls"], line["page-faults"]) == ("20100", "")


def test_an_event_that_cannot_be_counted_keeps_its_own_reason(here):
    program = here.product.subject("regions_frequent.c")
    here.run(program, "phases", env=here.shim_env(events="no-such-event"))
    often = by_path(here.rows("r.regions.csv"))["often"]
    assert notes(often) - {"region-cost"} == {"unknown-event"} and int(often["wall_ns"]) > 60e6
