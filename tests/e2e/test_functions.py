"""Which function cost what, and which one changed, on a program whose three functions use known CPU times."""
import json
import re
import shutil
from xml.etree import ElementTree

import pytest

from support.needs import need_program
from support.product import ROOT
from support.reports import merged, save, thread

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def place(unprivileged):
    """Two builds, whose files have different names."""
    for name in "old", "new":
        shutil.copy(unprivileged.product.subject("three_functions.c"), unprivileged / name)
    return unprivileged


def record(place, folder, program, *times):
    place.pcrun("-q", "--sample", "cpu-clock@4000hz", "-o", f"{folder}/", f"./{program}", *times)


def test_report_by_function_and_the_export_for_pprof_agree_with_the_program(place):
    record(place, "a", "old", 50, 100, 150, 200)
    rows = {row["function"]: row for row in merged(place, "a", "--by", "function")}
    for name, share in {"parse": 0.1, "solve": 0.6, "print": 0.3, "main": 0.6, "help": 0.4}.items():
        assert float(rows[name]["total_share"]) == pytest.approx(share, abs=0.04)
    assert float(rows["main"]["share"]) < 0.01 and rows["solve"]["module"] == "old"
    by_thread = json.loads(place.pcshim("report", "a", "--by", "thread,function", "-j").stdout)["rows"]
    assert sum(row["share"] for row in by_thread) == pytest.approx(1)
    assert [by_thread[0][key] for key in ("pool", "name", "function")] == ["helper-*", "helper-1", "solve"]
    assert re.search(r"module\n  solve +\d\d\.\d% +\d\d\.\d% .* old\n  print ", place.pcshim("report", "a", "--by", "function").stdout)

    (place / "p.gz").write_bytes(place.pcshim("flame", "--format", "pprof", "a", text=False).stdout)
    def pprof(*options):
        return place.run(need_program("go", "golang-go"), "tool", "pprof", *options, "p.gz").stdout
    shares = {name: (float(own), float(total)) for own, total, name
              in re.findall(r" ([\d.]+)% +[\d.]+% +\S+ +([\d.]+)% +(\w+)$", pprof("-top"), re.M)}
    for name in "parse", "solve", "print", "main":
        assert shares[name] == pytest.approx((100 * float(rows[name]["share"]), 100 * float(rows[name]["total_share"])), abs=0.06)
    helpers = sum(row["share"] for row in by_thread if row["name"] == "helper-1")
    for label in r"helper-\*", "helper-1":
        assert float(re.search(rf"([\d.]+)%\): {label}$", pprof("-tags"), re.M)[1]) == pytest.approx(100 * helpers, abs=0.06)


def test_pcrun_by_function_samples_by_itself(place):
    table = place.pcrun("--by", "function", "--sort", "total", "./old", 20, 100, 20).stderr
    assert re.search(r"^  main +\S+ +(9\d|100)\.\d% ", table, re.M) and table.index(" main ") < table.index(" solve ")


def colours(svg):
    """The hue of each function's frames, or None where they are grey."""
    found = {}
    for frame in ElementTree.fromstring(svg).iter(f"{SVG}svg"):
        if "data-at" in frame.attrib:
            hue, saturation = re.match(r"hsl\((\d+),(\d+)%", frame.find(f"{SVG}rect").get("fill")).groups()
            found[frame.find(f"{SVG}text").text] = None if saturation == "0" else "red" if int(hue) < 30 else "blue"
    return found


def test_flame_diff_names_what_changed_and_nothing_else(place):
    for folder, program, times in [("a", "old", (150, 150, 150)), ("dearer", "new", (150, 195, 150)),
                                   ("same", "new", (150, 150, 150)), ("slower-machine", "new", (180, 180, 180))]:
        record(place, folder, program, *times)
    for old, new, colour, sign in ("a", "dearer", "red", r"\+"), ("dearer", "a", "blue", "-"):
        result = place.pcshim("flame", "--diff", old, new)
        assert re.search(rf"Changed most: solve {sign}[1-4]\d\.\d%", result.stderr) and "Changed most: solve" in result.stdout
        found = colours(result.stdout)
        assert [found[name] for name in ("main", "parse", "solve", "print")] == [colour, None, colour, None]
    for new in "same", "slower-machine":
        result = place.pcshim("flame", "--diff", "a", new)
        assert not re.search("parse|solve|print", result.stderr)
        assert [colours(result.stdout)[name] for name in ("parse", "solve", "print")] == [None] * 3
    folded = place.pcshim("flame", "--diff", "a", "dearer", "--format", "folded").stdout
    [(before, after)] = re.findall(r"^old -> new;main thread;.*;main;solve (\d+) (\d+)$", folded, re.M)
    assert (int(before), int(after)) == pytest.approx((150e6, 195e6), rel=0.25)


def test_compare_names_the_function_from_runs_of_their_own(place):
    options = ["-r", "4", "--warmup", "0", "--confidence", "95%", "--sample", "cpu-clock@4000hz", "./old 60 60 60"]
    found = json.loads(place.pcshim("compare", *options, "./new 60 78 60", "--format", "json", "--save", "k", status=1).stdout)
    assert found["functions"][0]["name"] == "solve" and found["functions"][0]["change"] == pytest.approx(0.3, abs=0.12)
    assert not list((place / "k/new").glob("*.perf")) and len(list((place / "k/new-sampled").glob("*.perf"))) == 4
    assert "Changed most: solve +" in place.pcshim("flame", "--diff", "k/old-sampled", "k/new-sampled").stderr
    said = place.pcshim("compare", *options, "./new 60 60 60", "--confidence", "99.9%", status=None).stdout
    assert "samples of cpu-clock" in said and not re.search("parse|solve|print", said)


def test_the_recipe_for_ci_catches_a_regression_of_cpu_time(place):
    recipe = re.search(r"## Gate CI\n\n```sh\n(.*)\n", (ROOT / "docs/recipes.md").read_text())[1]
    command = recipe.replace("old/app", "./old 10 10 10").replace("new/app", "./new 10 15.4 10")
    result = place.run("sh", "-c", command, env={"PATH": f"{place.product.pcshim.parent}:/usr/bin:/bin"}, status=1)
    assert "pcshim compare: regression" in result.stdout


@pytest.mark.no_counters
@pytest.mark.parametrize("arguments, status, message", [
    (["report", "r.csv", "--by", "function"], 1, "needs samples"),
    (["report", "r.csv", "--by", "function,rank"], 2, "goes with program, pool and thread"),
    (["report", "r.csv", "--by", "function", "-x,"], 2, "table, csv and json"),
    (["flame", "--diff", "r.csv"], 2, "OLD and NEW"),
    (["flame", "--diff", "r.csv", "r.csv"], 1, "found no samples in r.csv"),
    (["flame", "--diff", "--format", "pprof", "r.csv", "r.csv"], 2, "-diff_base"),
    (["compare", "--sample", "0hz", "true", "true"], 2, "--sample"),
    (["compare", "--sample", "999hz", "--reports", "r.csv", "r.csv"], 2, "flame --diff"),
])
def test_what_cannot_be_done_says_why(here, arguments, status, message):
    save(here / "r.csv", [thread()])
    assert message in here.pcshim(*arguments, status=status).stderr
