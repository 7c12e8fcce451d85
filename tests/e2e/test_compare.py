"""pcshim compare on real commands."""
import os
import pty
import shutil
import signal
import statistics
from pathlib import Path

import pytest

from support.cluster import wait_until
from support.verdicts import compare, gates

FAULTS = ["-e", "page-faults", "--fail-above", "3%"]
QUICK = ["--runs=3", "--warmup=0"]


@pytest.fixture
def costly(product):
    return product.subject("costly.c")


def test_a_tenth_more_page_faults_is_caught_and_laid_at_its_pool(anyone, costly):
    for _ in range(5):
        result = compare(anyone, *FAULTS, "--runs=5", f"{costly} 2000 0", f"{costly} 2200 0")
        faults = result["events"]["page-faults"]
        assert result["verdict"] == "regression" and gates(result) == {"page-faults": 0.03}
        assert faults["new"]["mean"] - faults["old"]["mean"] == pytest.approx(200, abs=15)
        assert list(faults["pools"])[0] == "worker-*"
        assert faults["pools"]["worker-*"]["change"] == pytest.approx(0.1, abs=0.005)


def test_a_command_passes_against_itself_and_against_a_dearer_one(anyone, costly):
    for old in (2000, 2000, 2000, 3000):
        result = compare(anyone, *FAULTS, f"{costly} {old} 0", f"{costly} 2000 0")
        assert result["verdict"] == "pass"


def test_totals_are_the_kernel_s(here, costly):
    def faults_by_the_kernel():
        process = here.start(costly, 5000, 0, env=here.shim_env())
        assert process.wait() == 0
        return int(Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()[7])

    result = compare(here, *FAULTS, *QUICK, f"{costly} 5000 0", "true")
    truth = statistics.mean(faults_by_the_kernel() for _ in range(3))
    assert result["events"]["page-faults"]["old"]["mean"] == pytest.approx(truth, rel=0.01)


def test_without_names_it_gates_on_instructions_or_says_why_not(here):
    result = compare(here, *QUICK, "--fail-above=5%", "true", "true")
    counted = "instructions" in result["events"]
    assert gates(result) == {"instructions" if counted else "cpu-time": 0.05}
    table = here.pcshim("compare", *QUICK, "true", "true", status=None).stdout
    assert ("Gated on CPU time" in table) != counted


def test_more_cpu_time_is_a_regression(here, costly):
    result = compare(here, "--fail-above=cpu-time=3%", f"{costly} 0 0", f"{costly} 0 100000000")
    assert result["verdict"] == "regression"


@pytest.mark.parametrize("hiding", ["cleared environment", "static child", "killed", "background", "another run"])
def test_work_that_the_shim_does_not_report_is_no_saving(here, costly, hiding):
    work = "3000 60000000"
    hidden = {
        "cleared environment": f"env -i {costly} {work}",
        "static child": f"{here.product.subject('costly.c', '-static')} {work}; true",
        "killed": f"{here.product.subject('costly.c', '-DEND_KILLED')} {work}; true",
        "background": f"env -i {costly} {work} &",
        "another run": f"{here.product.pcrun} -q {costly} {work}",
    }[hiding]
    result = compare(here, "-e", "page-faults,task-clock", *QUICK, "--save=runs",
                     f"{costly} 2000 60000000", hidden)
    faults, clock = result["events"]["page-faults"], result["events"]["task-clock"]
    assert faults["verdict"] == "regression" and faults["new"]["mean"] > 3000
    if hiding == "another run":
        assert faults["pools"]["worker-*"]["change"] is None
        assert clock["verdict"] == "cannot tell" and "uncounted" in clock["new"]["incomplete"]
        assert clock["change"] is None and clock["high"] is None
    stored = compare(here, "-e", "page-faults,task-clock", "--reports", "runs/old", "runs/new")
    assert stored["events"] == result["events"]


def test_ordinary_teardown_and_many_short_processes_raise_no_doubt(here, costly):
    for command in (f"{costly} 20000 0", "for i in $(seq 30); do /bin/true; done"):
        clock = compare(here, "-e", "task-clock", *QUICK, command, command)["events"]["task-clock"]
        assert clock["old"]["incomplete"] is None and clock["new"]["incomplete"] is None


def test_a_process_left_running_forbids_a_pass(here, costly):
    result = compare(here, *FAULTS, "--runs=2", "--warmup=0", f"{costly} 9000 0", "sleep 20 &")
    assert result["verdict"] == "cannot tell"
    assert "left processes running" in result["events"]["page-faults"]["new"]["incomplete"]


def test_plain_pcrun_s_reports_do_not_look_cheaper_than_saved_runs(here):
    compare(here, *FAULTS, *QUICK, "--save=runs", "true", "true")
    for _ in range(3):
        here.pcrun("-e", "page-faults", "-o", "plain/", "true")
    faults = compare(here, *FAULTS, "--reports", "runs/old", "plain")["events"]["page-faults"]
    assert faults["new"]["mean"] == pytest.approx(faults["old"]["mean"], rel=0.1)


