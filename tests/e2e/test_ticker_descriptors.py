"""A tick comes at any moment of the host's life, so it must not borrow a descriptor number."""
from support.product import total
from support.series import MS, check_sums


def test_ticks_read_proc_without_taking_a_descriptor(unprivileged):
    place, events = unprivileged, ("context-switches", "runqueue-wait")
    result = place.run(place.product.subject("reopen.c"),
                       env=place.shim_env(interval="1ms", events=",".join(events)))
    assert result.stdout == "0 surprises\n0 inherited\n"
    intervals = place.rows("r.intervals.csv")
    check_sums(place.rows(), intervals, MS, events)
    assert total(intervals, "context-switches") > 0
