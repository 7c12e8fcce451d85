"""Reports that were cut short, or saved again by a spreadsheet or an editor."""
import csv
import random

import pytest

from support.reports import S, as_text, merged, save_outcome, table_of, thread

pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized]

ROWS = [thread(name, 1234567 * n, {"cycles": "", "page-faults": 1001 * n, "mine": n}, tid=100 + n,
               command='sh -c "a;b, c"', note="unsupported", counted_pct=99.5)
        for n, name in enumerate(["main", "wörker-1", "=sum", "two\nlines"], 1)]
TABLE = table_of(ROWS)
CLEAN = as_text(TABLE)


def with_numbers(spell):
    return as_text([[spell(cell) if isinstance(cell, int) else cell for cell in line]
                    for line in TABLE])


def with_column(name, cells, at):
    return as_text([line[:at] + [cell] + line[at:] for line, cell in zip(TABLE, [name, *cells])])


RESAVED = {
    "bom": "\ufeff" + CLEAN,
    "crlf": as_text(TABLE, lineterminator="\r\n"),
    "cr": as_text(TABLE, lineterminator="\r", quoting=csv.QUOTE_NONNUMERIC),
    "crlf with no last line end": as_text(TABLE, lineterminator="\r\n")[:-2],
    "semicolons": "sep=;\n" + as_text(TABLE, delimiter=";").replace("99.5", "99,5"),
    "tabs in utf-16": as_text(TABLE, delimiter="\t").encode("utf-16"),
    "all quoted": "\ufeff" + as_text(TABLE, quoting=csv.QUOTE_ALL),
    "reversed columns": as_text([line[::-1] for line in TABLE]),
    "a column of text": with_column("comment", ["", "slow", "", "ok"], 20),
    "a column of ratios": with_column("per_ms", [2, 1.25, 3, 4], 99),
    "a data frame's index": with_column("", range(4), 0),
    "empty columns": as_text([line + ["", ""] for line in TABLE]),
    "empty rows": as_text([TABLE[0], [], TABLE[1], [""] * 28, *TABLE[2:], []]),
    "a title": 'Counters, "Tuesday\n\n' + CLEAN,
    "header in capitals": as_text([[f" {name.title()} " for name in TABLE[0][:-1]] + ["mine"]]
                                  + TABLE[1:]),
    "header in words": as_text([[name.replace("_", " ").replace("-", " ") for name in TABLE[0]]]
                               + TABLE[1:]),
    "two files joined": as_text(TABLE[:3] + [line[::-1] for line in TABLE[:1] + TABLE[3:]]),
    "floats": with_numbers(lambda number: f"{number}.0"),
    "thousands": with_numbers(lambda number: f"{number:,}"),
    "thin spaces": with_numbers(lambda number: f"{number:,}".replace(",", "\u202f")),
    "times without T and Z": CLEAN.replace("T09", " 09").replace("000Z", ""),
}


def put(place, content):
    (place / "r.csv").write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("change", RESAVED)
def test_a_resaved_file_reads_like_the_clean_one(here, change):
    put(here, RESAVED[change])
    lines = merged(here, "r.csv")
    assert [(line["name"], line["cpu_ns"], line["page-faults"]) for line in lines] == [
        ("main", "1234567", "1001"), ("wörker-1", "2469134", "2002"), ("'=sum", "3703701", "3003"),
        ("two\nlines", "4938268", "4004")]
    assert here.pcshim("report", "r.csv").stderr == ""
    put(here, CLEAN)
    assert lines == merged(here, "r.csv")


@pytest.mark.parametrize("cell, cause", [
    ("1.23E+11", "digits were lost"), ("1,23457E+11", "digits were lost"),
    ("1.000", "thousands or decimals"), ("12.5", "whole number"), ("-4", "whole number"),
    (str(2**64), "whole number"), ("#####", "not a number")])
@pytest.mark.parametrize("column", ["cpu_ns", "page-faults"])
def test_an_unclear_number_is_refused_with_its_place(here, column, cell, cause):
    table = table_of(ROWS[::-1])
    table[2][table[0].index(column)] = cell
    put(here, as_text(table))
    result = here.pcshim("report", "r.csv", status=1)
    assert result.stderr.startswith(f"pcshim: r.csv:4: column {column} holds '{cell}'")
    assert cause in result.stderr and result.stdout == ""


@pytest.mark.parametrize("delimiter, cells", [
    (",", ["1.250", "2.125", "1.250", "2.125"]), (";", ["1,250", "2,125", "3", "4"]),
    (",", ["", "", "7", "12.500"]), (",", ["1.000", "2.000", "3.000", "4.000"])])
def test_a_users_column_of_decimals_never_becomes_thousands(here, delimiter, cells):
    put(here, as_text([line + [cell] for line, cell in zip(TABLE, ["speedup", *cells])], delimiter=delimiter))
    total, = merged(here, "--by", "run", "r.csv")
    assert "speedup" not in total and total["page-faults"] == "10010"