def test_static_programs_are_compared_from_outside(here):
    static = here.product.subject("costly.c", "-static")
    result = compare(here, *FAULTS, *QUICK, f"{static} 2000 0", f"{static} 2200 0")
    assert result["verdict"] == "regression"


def test_builds_with_different_names_are_matched(here, costly):
    shutil.copy(costly, here / "before")
    shutil.copy(costly, here / "after")
    result = compare(here, *FAULTS, *QUICK, "./before 200 0", "./after 200 0 helper")
    pools = result["events"]["page-faults"]["pools"]
    assert pools["before -> after"]["old"]["mean"] > 0 < pools["before -> after"]["new"]["mean"]
    assert pools["worker-*"]["new"]["mean"] == pools["helper-*"]["old"]["mean"] == 0


def test_runs_alternate_after_a_warm_up_and_prepare_is_not_counted(here, costly):
    result = compare(here, *FAULTS, "--runs=3", "--save=100%/", "--prepare",
                     f"{costly} 5000 0; printf ' %s:' $PCSHIM_SIDE >>log", "printf a >>log",
                     "printf b$PCSHIM_SIDE$PCSHIM_REMAINDER >>log")
    a, b = "old:a", "new:b"
    assert (here / "log").read_text().split() == [a, b, a, b, b, a, a, b]
    assert result["events"]["page-faults"]["old"]["mean"] < 1000
    assert len({row["run"] for row in here.rows("100%/old/*.csv")}) == 3
    again = here.pcshim("compare", "--save=100%", "true", "true", status=2)
    assert "holds files already" in again.stderr and len(list(here.folder.glob("100%/*/*.csv"))) == 6


@pytest.mark.parametrize("arguments, through_shell", [
    ("a  'b c' \"d'e\"f '' x=1 '$HOME \\'", False), ("$HOME", True), ("a\\ b", True),
    ("\"$HOME\"", True), ("~ # c", True), ("/e[t]c", True)])
def test_words_reach_the_program_as_a_shell_would_pass_them(here, arguments, through_shell):
    command = f"/usr/bin/printf '<%s>' {arguments}"
    result = here.pcshim("compare", "--runs=2", "--warmup=0", "--show-output", "--save=runs", command,
                         "true", status=None)
    assert result.stderr == 2 * here.run("sh", "-c", command).stdout
    for side in ("old", "new"):
        assert ("sh" in {row["program"] for row in here.rows(f"runs/{side}/*.csv")}) == through_shell


@pytest.mark.parametrize("arguments, message", [
    (["--fail-above", "3%", "true"], "two commands"),
    (["true", "echo the cause >&2; exit 7"], "exit status 7\npcshim: | the cause"),
    (["kill -SEGV $$", "true"], "the old command, 'kill -SEGV $$', was killed"),
    (["true", "./absent"], "not found"),
    (["--prepare=false", "true", "true"], "--prepare 'false' failed"),
    (["-e", "page-fault", "true", "true"], "did you mean"),
    (["-e", "software/config=9999/", "true", "true"], "cannot count software/config=9999/"),
    (["--fail-above=software/config=9999,config1=0/=1%", "true", "true"], "cannot count"),
    (["--fail-above=3", "true", "true"], "'3' is not a limit"),
    (["--fail-above=nan%", "true", "true"], "not a limit"),
    (["--fail-below=faults,cs=3%", "true", "true"], "--fail-below: 'faults,cs' is not one event"),
    (["--fail-above=1%,2%", "true", "true"], "only one limit"),
    (["--fail-above=faults=1%,page-faults=2%", "true", "true"], "two limits"),
    (["--runs=1", "true", "true"], "from 2 to"),
    (["--format=xml", "true", "true"], "table, markdown and json"),
    (["--reports", "--runs=3", "a", "b"], "runs nothing"),
    (["--reports", "a", "b"], "No such file"),
])
def test_what_gives_no_verdict_exits_with_2(here, arguments, message):
    result = here.pcshim("compare", *arguments, status=2, env={"TMPDIR": here.folder})
    assert message in result.stderr and result.stdout == ""
    assert not list(here.folder.iterdir())


def test_a_terminal_gets_a_progress_bar(here):
    ours, theirs = pty.openpty()
    here.pcshim("compare", *QUICK, "sleep 0.1", "sleep 0.1", status=None, stderr=theirs)
    os.close(theirs)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    assert "run 3 of 3 [###" in shown and shown.endswith("\r\x1b[K")


def test_a_signal_ends_the_command_and_leaves_nothing(here):
    process = here.start(here.product.pcshim, "compare", "echo $$ >pid; exec sleep 60", "true",
                         env={"TMPDIR": here.folder})
    wait_until(lambda: (here / "pid").exists() and (here / "pid").read_text(), lambda: "a start")
    command = os.open(f"/proc/{int((here / 'pid').read_text())}", os.O_RDONLY)  # no later process's
    process.terminate()
    assert process.wait(30) == -signal.SIGTERM
    assert not os.access("stat", os.F_OK, dir_fd=command)
    os.close(command)
    assert [path.name for path in here.folder.iterdir()] == ["pid"]
