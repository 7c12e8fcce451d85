"""What a release printed and offered, which users' scripts rely on. Later ones only add to it.

tests/released/VERSION has that release's pcshim.h, and in answers.txt what it printed for its reports
in tests/fixtures. JSON is kept without its sentences, and of --help only the options.
"""
import csv
import io
import json
import re

import pytest

from support.product import ROOT, read_rows

RELEASES = sorted((ROOT / "tests/released").iterdir())
ANSWERS = [pytest.param(release, command.split(), answer, id=f"{release.name} {command}") for release in RELEASES
           for command, answer in re.findall(r"^\$ pcshim (.*)\n((?:[^$].*\n)*)", (release / "answers.txt").read_text(), re.M)]
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def known_part(new, old):
    """new, without the keys that old lacks."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: known_part(new[key], old[key]) for key in new if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [known_part(*pair) for pair in zip(new, old)]
    return new


@pytest.mark.no_counters
@pytest.mark.parametrize("release, command, answer", ANSWERS)
def test_the_same_call_gives_the_same_values(here, release, command, answer):
    status = 1 if "--reports" in command else 0  # the stored comparison is a regression
    output = here.pcshim(*command, cwd=ROOT / "tests/fixtures" / release.name, status=status).stdout
    if command[-1] == "--help":
        assert set(answer.split()) <= set(re.findall(r"-[\w-]+", output))
    elif command[-1] == "perf":
        assert output == answer
    elif command[-1] == "json":
        assert known_part(json.loads(output), json.loads(answer)) == json.loads(answer)
    else:
        new, old = (list(csv.DictReader(io.StringIO(text))) for text in (output, answer))
        assert [list(row.items()) for row in known_part(new, old)] == [list(row.items()) for row in old]


@each_release
def test_a_program_built_with_its_header_writes_its_columns(here, release):
    (here / "a.c").write_text(f'#include "{release}/pcshim.h"\n#include <unistd.h>\n' + """int main(void) {
        return pcshim_resume() + pcshim_region_begin("a") + usleep(30000) + pcshim_region_end("a") + pcshim_pause(); }""")
    here.run("cc", "a.c")
    here.pcrun("-q", "--paused", "-e", "page-faults", "-I", "10ms", "--run", "id", "-o", "app.csv", "./a.out")
    assert [(row["run"], row["region"], row["calls"]) for row in here.rows("app.regions.csv")] == [("id", "a", "1")]
    for name in "app.csv", "app.regions.csv", "app.intervals.csv":
        old, new = (list(read_rows(folder / name)[0]) for folder in (ROOT / "tests/fixtures" / release.name / "run", here))
        assert [column for column in new if column in old] == old[:old.index("note") + 1] + ["page-faults"]
