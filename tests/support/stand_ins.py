"""The rates at which the x86 stand-ins count, from the files that the guest's driver reads too."""
from support.product import ROOT

X86 = ROOT / "tests/vm/x86"
STAND_INS = sorted(path.name for path in (X86 / "machines").iterdir())


def lines(path):
    for key, *words in filter(None, map(str.split, path.read_text().splitlines())):
        if key == "include":
            yield from lines(X86 / "parts" / words[0])
        else:
            yield key, words


def events(machine, pmu=None):
    """(name, code, count in a microsecond) for one PMU of a machine; by default its first."""
    by_pmu = {}
    for key, words in lines(X86 / "machines" / machine):
        if key == "pmu":
            found = by_pmu[words[0]] = []
        elif key in ("event", "listed"):
            found.append((words[0], int(words[1], 16), int(words[2])))
    return by_pmu[pmu or next(iter(by_pmu))]


def rate(machine, event, pmu=None):
    """The count in a nanosecond, of an event by its name or raw code. None if no line has the name."""
    for name, code, per_us in reversed(events(machine, pmu)):
        if event in (name, code):
            return per_us / 1000
    if isinstance(event, str):
        return None
    return (101 + event % 97) / 1000 if event & 0xff else 0
