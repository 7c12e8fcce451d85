"""Formulas and built-in metrics on reports whose right answers are known, and on real programs."""
import json
import random
import re

import pytest

from support.machines import write_cpu
from support.product import named
from support.reports import MS, S, as_json, interval, merged, region, remainder, save, thread
from support.verdicts import compare

made_up = [pytest.mark.no_counters, pytest.mark.sanitized]
PER_MS = ["--metric", "per_ms = page-faults / (cpu_ns / 1e6)"]


def on_made_up_rows(test):
    for mark in made_up:
        test = mark(test)
    return test


def values(place, column, *arguments):
    return [float(row[column]) if row[column] else None for row in merged(place, *arguments)]


def faulting(name, faults, cpu_ms, **cells):
    return thread(name, cpu_ms * MS, {"page-faults": faults}, **cells)


@on_made_up_rows
def test_a_metric_comes_from_a_lines_sums_by_any_key(here):
    save(here / "r.csv", [faulting("w-1", 100, 10, ranks=2), faulting("w-2", 200, 90, ranks=2),
                          faulting("io", 50, 100, rank=1, ranks=2)])
    assert values(here, "per_ms", "r.csv", *PER_MS) == pytest.approx([10, 200 / 90, 0.5])
    assert values(here, "per_ms", "r.csv", *PER_MS, "--by", "rank") == [3, 0.5]
    assert sorted(values(here, "per_ms", "r.csv", *PER_MS, "--by", "pool")) == [0.5, 3]
    assert values(here, "per_ms", "r.csv", *PER_MS, "--sort", "+per_ms")[0] == 0.5
    assert as_json(here, "r.csv", *PER_MS)["runs"][0]["total"]["per_ms"] == 1.75


@on_made_up_rows
def test_by_region_and_by_interval(here):
    events = {"page-faults": 30, "task-clock": 10 * MS}
    save(here / "r.csv", [thread(events=events, tid=7)])
    save(here / "r.regions.csv", [region("solve", S, 7, events=events), region("solve", S, 8, events=events)])
    save(here / "r.intervals.csv", [interval("app", 7, second, 10 * MS, events={**events, "page-faults": 10 * second})
                                    for second in range(4)])
    assert values(here, "per_ms", "r.csv", *PER_MS, "--by", "region") == [3]
    assert values(here, "per_ms", "r.csv", *PER_MS, "--from", "2s", "--to", "3s") == [2]
    assert values(here, "per_ms", "r.csv", *PER_MS, "--by", "interval") == [0, 1, 2, 3]
    trace = json.loads(here.pcshim("report", "r.csv", *PER_MS, "--format", "trace").stdout)["traceEvents"]
    assert [event["args"]["per_ms"] for event in trace if event["ph"] == "C"] == [0, 1, 2, 3]
    warning = here.pcshim("report", "r.csv", "--metric", "x = user_ns", "--by", "region").stderr
    assert "x is empty, since regions have no user_ns" in warning


@on_made_up_rows
def test_every_format_shows_it_and_its_csv_reads_back(here):
    save(here / "r.csv", [faulting("app", 125, 100)])
    options = ["r.csv", *PER_MS, "--metric", "Tiny.x = -per_ms * 1e-9"]
    assert re.search(r"per_ms +Tiny\.x.*\n.* 1\.25 +-1\.[23]e-09 ", here.pcshim("report", *options).stdout)
    assert ";;;;;1.25;per_ms\n" in here.pcshim("report", *options, "-x;").stdout
    assert '"per_ms"' in here.pcshim("report", *options, "--format", "html").stdout
    assert values(here, "Tiny.x", *options) == [-1.25e-9]
    (here / "again.csv").write_text(here.pcshim("report", *options, "--format", "csv").stdout)
    assert merged(here, "again.csv", *options[1:]) == merged(here, *options)


