"""Reports with made-up rows, written as the shim writes them, for testing what reads them."""
import csv
import io
import itertools
import json
import re
from datetime import datetime, timedelta, timezone

MS = 10**6
S = 10**9
WHO = ["scope", "run", "host", "rank", "ranks", "process_id", "thread_id", "pid", "ppid", "tid",
       "program", "command", "name", "entry"]
QUALITY = ["mode", "counted_pct", "note"]
MAIN = WHO + ["start", "wall_ns", "cpu_ns", "user_ns", "system_ns", "voluntary_switches",
              "involuntary_switches", "end"] + QUALITY
COLUMNS = {
    "thread": MAIN,
    "unattributed": MAIN,
    "region": WHO + ["region", "parent", "depth", "calls", "wall_ns"] + QUALITY,
    "interval": WHO + ["tick", "start", "wall_ns", "cpu_ns"] + QUALITY,
    "wait": WHO + ["wait", "object", "site", "wait_ns", "samples", "holder", "held_samples", "note"],
    "energy": [name for name in WHO if name not in ("thread_id", "tid", "name", "entry")]
    + ["tick", "socket", "domain", "source", "start", "wall_ns", "energy_uj", "note"],
}
OPTIONAL = ["title", "routine", "last_cpu", "allowed_cpus", "peak_rss_bytes", "rss_bytes", "job"]
EPOCH = datetime(2026, 1, 31, 9, 15, tzinfo=timezone.utc)
_tids = itertools.count(10000)


def stamp(seconds):
    return (EPOCH + timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def thread(name="app", cpu_ns=S, events=None, at=0, **cells):
    """A row. Its keys other than "events" are fixed columns; at is seconds after EPOCH."""
    pid = cells.get("pid") or 100 + cells.get("rank", 0)
    tid = cells.get("tid", pid if cells.get("entry") == "main" else next(_tids))
    return {"scope": "thread", "run": "one", "host": "node", "rank": 0, "ranks": 1,
            "process_id": f"p{pid}", "thread_id": f"t{pid}-{tid}", "pid": pid, "ppid": 1,
            "tid": tid, "program": "app", "command": "./app -x", "name": name,
            "entry": "app+0x1200", "start": stamp(at), "wall_ns": 10 * S, "cpu_ns": cpu_ns,
            "user_ns": cpu_ns - cpu_ns // 10, "system_ns": cpu_ns // 10, "voluntary_switches": 3,
            "involuntary_switches": 4, "end": "return", "mode": "user+kernel", "counted_pct": 100,
            "note": "", "events": {"page-faults": 10} if events is None else events, **cells}


def unattributed(cpu_ns, events=None, note="no-thread", **cells):
    return thread("(unattributed)", cpu_ns, {"page-faults": ""} if events is None else events,
                  scope="unattributed", entry="(unattributed)", tid=0, note=note, end="exit",
                  **cells)


def remainder(cpu_ns, **cells):
    return {**unattributed(cpu_ns, **cells), "entry": "(remainder)", "process_id": "pcrun", "thread_id": "rest"}


def region(name, wall_ns, tid, parent="", calls=1, **cells):
    return thread(scope="region", region=name, parent=parent, calls=calls, wall_ns=wall_ns, tid=tid,
                  depth=len(parent.split("/")) if parent else 0, **cells)


def interval(name, tid, second, cpu_ns, **cells):
    return thread(name, cpu_ns, at=second, scope="interval", tid=tid, tick=second, wall_ns=S,
                  **cells)


def wait(of, kind, wait_ns, object="", site="", samples=100, holder="", held_samples=""):
    """of is a thread's row."""
    return {**of, "scope": "wait", "wait": kind, "object": object, "site": site, "wait_ns": wait_ns, "samples": samples,
            "holder": holder, "held_samples": held_samples, "events": {}}


def energy(domain, microjoules, socket=0, wall_ns=10 * S, **cells):
    return thread(scope="energy", domain=domain, energy_uj=microjoules, socket=socket, tick="",
                  source="perf", wall_ns=wall_ns, events={}, **cells)


def guarded(cell):
    return f"'{cell}" if isinstance(cell, str) and cell[:1] in tuple("=+-@\t\r") else cell


def table_of(rows):
    """The header, and a list of cells for each row."""
    fixed, events = COLUMNS[rows[0]["scope"]], list(rows[0]["events"])
    fixed = fixed[:-1] + [name for name in OPTIONAL if name in rows[0]] + fixed[-1:]
    return [fixed + events] + [[guarded(row[name]) for name in fixed]
                               + [row["events"][name] for name in events] for row in rows]


def as_text(table, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(table)
    return out.getvalue()


def save(path, rows):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(as_text(table_of(rows)).encode())


def save_all(place, rows):
    """As r.csv and the files beside it."""
    for name, scopes in ("r", ["thread", "unattributed"]), ("r.regions", ["region"]), ("r.intervals", ["interval"]):
        if own := [row for row in rows if row["scope"] in scopes]:
            save(place / f"{name}.csv", own)


def save_outcome(path, **cells):
    """NAME.run.json, for the rows above."""
    path.write_text(json.dumps({"run": "one", "command": "./app -x", "exit_status": 0, "start": stamp(0),
                                "wall_ns": 10 * S, "cpu_ns": S, **cells}))


def as_json(place, *arguments):
    return json.loads(place.pcshim("report", "--format", "json", *arguments).stdout)


def unwrapped(text):
    return " ".join(text.split())


def cells(output, label):
    """A line's cells by heading, over all blocks. Cells are set right, under their heading's end."""
    found = {}
    for block in output.split("\n\n")[1:]:
        heading, *lines = block.splitlines()
        for line in lines:
            parts = {m.end(): m.group() for m in re.finditer(r"\S+( \S+)*", line)}
            if next(iter(parts.values())) == label:
                found.update({m.group(): parts.get(m.end(), "")
                              for m in list(re.finditer(r"\S+( \S+)*", heading))[1:]})
    assert found, f"no line {label}:\n{output}"
    return found


def merged(place, *arguments, **options):
    """The rows of 'pcshim report --format csv'."""
    output = place.pcshim("report", "--format", "csv", *arguments, text=False, **options).stdout
    return list(csv.DictReader(io.StringIO(output.decode(), newline=""), strict=True))
