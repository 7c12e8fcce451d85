"""What pcrun -I shows while the program runs."""
import json
import re
import shlex

import pytest

from support.needs import need_program
from support.series import wait_until


def test_plain_lines_in_a_log(unprivileged):
    program = unprivileged.product.subject("three-phases.c")
    result = unprivileged.pcrun("-I", "100ms", "-e", "page-faults", program)
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["fault", "spin", "rest"]
    assert "\033" not in result.stderr
    frames = re.findall(r"^pcrun: ([\d.]+) s +([\d.]+)% CPU +\d+ threads? +([\d,]+) page-faults(.*)",
                        result.stderr, re.M)
    assert len(frames) >= 5
    assert 6000 <= sum(int(frame[2].replace(",", "")) for frame in frames) < 7000
    busiest = max(frames, key=lambda frame: float(frame[1]))
    assert 5 < float(busiest[1]) <= 101 and "busiest: phases [" in busiest[3]


def test_no_lines_where_a_script_reads_stderr(here):
    assert json.loads(here.pcrun("-I", "10", "--format", "json", "-e", "task-clock", "sleep", "0.3").stderr)
    assert here.pcrun("-I", "10", "-q", "sleep", "0.3").stderr == ""


def test_earlier_runs_in_a_folder_stay_out(here):
    here.pcrun("-I", "10", "-o", "out/", "sh", "-c", ":")
    stderr = here.pcrun("-I", "10", "-o", "out/", "sleep", "0.4").stderr
    assert set(re.findall(r"CPU +(\d+) thread", stderr)) == {"1"}


class Terminal:
    """A shell in a tmux of its own."""

    def __init__(self, place):
        self.place, self.tmux = place, [need_program("tmux"), "-f", "/dev/null", "-S", place / "tmux"]
        self.ask("new-session", "-d", "-x", "100", "-y", "20", "bash", "--norc")

    def ask(self, *arguments):
        return self.place.run(*self.tmux, *arguments).stdout

    def lines(self):
        return self.ask("capture-pane", "-p", "-S", "-").splitlines()

    def wait_for(self, pattern):
        return wait_until(lambda: re.search(pattern, "\n".join(self.lines()), re.M))

    def scrolls_in_full(self):
        return self.ask("display-message", "-p", "#{scroll_region_lower}").strip() == "19"


@pytest.fixture
def terminal(here):
    terminal = Terminal(here)
    yield terminal
    terminal.ask("kill-server")


def test_redrawn_in_place_below_the_program_s_output(here, terminal):
    script = "for i in $(seq 40); do printf 'line '; sleep 0.02; echo $i; done; read x"
    terminal.ask("send-keys", shlex.join([str(here.product.pcrun), "-I", "100", "sh", "-c", script]), "Enter")
    terminal.wait_for(r"^line 40$(?s:.*)^pcrun: [\d.]+ s .* CPU(?s:.*)^  sh +\d+ +[\d.]+%")
    assert len([line for line in terminal.lines() if line.startswith("pcrun: ")]) == 1

    terminal.ask("send-keys", "C-z")
    terminal.wait_for("Stopped")
    assert terminal.scrolls_in_full()
    terminal.ask("send-keys", "fg", "Enter")
    terminal.wait_for(r"^pcrun: ")
    terminal.ask("send-keys", "Enter")
    terminal.wait_for("exit 0")
    lines = terminal.lines()
    assert [line for line in lines if line.startswith("line ")] == [f"line {i}" for i in range(1, 41)]
    assert not any(line.startswith("pcrun: ") for line in lines) and terminal.scrolls_in_full()
