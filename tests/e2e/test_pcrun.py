"""pcrun's options, exit statuses, signals and terminal manners."""
import os
import pty
import select
import shutil
import signal
import time

import pytest

from support.needs import machine_lacks, need_file, need_program, need_root
from support.product import named, total


@pytest.mark.parametrize("step, status", [("exit:0", 0), ("exit:42", 42), ("signal:15", -15), ("signal:11", -11)])
def test_status_is_the_programs(anyone, work, step, status):
    anyone.pcrun(work, step, status=status)


@pytest.mark.parametrize("arguments, status, words", [
    (["--nonsense", "touch", "ran"], 125, "--nonsense"),
    (["-e", "cache-mises", "touch", "ran"], 125, "did you mean 'cache-misses'"),
    (["-e", "", "touch", "ran"], 125, "-e"),
    (["-I", "fast", "touch", "ran"], 125, "-I: expected a time"),
    (["--by", "colour", "touch", "ran"], 125, "colour"),
    (["-o", "/usr/no/r.csv", "touch", "ran"], 125, "permission denied"),
    (["-o", "/usr/r.%p.csv", "touch", "ran"], 125, "permission denied"),
    (["-o", "%z", "touch", "ran"], 125, "%z"),
    (["--strict", "-e", "cpu-migrations:u", "touch", "ran"], 125, "cpu-migrations:u"),
    (["-e"], 125, "needs a value"),
    ([], 125, "no program"),
    (["/etc/passwd"], 126, "permission denied"),
    (["/etc"], 126, "folder"),
    (["no-such-program"], 127, "not found"),
])
def test_own_failures_come_before_the_program_and_lose_nothing(unprivileged, arguments, status, words):
    unprivileged.pcrun("-o", "r.csv", "true")
    before = (unprivileged / "r.csv").read_bytes()
    (line,) = unprivileged.pcrun("-o", "r.csv", *arguments, status=status).stderr.splitlines()
    assert line.startswith("pcrun: ") and words in line
    assert not (unprivileged / "ran").exists() and (unprivileged / "r.csv").read_bytes() == before


def test_scripts(here):
    for name, text in ("plain", "echo plain"), ("orphan", "#!/no/such/shell\n"):
        (here / name).write_text(text)
        (here / name).chmod(0o755)
    assert here.pcrun("./plain").stdout == "plain\n"
    assert "interpreter" in here.pcrun("./orphan", status=127).stderr


def test_streams_belong_to_the_program_and_no_file_is_left(anyone):
    (anyone / "tmp").mkdir(mode=0o777)
    (anyone / "tmp").chmod(0o777)
    result = anyone.pcrun("--", "cat", input="some text", env={"TMPDIR": anyone / "tmp"})
    assert result.stdout == "some text" and "exit 0" in result.stderr
    assert [path.name for path in anyone.folder.rglob("*")] == ["tmp"]


def test_the_program_inherits_what_it_would_without_pcrun(here):
    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    show = ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"]
    assert here.pcshim("run", *show, preexec_fn=prepare).stdout == here.run(*show, preexec_fn=prepare).stdout
    foreign = [line for line in here.pcrun("env").stdout.splitlines()
               if not line.startswith(("PCSHIM_", "LD_PRELOAD="))]
    assert sorted(foreign) == sorted(here.run("sh", "-c", "exec env").stdout.splitlines())


def test_an_existing_preload_is_kept(here):
    preload = here.pcrun("printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"}).stdout
    assert preload == f"libm.so.6:{here.product.shim}\n"


def test_options_win_over_variables_and_events_repeat(here):
    here.pcrun("-e", "task-clock,", "-e", "PAGE-FAULTS", "--run", "mine", "true",
               env={"PCSHIM_EVENTS": "cycles", "PCSHIM_OUTPUT": "r.csv", "PCSHIM_RUN": "theirs"})
    row = here.rows()[0]
    assert list(row)[-3:] == ["note", "task-clock", "page-faults"] and row["run"] == "mine"


def test_output_starts_afresh_and_follows_no_chdir(here):
    (here / "a%b").mkdir()
    for _ in range(2):
        here.pcrun("-o", "r.csv", "sh", "-c", "cd /; exec /bin/true", cwd=here / "a%b")
    assert [row["program"] for row in here.rows("a%b/r.csv", "thread")] == ["sh", "true"]


def test_reruns_into_a_folder_show_only_their_own_rows(here):
    tables = [here.pcrun("--run", "same", "-o", "out/", "true").stderr for _ in range(2)]
    assert len(here.rows("out/*.csv", "thread")) == 2 and "1 process, 1 thread" in tables[1]


def test_report_on_stderr_has_one_header(here):
    lines = here.pcrun("-o", "stderr", "sh", "-c", "/bin/true; /bin/true; :").stderr.splitlines()
    assert [line.split(",")[0] for line in lines if not line.startswith("unattributed")] == ["scope"] + ["thread"] * 3


def test_array_tasks_are_warned_off_one_file(here):
    for path, warned in ("job.csv", True), ("out/", False), ("%j.csv", False):
        assert ("job array" in here.pcrun("-o", path, "true", env={"SLURM_ARRAY_TASK_ID": "70707"}).stderr) == warned


def test_quiet(here):
    assert here.pcrun("-q", "-e", "cpu-migrations:u", "true").stderr == ""


def test_pcrun_inside_pcrun_keeps_the_outer_report(here, work):
    here.pcrun("-o", "r.csv", "sh", "-c", f"{work} pages:outer:10; {here.product.pcrun} {work} pages:inner:10")
    names = {row["name"] for row in here.rows()}
    assert "outer" in names and "inner" not in names


