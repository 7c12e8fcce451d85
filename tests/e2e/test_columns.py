"""The one model of columns: --columns, --sort, and the same values in every format."""
import random

import pytest

from support.reports import S, as_json, merged, save, thread

pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized]

RAW = "cpu/event=0x3c,umask=0x1/"


@pytest.fixture
def saved(here):
    def row(name, seconds, cycles, instructions, raw):
        return thread(name, seconds * S, {"cycles": cycles, "instructions": instructions, RAW: raw},
                      note="" if cycles else "no-fds")
    save(here / "r.csv", [row("a-1", 1, 100, 300, 5), row("a-2", 3, 900, 700, 6), row("b", 2, 100, 250, 4),
                          row("c", 5, "", "", "")])
    return here


def table_of(place, *arguments):
    """The words of each line of the first table."""
    return [line.split() for line in place.pcshim("report", "r.csv", *arguments).stdout.split("\n\n")[1].splitlines()]


def test_a_derived_column_comes_from_the_lines_sums_in_every_format(saved):
    asked = ["--by", "pool", "--columns", "ipc,cpu_ns.max", "--sort", "ipc"]
    assert table_of(saved, *asked)[:4] == [["threads", "IPC", "cpu_ns.max"], ["b", "2.50", "2.00", "s"],
                                           ["a-*", "1.00", "3.00", "s"], ["c", "-", "5.00", "s"]]
    assert [(line["name"], line["ipc"], line["cpu_ns.max"]) for line in merged(saved, *asked, "r.csv")] \
        == [("b", "2.500000", str(2 * S)), ("a-*", "1.000000", str(3 * S)), ("c", "", str(5 * S))]
    assert [row["ipc"] for row in as_json(saved, *asked, "r.csv")["rows"]] == [2.5, 1, None]


def test_chosen_figures_keep_whose_they_are_and_their_note(saved):
    assert list(merged(saved, "--by", "name", "--columns", "cycles", "r.csv")[0]) == ["run", "name", "cycles", "note"]
    assert list(merged(saved, "--columns", "cycles,tid", "r.csv")[0]) == ["cycles", "tid", "note"]


@pytest.mark.parametrize("typed", [f"cpu_ns,ipc,{RAW}", f" CPU time , IPC,{RAW},", f"cpu-time,ipc,ipc,{RAW}"])
def test_columns_go_by_name_or_title(saved, typed):
    assert list(merged(saved, "--by", "run", "--columns", typed, "r.csv")[0]) == ["run", "cpu_ns", "ipc", RAW, "note"]


@pytest.mark.parametrize("order, names", [
    ("cpu_ns", "c a-2 b a-1"), ("+cpu_ns", "a-1 b a-2 c"), (RAW, "a-2 a-1 b c"), ("+ipc", "a-2 b a-1 c"),
    ("name", "a-1 a-2 b c"), ("-name", "c b a-2 a-1")])
def test_sorting_puts_what_was_not_measured_last(saved, order, names):
    assert [line["name"] for line in merged(saved, f"--sort={order}", "r.csv")] == names.split()
    assert [words[0] for words in table_of(saved, "--by", "name", f"--sort={order}")[1:5]] == names.split()


def test_the_top_lines_are_those_of_the_chosen_order(saved):
    assert [words[0] for words in table_of(saved, "--by", "name", "--sort", "ipc", "--top", 1)] == ["name", "a-1", "3", "total"]


@pytest.mark.parametrize("arguments, words", [
    (["--columns", "nothing"], "no column 'nothing'. There are: "), (["--columns", ","], "need a column's name"),
    (["--sort", "cycles,ipc"], "takes one column"), (["--by", "host", "--columns", "tid"], "other keys for --by")])
def test_a_bad_choice_names_its_cause(saved, arguments, words):
    result = saved.pcshim("report", "r.csv", *arguments, status=2)
    assert words in result.stderr and result.stdout == ""


def test_any_list_is_taken_or_refused(saved):
    chance = random.Random(5)
    pieces = ["ipc", "cpu_ns", RAW, RAW[:9], ",", ",", " ", "+", "-", ".max", "/", "x" * 300]
    for _ in range(40):
        typed = "".join(chance.choices(pieces, k=chance.randrange(1, 5)))
        result = saved.pcshim("report", "r.csv", f"{chance.choice(['--columns', '--sort'])}={typed}", status=None)
        assert (result.returncode, bool(result.stdout)) in [(0, True), (2, False)], typed


def test_ratios_in_a_merged_file_are_not_read_back_as_counts(saved):
    (saved / "again.txt").write_text(saved.pcshim("report", "--format", "csv", "r.csv").stdout)
    assert merged(saved, "--by", "run", "again.txt") == merged(saved, "--by", "run", "r.csv")


def test_pcrun_checks_the_columns_before_the_program_starts(here):
    result = here.pcrun("-e", "page-faults", "--columns", "ipc", "echo", "ran", status=125)
    assert "no column 'ipc'" in result.stderr and result.stdout == ""
    table = here.pcrun("-e", "page-faults", "--columns", "user_ns,faults", "true").stderr
    assert ["threads", "user", "time", "page-faults"] in [line.split() for line in table.splitlines()]