def test_a_decimal_far_down_a_column_of_whole_numbers_is_refused(here):
    table = table_of([thread(events={"mine": 1}) for _ in range(200)])
    table[-1][-1] = "1.250"
    put(here, as_text(table))
    assert "r.csv:201: column mine holds '1.250', which may hold" in here.pcshim("report", "r.csv", status=1).stderr


def test_a_users_column_has_thousands_where_the_whole_file_does(here):
    put(here, as_text([line + [cell] for line, cell in zip(
        csv.reader(RESAVED["thousands"].splitlines(True)), ["items", "1,250", "2", "3", "4"])]))
    assert merged(here, "--by", "run", "r.csv")[0]["items"] == "1259"


@pytest.mark.parametrize("space", ["\u00a0", "\t", "\n"])
def test_notes_survive_other_spaces(here, space):
    put(here, as_text(table_of([thread(note=f"paused{space}multiplexed")])))
    assert merged(here, "r.csv")[0]["note"] == "paused multiplexed"


def test_two_columns_of_one_name_are_refused(here):
    put(here, with_column("cpu_ns", range(4), 99))
    assert "r.csv:1: two columns are named 'cpu_ns'" in here.pcshim("report", ".", status=1).stderr


def test_a_mangled_start_matters_only_where_time_does(here):
    put(here, CLEAN.replace("2026-01-31T09:15:00.000000Z", "01/02/2026 09:15"))
    assert here.pcshim("report", "r.csv").stderr.count("warning: column start") == 1
    here.pcshim("report", "--run", "latest", "r.csv", status=1)


def line_of(name, command):
    return as_text(table_of([thread(name, S, {"page-faults": 1234}, command=command)])[1:])


HEADER = as_text(table_of([thread()])[:1])
COMMANDS = ["./app", 'sh -c "a, b"\nthread,c', ",x"]


@pytest.mark.parametrize("cut_command", COMMANDS)
@pytest.mark.parametrize("next_command", COMMANDS)
def test_a_row_cut_at_any_byte_costs_only_itself(here, cut_command, next_command):
    cut = line_of("cut", cut_command)
    put(here, HEADER + "".join(cut[:length] + line_of("next", next_command) + line_of("later", "x")
                               for length in range(1, len(cut))))
    result = here.pcshim("report", "r.csv")
    assert "r.csv:2: warning: skipped" in result.stderr and "more warnings" in result.stderr
    assert [(line["name"], line["threads"], line["page-faults.min"], line["page-faults.max"])
            for line in merged(here, "--by", "name", "r.csv")] \
        == [(name, str(len(cut) - 1), "1234", "1234") for name in ("later", "next")]


def test_a_last_row_cut_at_any_byte_is_skipped(here):
    cut = line_of("cut", COMMANDS[1])
    for length in range(1, len(cut)):
        (here / f"{length}.csv").write_text(HEADER + line_of("whole", "./app") + cut[:length])
    assert [(line["name"], int(line["threads"])) for line in merged(here, "--by", "name", ".")] \
        == [("whole", len(cut) - 1)]
    assert ":3: warning: skipped the last" in here.pcshim("report", f"{len(cut) - 1}.csv").stderr


def test_holes_and_endless_lines_are_got_past(here):
    put(here, HEADER + "\0" * 5000 + line_of("a", "x") + f'"{"y" * 400000}\n' + line_of("b", "x"))
    assert [line["name"] for line in merged(here, "r.csv")] == ["a", "b"]


def damaged(chance, clean):
    data = bytearray(clean)
    for _ in range(chance.randrange(1, 6)):
        at = chance.randrange(len(data))
        data[at:at + chance.randrange(4)] = chance.choice([b"", b'"', b",", b"\n", b"\xff", b"-", b"9" * 19])
    return bytes(data)


@pytest.mark.parametrize("name", ["r.csv", "r.run.json"])
def test_random_damage_never_crashes_it(here, name):
    put(here, CLEAN)
    save_outcome(here / "r.run.json", bytes={"r.csv": len(CLEAN)})
    chance, clean = random.Random(2), (here / name).read_bytes()
    for _ in range(90):
        (here / name).write_bytes(damaged(chance, clean))
        result = here.pcshim("report", "--format", chance.choice(["table", "csv", "json", "perf", "html", "trace"]),
                             "r.csv", status=None)
        assert result.returncode == 0 or (result.returncode == 1 and name == "r.csv" and "pcshim: " in result.stderr)


@pytest.mark.parametrize("content", ["", "[]", '{"run": "one"}', "\0"])
def test_a_bad_outcome_costs_a_warning_and_no_row(here, content):
    put(here, CLEAN)
    (here / "r.run.json").write_text(content)
    result = here.pcshim("report", "r.csv")
    assert "r.run.json: warning: left out" in result.stderr and "4 threads" in result.stdout