@on_made_up_rows
def test_it_is_empty_where_an_input_is_and_carries_their_marks(here):
    save(here / "r.csv", [thread("whole", events={"a": 6, "b": 3}), thread("zero", events={"a": 6, "b": 0}),
                          thread("lacking", events={"a": 6, "b": ""}, note="never-ran"),
                          thread("scaled", events={"a": 8, "b": 2}, note="multiplexed", counted_pct=50)])
    options = ["r.csv", "--metric", "q = a / b", "--metric", "s = a + b"]
    assert values(here, "q", *options) == [2, None, None, 4]
    assert values(here, "q", *options, "--by", "run") == [None]  # a has a thread that b lacks
    table = here.pcshim("report", *options, "--columns", "q,s").stdout
    assert re.search(r"scaled +~4\.00 +~10\.00\n", table) and re.search(r"total +- +>=~31\.00\n", table)


@on_made_up_rows
def test_cpu_time_is_that_of_the_rows_with_the_counts_and_a_pause_leaves_no_rate(here):
    save(here / "r.csv", [thread(events={"cycles": 3 * S}), remainder(S, events={"cycles": ""})])
    assert values(here, "ghz", "r.csv", "--by", "run") == [3]
    save(here / "r.csv", [thread(events={"cycles": S, "instructions": S}, note="paused")])
    assert [values(here, name, "r.csv") for name in ("ghz", "ipc")] == [[None], [1]]
    save(here / "r.csv", [thread(events={"cycles": S, "task-clock": S // 2}, note="paused")])
    assert values(here, "ghz", "r.csv") == [2]
    save(here / "r.csv", [thread(cpu_ns=MS, events={"cycles": 1000}, entry="main")])  # nearly all is loading
    assert values(here, "ghz", "r.csv") == [None]
    save(here / "r.csv", [thread(events={"cycles": S}, mode="user")])
    assert " >=1.00\n" in here.pcshim("report", "r.csv", "--columns", "ghz").stdout


def random_formula(dice, depth):
    """The same in pcshim's spelling and in Python's."""
    if depth == 0 or dice.random() < 0.2:
        number = dice.choice(["2", "0.5", "1e3", ".25", "0"])
        return dice.choice([(number, number), ("page-faults", "7"), ('"cpu/event=0x3c/"', "11"), ("FAULTS", "7"),
                            ("other", "(7 - 11)"), ("-cycles:u", "-13")])
    (a, x), (b, y), (c, z) = (random_formula(dice, depth - 1) for _ in range(3))
    sign = dice.choice("+-*/")
    return dice.choice([(f"{a} {sign} {b}", f"{x} {sign} {y}"), (f"({a} {sign} {b})", f"({x} {sign} {y})"),
                        (f"MIN({a},{b})", f"min({x},{y})"), (f"max( {a}, {b}, {c} )", f"max({x},{y},{z})"),
                        (f"({a} if ({b}) < ({c}) else 3)", f"({x} if ({y}) < ({z}) else 3)")])


@on_made_up_rows
def test_random_formulas_agree_with_python(here):
    dice = random.Random(1)
    formulas = [random_formula(dice, 4) for _ in range(400)]
    save(here / "r.csv", [thread(events={"page-faults": 7, "cpu/event=0x3c/": 11, "cycles:u": 13})])
    [row] = merged(here, "r.csv", *(f"--metric=m{at} = {ours}" for at, (ours, _) in enumerate(formulas)),
                   "--metric", 'other=page-faults - "cpu/event=0x3c/"')
    for at, (ours, pythons) in enumerate(formulas):
        try:
            expected = pytest.approx(eval(pythons), rel=1e-9, abs=1e-9)
        except ZeroDivisionError:
            expected = None
        assert (float(row[f"m{at}"]) if row[f"m{at}"] else None) == expected, ours


@on_made_up_rows
@pytest.mark.parametrize("formula, position, cause", [
    ("x = cpu_ns +", 13, "expected a number"), ("x = (cpu_ns", 12, r"or '\)'"), ("x = cpu_ns)", 11, "never opened"),
    ("x = cpu_ns-user_ns", 5, "A minus needs spaces"), ("x = 2 * nothing", 9, "nothing"), ("x = 2^3", 6, r"one of \+"),
    ("x = 1,5", 6, r"one of \+"), ("x = 2 × 3", 7, r"one of \+"), ('x = "a', 5, "never closed"),
    ("x = sqrt(2)", 5, "no such function"), ("x = 1 + x", 9, "from itself"), ("x = host", 5, "no figure"),
    ("x = 1e999", 5, "not a number"), ("x cpu_ns", 3, "NAME = FORMULA"), ("x = \x1b[2J", 5, r"\\x1b"),
    ("x = " + "(" * 70 + "1" + ")" * 70, 70, "limit is 64"), ("x = " + "1 + " * 2000 + " " * 200 + "1", 8193, "8192 bytes"),
], ids=range(17))
def test_a_bad_formula_gets_the_position_of_its_fault(here, formula, position, cause):
    save(here / "r.csv", [thread()])
    for said in (here.pcshim("report", "r.csv", "--metric", formula, status=2).stderr,
                 here.pcshim("run", "--metric", formula, "touch", "ran", status=125).stderr):
        assert re.search(rf"position {position}\b", said) and re.search(cause, said) and said.count("\n") == 1
    assert not (here / "ran").exists()


@on_made_up_rows
def test_metrics_that_name_each_other_many_times_take_no_time(here):
    save(here / "r.csv", [thread()])
    chain = [f"--metric={one}{at} = a{at + 1} + b{at + 1}" for at in range(50) for one in "ab"]
    assert values(here, "a0", "r.csv", *chain, "--metric=a50 = page-faults", "--metric=b50 = 10") == [
        pytest.approx(10 * 2**50)]


TOP_DOWN = ["frontend_bound", "backend_bound", "bad_speculation", "retiring"]
ARM = {"slots-issued": 500, "slots-retired": 400, "slots-backend": 300, "slots-total": 1000}


@on_made_up_rows
@pytest.mark.parametrize("events", [{**ARM, "slots-frontend": 200}, {**ARM, "slots-frontend-n2": 400}])
def test_top_down_on_neoverse_by_the_formulas_of_arms_base_architecture(here, events):
    save(here / "r.csv", [thread(events={f"{name}:u": count for name, count in events.items()})])
    [row] = merged(here, "r.csv")
    assert [float(row[f"{name}:u"]) for name in TOP_DOWN] == [0.2, 0.3, 0.1, 0.4]


@on_made_up_rows
@pytest.mark.parametrize("cpu, events, codes", [
    ("neoverse-v1", "@flops", ["0x80c1", "0x80c0"]), ("neoverse-n1", "@flops", []), ("zen3", "@topdown", []),
    ("zen5", "@flops", ["0xf03", "0x4f03", "0x8f03"]), ("zen3", "papi_fp_ops", ["0xf03"]), ("haswell", "@flops", []),
    ("skylake", "PAPI_DP_OPS", ["0x1c7", "0x4c7", "0x10c7"]), ("alder-lake", "PAPI_VEC_DP", ["0x14c7"]),
    ("sapphire-rapids", "PAPI_SP_OPS:u", ["0x2c7", "0x8c7", "0x20c7", "0x80c7"]), ("sierra-forest", "@gflops", ["0x3c8"]),
])
def test_each_cpu_counts_its_own_events_or_says_why_not(here, cpu, events, codes):
    result = here.pcshim("list", "--sysfs", write_cpu(here / "sys", cpu), "--attr", events, status=None)
    assert re.findall(r" config=(\w+)", result.stdout) == codes
    assert codes or re.search("no such event on this CPU|does not implement it", result.stderr)


@on_made_up_rows
def test_a_metric_whose_events_a_report_lacks_is_empty_and_says_how_to_get_them(here):
    save(here / "r.csv", [thread()])
    result = here.pcshim("report", "r.csv", "-M", "GFLOPS", "--format", "json")
    assert json.loads(result.stdout)["rows"][0]["gflops"] is None and "pcrun -M gflops" in result.stderr
    assert "no metric 'flop'" in here.pcshim("report", "r.csv", "-M", "flop", status=2).stderr


@on_made_up_rows
def test_list_shows_this_cpus_formulas(here):
    listed = here.pcshim("list", "--sysfs", write_cpu(here / "sys", "skylake"), "metric").stdout
    assert re.search(r"^  ipc .* instructions / cycles$", listed, re.M)
    assert re.search(r"^  retiring .* slots-retired / slots-total$", listed, re.M)


def store_runs(place, side, ipc):
    save(place / f"{side}.csv", [thread(events={"instructions": round(ipc * S) + 1000 * run, "cycles": S}, run=f"r{run}")
                                 for run in range(5)])


@on_made_up_rows
@pytest.mark.parametrize("gate, status", [
    (["--fail-below", "IPC=3%"], 1), (["--fail-below", "ipc=6%"], 0), (["--fail-above", "ipc=0%"], 0),
    (["--metric", "cpi = 1 / ipc", "--fail-above", "cpi=5%"], 1), (["--metric", "cpi = 1 / ipc", "--fail-above", "cpi=6%"], 0),
    (["--metric", "loss = ipc - 3", "--fail-above", "loss=50%"], 3), (["--fail-below", "gflops=1%"], 2), (["--fail-below", "3%"], 2),
])
def test_compare_gates_on_a_metric(here, gate, status):
    store_runs(here, "old", 2)
    store_runs(here, "new", 1.9)
    here.pcshim("compare", "--reports", "old.csv", "new.csv", *gate, status=status)


def test_pcrun_counts_what_a_formula_needs_and_the_saved_run_keeps_the_formula(unprivileged):
    place, work = unprivileged, unprivileged.product.subject("events-work.c")
    said = place.pcrun("--metric", "per_nap = 1000 * cs / 20", "-M", "ghz", "-I", "10ms", "-o", "r.csv", work, "nap-20").stderr
    row = named(merged(place, "r.csv"), "nap-20")
    assert float(row["per_nap"]) == 50 * int(row["context-switches"]) >= 1000
    assert "task-clock" in row and "ghz" in row and "page-faults" not in row and " per_nap " in said
    assert named(merged(place, "r.csv", "--metric", "per_nap = 1"), "nap-20")["per_nap"] == "1"
    place.pcrun(*PER_MS, "-o", "r.csv", "true")
    assert "branch-misses" in place.rows()[0]  # the default events are all that it needs


def test_compare_runs_with_a_metric_and_with_one_command(unprivileged):
    command = f"{unprivileged.product.subject('events-work.c')} nap-10"
    options = ["-r", "3", "--warmup", "0", "--metric", "naps = cs / 10"]
    found = json.loads(unprivileged.pcshim("compare", *options, "--format", "json", "--save", "kept", command).stdout)
    naps, = [event for event in found["events"] if event["name"] == "naps"]
    totals = values(unprivileged, "naps", "kept/old", "--by", "run")
    assert found["command"] == command and naps["mean"] == pytest.approx(sum(totals) / 3) and min(totals) >= 1
    assert naps["low"] <= naps["mean"] <= naps["high"] and "verdict" not in found
    for format in "table", "markdown":
        assert "deviation" in unprivileged.pcshim("compare", *options, "--format", format, command).stdout
    assert "two commands" in unprivileged.pcshim("compare", "--fail-above", "3%", command, status=2).stderr
    gated = compare(unprivileged, *options, "-r6", "--confidence=90%", "--fail-above", "naps=50%", command, command + "0")
    assert gated["verdict"] == "regression"