def test_from_a_link_and_from_a_path_with_spaces(here):
    home = here / "my tools"
    for part in "wrappers", "build":
        shutil.copytree(here.product.folder / part, home / part)
    (here / "link").symlink_to(home / "wrappers/pcrun")
    here.run("./link", "-o", "r.csv", "true")
    assert here.rows()[0]["program"] == "true"


def test_children_that_change_user_still_report(here, work):
    need_root()
    table = here.pcrun("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", work, "pages:dropped:10")
    assert "dropped" in table.stderr and "cannot write" not in table.stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(here, send):
    process = here.start(here.product.pcrun, here.product.subject("count_signals.c"))
    assert process.stdout.readline() == "ready\n"
    for number in signal.SIGUSR1, signal.SIGHUP, signal.SIGTERM:
        send(process.pid, number)
        assert process.stdout.readline() == f"got {number.name[3:]}\n"
    assert process.stdout.read() == "" and process.wait() == 0


class Terminal:
    def __init__(self, place):
        self.fd, inner = pty.openpty()
        place.start("setsid", "-cw", "bash", "--norc", "-i", stdin=inner, stdout=inner, stderr=inner,
                    env={"PS1": "prompt> ", "TERM": "dumb"})
        os.close(inner)
        self.seen = ""

    def type(self, keys, then):
        """Returns what appears up to the awaited text."""
        os.write(self.fd, keys.encode())
        deadline = time.monotonic() + 60
        while then not in self.seen:
            assert select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0], self.seen
            self.seen += os.read(self.fd, 4096).decode()
        before, self.seen = self.seen.split(then, 1)
        return before


def test_ctrl_z_and_ctrl_c_in_a_shell(here):
    terminal = Terminal(here)
    terminal.type(f"{here.product.pcrun} {here.product.subject('count_signals.c')}\n", "ready")
    terminal.type("\x1a", "Stopped")
    terminal.type("fg\n", "got CONT")
    assert terminal.type("\x03", "exit 0").count("got ") == 1
    terminal.type(f"{here.product.pcrun} sh -c 'echo go$((1+1)); read x; echo \"<$x>\"; exec sleep 60'\n", "go2")
    terminal.type("typed\n", "<typed>")
    terminal.type("\x03", "prompt> ")
    terminal.type("echo status $?\n", "status 130")
    os.close(terminal.fd)


def check_outside(place, program, words, *arguments):
    result = place.pcrun("-e", "page-faults", "-o", "r.csv", program, *arguments)
    assert words in result.stderr and "ld.so" not in result.stderr
    rows = place.rows()
    assert all(row["scope"] == "thread" for row in rows if "outside" in row["note"])
    # A scan may also catch a child before its exec. That one's row starts late.
    (main,) = [row for row in rows if "outside" in row["note"] and "late-start" not in row["note"] and row["entry"] == "main"]
    assert int(main["cpu_ns"]) > 0
    return main


def test_static_program_and_its_dynamic_child(anyone, work):
    static = anyone.product.subject("known_work.c", "-static")
    check_outside(anyone, static, "statically linked", "pages:a:5000", f"shell:{work} pages:child:9000")
    assert 14000 <= total(anyone.rows(), "page-faults") <= 14600
    assert 9000 <= int(named(anyone.rows(), "child")["page-faults"]) <= 9050


def test_musl_program(here):
    program = here.product.subject("known_work.c", compiler=need_program("musl-gcc", "musl-tools"))
    check_outside(here, program, "musl", "pages:a:5000")
    assert 5000 <= total(here.rows(), "page-faults") <= 5300
    result = here.run(program, "pages:a:5", "exec", "say:alive", "exit:7", status=7, env=here.shim_env())
    assert (result.stdout, result.stderr) == ("alive\n", "")


def test_32_bit_program(here):
    if os.uname().machine != "x86_64":
        machine_lacks("32-bit x86 programs")
    libc = need_file("/lib32/libc.so.6", "libc6-i386")  # it runs, and prints its version
    if here.run("sh", "-c", libc, status=None).returncode:
        machine_lacks("a kernel that runs 32-bit programs")
    assert int(check_outside(here, libc, "32-bit")["page-faults"]) > 0


def test_go_program(here):
    (here / "go.go").write_text("package main\nvar b []byte\nfunc main() { b = make([]byte, 1<<20)\n"
                                "for i := range b { b[i] = 1 } }")
    here.run(need_program("go", "golang-go"), "build", "-o", "program", "go.go", env={"GOPROXY": "off"})
    check_outside(here, "./program", "Go program")
    assert total(here.rows(), "page-faults") > 50


def test_setuid_program_has_times_and_no_false_zero(unprivileged, work):
    need_root()
    if os.statvfs(unprivileged.folder).f_flag & os.ST_NOSUID:
        machine_lacks("a temporary folder that honours setuid")
    program = shutil.copy("/bin/true", unprivileged.folder)
    os.chown(program, 1, 1)
    os.chmod(program, 0o4755)
    row = check_outside(unprivileged, program, "setuid")
    assert row["page-faults"] == "" and "denied" in row["note"]


@pytest.mark.parametrize("options", [[], ["-I", "5ms"], ["--sample", "999hz"]], ids=str)
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
def test_sanitized_programs_run_clean(here, sanitizer, options):
    program = here.product.subject("known_work.c", f"-fsanitize={sanitizer}")
    command = ["setarch", "-R", program, "pages:a:3000", "threads:20"]  # old runtimes need fixed addresses
    assert here.pcrun("-q", *options, "-e", "page-faults", "-o", "r.csv", *command).stderr == ""
    assert total([named(here.rows(), "a")], "page-faults") >= 3000
