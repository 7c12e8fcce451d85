"""Reads what 'pcshim doctor --verify' prints."""
import re
from collections import namedtuple

Line = namedtuple("Line", "expected measured verdict")
UNCOUNTABLE = "cannot be counted"
CACHE, ESTIMATE, REGION = "cache misses of a working set", "multiplexed estimate", "region read in user space"


def number(cell):
    """Times are in ms."""
    return None if cell == "-" else float(cell.removesuffix(" ms").replace(",", ""))


def tables(text):
    """{label: Line} for each core type."""
    found = []
    for block in re.findall(r"^  check .*\n((?:.+\n)+)", text, re.M):
        rows = [re.split(r"  +", line.strip()) for line in block.splitlines()]
        found.append({label: Line(number(expected), number(measured), verdict)
                      for label, expected, measured, _, verdict in rows})
        assert len(found[-1]) == 8, text
    return found


def labels_with(verdict, table):
    return {label for label, line in table.items() if line.verdict == verdict}


def unwrapped(text):
    return " ".join(text.split())
