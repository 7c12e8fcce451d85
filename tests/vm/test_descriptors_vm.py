"""A crowd that needs a higher hard limit than a container may have."""
from support.product import SIX_EVENTS, UNNOTICED_CROWD
from support.vm import Guest


def test_five_thousand_live_threads_count_six_events(tmp_path):
    guest = Guest(tmp_path)
    guest.add_subject("crowd.c")
    events = ["instructions:u", *SIX_EVENTS[:5]]
    result = guest.run(f"""
        ulimit -n 65536; ulimit -Sn 1024
        env LD_PRELOAD=$SHIM PCSHIM_EVENTS={",".join(events)} PCSHIM_OUTPUT=out/r.csv ./crowd 5000
    """)
    members = [row for row in guest.rows("r.csv") if row["name"] == "member"]
    assert result.stdout == UNNOTICED_CROWD and len(members) == 5000
    assert all(row[event] for row in members for event in events)
    assert all(20 <= int(row["minor-faults"]) < 40 and int(row["instructions:u"]) > 100 for row in members)
