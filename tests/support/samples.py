"""Reading samples back, through pcshim and through perf."""
import re
from collections import Counter

import pytest

from support.needs import need_program
from support.product import ROOT

SHARES = {"sixty": 60, "thirty": 30, "ten": 10}
TSC_CHECK = ("tsc_check.c", "-D_GNU_SOURCE", f"-iquote{ROOT}/src",
             *(f"{ROOT}/src/{name}.c" for name in ("perf/tsc", "perf/ring", "sys/file", "sys/lock",
                                                   "sys/text", "sys/stream", "sys/clock")))


def parse_folded(text):
    """A Counter from tuples of frames, outermost first, to their weights."""
    stacks = Counter()
    for line in text.splitlines():
        frames, weight = line.rsplit(" ", 1)
        stacks[tuple(frames.split(";"))] += int(weight)
    return stacks


def folded(place, *arguments):
    return parse_folded(place.pcshim("flame", "--format", "folded", *arguments).stdout)


def parse_perf_script(text):
    """The same, from 'perf script -F period,ip,sym'."""
    stacks = Counter()
    for block in filter(str.strip, text.split("\n\n")):
        period, *lines = block.strip().splitlines()
        stacks[tuple(line.split(None, 1)[1] for line in reversed(lines))] += int(period)
    return stacks


def perf(place, *arguments, **options):
    return place.run(need_program("perf", "linux-perf"), *arguments, **options).stdout


def percent(stacks, *frames):
    """The share of the stacks in which these frames follow each other."""
    def holds(stack):
        return any(stack[at:at + len(frames)] == frames for at in range(len(stack)))
    return 100 * sum(weight for stack, weight in stacks.items() if holds(stack)) / stacks.total()


def check_shares(stacks):
    """For tests/subjects/shares.c."""
    for name, share in SHARES.items():
        assert percent(stacks, "work", f"calls_{name}", name) == pytest.approx(share, abs=3), stacks


def check_perf_report(text, stacks):
    """text is from 'perf report --no-children -g none --sort symbol'."""
    for name in SHARES:
        share = float(re.search(rf"([\d.]+)%\s+\[\.\] {name}\b", text)[1])
        own = sum(weight for stack, weight in stacks.items() if stack[-1] == name)
        assert share == pytest.approx(100 * own / stacks.total(), abs=0.011)


def check_tsc(output):
    """For tests/subjects/tsc_check.c. The kernel rounds its multiplier, and the counter its ticks."""
    before, stamp, after, least, most, span = map(int, output.split())
    assert before - 1000 <= stamp <= after + 1000
    assert least * 0.9999 <= span <= most * 1.0001
