"""perf's event and metric tables, from Debian's source of Linux, and what they say, read independently."""
import fcntl
import json
import math
import re
import subprocess
from pathlib import Path

from support.product import BUILD

PACKAGE = "linux-source-6.1"
ARCHIVES = sorted(Path("/usr/src").glob("linux-source-*.tar.xz"))
FIXED = {"INST_RETIRED.ANY": 0xc0, "CPU_CLK_UNHALTED.THREAD": 0x3c, "CPU_CLK_UNHALTED.CORE": 0x3c,
         "CPU_CLK_UNHALTED.THREAD_ANY": 0x20003c}


def unpacked(archive):
    """The folder pmu-events. Unpacking takes some seconds, so it is kept."""
    folder = BUILD / archive.name.removesuffix(".tar.xz")
    with open(BUILD / f"{folder.name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "whole").exists():
            folder.mkdir(exist_ok=True)
            subprocess.run(["tar", "-xf", archive, "-C", folder, "--strip-components=3", "--wildcards",
                            "*/tools/perf/pmu-events"], check=True)
            (folder / "whole").touch()
    return folder / "pmu-events"


def entries(folder, key):
    """By name, for key EventName or MetricName."""
    lists = [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]
    return {entry[key]: entry for items in lists if isinstance(items, list) for entry in items if key in entry}


def encoding(event):
    """config and config1, by the layout of the event select register in Intel's and AMD's manuals."""
    def number(key):
        return int(event.get(key, "0").split(",")[0], 0)
    code = number("EventCode")
    config = (code & 0xff | code >> 8 << 32 | number("UMask") << 8 | number("EdgeDetect") << 18
              | number("AnyThread") << 21 | number("Invert") << 23 | number("CounterMask") << 24)
    return FIXED.get(event["EventName"], config), number("MSRValue")


def evaluate(expression, metrics, count):
    """Python has perf's grammar. count gives an event's count by the name of its column."""
    def value(name):
        by_name = {key.lower(): entry for key, entry in metrics.items()}
        if name.lower() in by_name:
            return evaluate(by_name[name.lower()]["MetricExpr"], metrics, count)
        return count(re.sub(r"\\(.)", r"\1", name).replace("@", "/").lower())

    def replace(match):
        word = match[0]
        return word if word in ("if", "else", "min", "max", "d_ratio") else f"value({word!r})"
    expression = re.sub(r"has_event\([^)]*\)", "0", expression)
    code = re.sub(r"(?<![\d.])(?:[A-Za-z_#]|\\.)(?:[\w.:@]|\\.)*", replace, expression)
    try:
        return eval(code, {"value": value, "d_ratio": lambda a, b: a / b})
    except ZeroDivisionError:
        return math.nan
