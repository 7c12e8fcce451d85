"""pcshim compare on an emulated PMU, as an unprivileged user. One boot serves every test."""
import json

import pytest

from support.vm import Guest

LOOPS = 2_000_000
SCRIPT = f"""
judge() {{ name=$1; shift; status=0
          ./pcshim compare --format=json --runs=3 --warmup=0 "$@" >out/$name.json || status=$?
          echo $status >out/$name.status; }}
same='./costly 0 {LOOPS}'
for try in 1 2; do
    judge same$try --fail-above 3% "$same" "$same"
    judge more$try --fail-above 3% "$same" './costly 0 {LOOPS * 11 // 10}'
done
judge hidden -e instructions "$same" "env -i $same"
judge lacking -e branch-misses "$same" "$same"
"""


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    guest = Guest(tmp_path_factory.mktemp("guest"))
    guest.add_product("pcshim")
    guest.add_subject("costly.c")
    guest.run(SCRIPT, "--user", "nobody")

    def outcome(name):
        """The exit status, and the events that were gated on."""
        text = (guest.folder / f"out/{name}.json").read_text()
        events = json.loads(text)["events"] if text else []
        return (int((guest.folder / f"out/{name}.status").read_text()),
                {event["name"]: event for event in events if event["verdict"]})

    return outcome


@pytest.mark.parametrize("attempt", "12")
def test_a_command_passes_against_itself(judged, attempt):
    status, gates = judged(f"same{attempt}")
    assert status == 0 and list(gates) == ["instructions"]


@pytest.mark.parametrize("attempt", "12")
def test_a_tenth_more_instructions_is_caught(judged, attempt):
    status, gates = judged(f"more{attempt}")
    assert status == 1 and list(gates) == ["instructions"]
    workers = gates["instructions"]["pools"][0]
    assert workers["name"] == "worker-*" and workers["change"] == pytest.approx(0.1, abs=0.002)


def test_instructions_that_no_counter_saw_are_no_saving(judged):
    assert judged("hidden")[0] == 3


def test_an_event_that_the_pmu_lacks_is_refused(judged):
    assert judged("lacking") == (2, {})
