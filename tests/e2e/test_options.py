"""--help, the man pages, the reference and completion all follow one list: what each command's parser takes."""
import re

import pytest

from support.needs import need_program
from support.product import ROOT

COMMON = {"--help", "--version"}
UNLISTED = {"--fail",  # a short form of --fail-above from before --fail-below
            "--workload"}  # with which doctor --verify starts its own workloads
pytestmark = pytest.mark.no_counters
COMMANDS = ["compare", "doctor", "flame", "list", "report", "run"]
each_command = pytest.mark.parametrize("command", COMMANDS)


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text)) - COMMON


def taken_by(place, command):
    spy = place.product.subject("option_spy.c", "-shared", "-fPIC")
    return options_in(place.pcshim(command, env={"LD_PRELOAD": spy}).stdout) - UNLISTED


def completed(place, line):
    script = f"""source {ROOT}/src/packaging/completion.bash
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _pcshim; echo "${{COMPREPLY[@]}}" """
    return place.run("bash", "-c", script, env={"PATH": f"{place.product.folder}/build:/usr/bin:/bin"}).stdout


def test_these_are_all_the_commands(here):
    assert re.findall(r"^  ([a-z]+) ", here.pcshim("--help").stdout, re.M) == COMMANDS


@each_command
def test_help(here, command):
    """zsh's completion reads just these lines."""
    entries = re.findall(r"^ +(?:-., )?(--[a-z-]+)", here.pcshim(command, "--help").stdout, re.M)
    assert set(entries) - COMMON == taken_by(here, command) != set()
    assert here.pcshim(command, "--version").stdout == here.pcshim("--version").stdout
    here.pcshim(command, "--no-such-option", status=125 if command == "run" else 2)


@each_command
def test_man_page(here, command):
    page = ROOT / "docs/man" / ("pcrun.1" if command == "run" else "pcshim.1")
    assert here.run(need_program("man", "man-db"), "--warnings", "-l", page).stderr == ""
    sections = re.split(r"^\.S[HS] ", page.read_text().replace("\\-", "-"), flags=re.M)
    [section] = [text for text in sections if text.startswith("OPTIONS" if command == "run" else f'"pcshim {command}')]
    tags = re.findall(r"^\.TP\n(.*)", section, re.M)
    assert options_in(re.sub(r"\\f.", " ", " ".join(tags))) == taken_by(here, command)


@each_command
def test_reference(here, command):
    reference = (ROOT / "docs/reference.md").read_text()
    if command == "run":
        rows = re.findall(r"^\| (?:`PCSHIM_\w+` \| )?(`-.*?) \|", reference, re.M)
    else:
        rows = re.findall(rf"^\| \[`pcshim {command}.*", reference, re.M)
    assert options_in(" ".join(rows)) == taken_by(here, command)


@each_command
def test_completion_of_options(here, command):
    assert options_in(completed(here, f"pcshim {command} --")) == taken_by(here, command)


@pytest.mark.parametrize("command, option", [("run", "--by"), ("run", "--format"), ("run", "--regions"), ("report", "--by"),
                                             ("report", "--format"), ("flame", "--format"), ("compare", "--format")])
def test_completion_of_values(here, command, option):
    """A wrong value's message ends with the right ones."""
    message = here.pcshim(command, option, "wrong", "true", "true", status=None).stderr
    values = re.split(", | and | or ", re.search(r"(?:are|any of) (.*?)($|, not)", message, re.M)[1])
    assert sorted(completed(here, f"pcshim {command} {option} ''").split()) == sorted(values)
