"""Samples on an emulated PMU's cycles, and the time stamp conversion that its kernel offers."""
import pytest

from support.samples import (TSC_CHECK, check_perf_report, check_shares, check_tsc, parse_folded,
                             percent)
from support.vm import Guest

SCRIPT = """
./tsc_check > out/tsc
sample() {
    LD_PRELOAD=$SHIM PCSHIM_EVENTS=page-faults PCSHIM_OUTPUT=/tmp/$1.csv PCSHIM_SAMPLE=$2 ./shares $3 1
}
sample period cycles@99991,stack=2k 20
sample default 4999hz,stack=2k 40 2> out/log
for name in period default; do
    perf report -i /tmp/$name.*.perf --stdio --no-children -g none --sort symbol > out/$name.report
done
cp /tmp/*.perf out/ && chmod a+r out/*
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    guest = Guest(tmp_path_factory.mktemp("guest"))
    guest.add_subject("shares.c", "-fomit-frame-pointer")
    guest.add_subject(*TSC_CHECK)
    guest.run(SCRIPT, "--user", "nobody")
    return guest


@pytest.mark.parametrize("name", ["period", "default"])
def test_shares_of_cycles(guest, here, name):
    """The guest's files are read here, on another architecture."""
    stacks = parse_folded(here.pcshim("flame", "--format", "folded", guest.folder / f"out/{name}.csv").stdout)
    check_shares(stacks)
    assert percent(stacks, "worker-*") > 97
    report = (guest.folder / f"out/{name}.report").read_text()
    assert "of event 'cycles'" in report and (guest.folder / "out/log").read_text() == ""
    check_perf_report(report, stacks)


def test_time_stamps_agree_with_the_clock(guest):
    check_tsc((guest.folder / "out/tsc").read_text())
