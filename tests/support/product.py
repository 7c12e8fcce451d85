"""A copy of the built product that any user can run, and a folder to run it in."""
import csv
import functools
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PCSHIM_TEST_BUILD", ROOT / "build"))
SUBJECTS = ROOT / "tests" / "subjects"
NOBODY = 65534
CLEAN_ENV = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin:" + os.environ["PATH"], "LC_ALL": "C.UTF-8"}
# Each takes a descriptor on any machine. The text is what subjects/crowd.c says under a limit of 1,024.
SIX_EVENTS = ["task-clock", "cpu-clock", "page-faults", "minor-faults", "major-faults", "alignment-faults"]
UNNOTICED_CROWD = "limit 1024, own numbers up to 700\n0 SIGCHLD, wait gives -1\n"


class Product:
    """The checkout may lie where only its owner can read, so the tests use this copy."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.chmod(0o755)
        for part in ("wrappers", "include"):
            shutil.copytree(ROOT / part, self.folder / part)
        (self.folder / "build").mkdir()
        (self.folder / "subjects").mkdir()
        for path in BUILD.iterdir():
            if path.is_file():
                shutil.copy(path, self.folder / "build")
        self.shim = self.folder / "build/libpcshim.so"
        self.pcshim = self.folder / "build/pcshim"
        self.pcrun = self.folder / "wrappers/pcrun"
        self._built = {}

    @functools.cache
    def sanitized_pcshim(self):
        """A fault must not pass for the tool's own status 1. Older sanitizers cannot cope with a newer
        kernel's address randomisation."""
        fixed = ["setarch", "-R"] if subprocess.run(["setarch", "-R", "true"]).returncode == 0 else []
        return ["env", "ASAN_OPTIONS=exitcode=99:detect_leaks=0", "UBSAN_OPTIONS=exitcode=99", *fixed,
                self.folder / "build/pcshim-sanitized"]

    def subject(self, source, *flags, compiler="cc"):
        """Builds a file of tests/subjects (or any path) once, and returns the program."""
        key = (str(source), flags, compiler)
        if key not in self._built:
            folder = self.folder / "subjects" / str(len(self._built))
            folder.mkdir(exist_ok=True)
            program = folder / Path(source).stem
            subprocess.run([compiler, "-O2", "-g", "-pthread", f"-I{ROOT}/include",
                            SUBJECTS / source, "-o", program, *flags], check=True, env=CLEAN_ENV)
            self._built[key] = program
        return self._built[key]


class Process(subprocess.Popen):
    """Leads a session of its own, and stays unreaped until end().

    Even as a zombie it holds on to its number. So a signal to its pid or its group can never reach
    a stranger who was given that number later.
    """

    def _look(self, flags):
        ended = self.returncode is None and os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT | flags)
        if ended:
            self.returncode = ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status
        return self.returncode

    def poll(self):
        return self._look(os.WNOHANG)

    def wait(self, timeout=None):
        if timeout is None:
            return self._look(0)
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.001)
        return self.returncode

    def end(self):
        """Kills its group, and only then gives up its number."""
        self.returncode = None
        self.poll()  # raises, before any signal, if something else has reaped it
        os.killpg(self.pid, signal.SIGKILL)
        self.wait()
        os.waitpid(self.pid, 0)


class Workplace:
    """Runs commands in a fresh folder, as one user, with a clean environment."""

    def __init__(self, product, folder, uid=None, sanitized=False):
        self.product, self.folder, self.uid = product, Path(folder), uid
        self._tool = product.sanitized_pcshim() if sanitized else [product.pcshim]
        self.folder.chmod(0o777)
        self._started = []

    def __truediv__(self, name):
        return self.folder / name

    def start(self, *command, env=None, **options):
        """A Process, which is killed with its group when the test ends."""
        if self.uid is not None:
            options.update(user=self.uid, group=self.uid, extra_groups=[])
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   "text": True, "cwd": self.folder, **options}
        if options["text"]:
            options.setdefault("errors", "replace")
        # Two of Open MPI's launchers would race to make one folder in /tmp.
        variables = {**CLEAN_ENV, "HOME": self.folder, "OMPI_MCA_orte_tmpdir_base": self.folder, **(env or {})}
        process = Process([str(word) for word in command], start_new_session=True,
                          env={k: str(v) for k, v in variables.items()}, **options)
        self._started.append(process)
        return process

    def run(self, *command, status=0, timeout=120, input=None, **options):
        """Waits for the command, and checks its status unless that is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start(*command, **options)
        stdout, stderr = process.communicate(input, timeout=timeout)
        assert status in (None, process.returncode), \
            f"{command} gave {process.returncode}\n{str(stdout)[-2000:]}\n{str(stderr)[-4000:]}"
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def pcrun(self, *arguments, **options):
        return self.run(self.product.pcrun, *arguments, **options)

    def pcshim(self, *arguments, **options):
        return self.run(*self._tool, *arguments, **options)

    def shim_env(self, **settings):
        """shim_env(events="cycles") sets PCSHIM_EVENTS. The report is r.csv unless told."""
        settings = {"output": self / "r.csv", **settings}
        return {"LD_PRELOAD": self.product.shim,
                **{f"PCSHIM_{name.upper()}": value for name, value in settings.items()}}

    def rows(self, pattern="r.csv", scope=None):
        rows = [row for path in sorted(self.folder.glob(pattern)) for row in read_rows(path)]
        return [row for row in rows if scope in (None, row["scope"])]

    def close(self):
        while self._started:
            self._started.pop().end()
        shutil.rmtree(self.folder, ignore_errors=True)


def read_rows(path):
    """Reads strictly: UTF-8, one header, and every row whole."""
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, strict=True)
    assert len(set(header)) == len(header), header
    for row in rows:
        assert len(row) == len(header) and row != header, f"{path}: bad row {row}"
    return [dict(zip(header, row)) for row in rows]


def named(rows, name):
    """The one row of the thread with this name."""
    matches = [row for row in rows if row["name"] == name]
    assert len(matches) == 1, f"{name}: {[row['name'] for row in rows]}"
    return matches[0]


def total(rows, column):
    return sum(int(row[column]) for row in rows)
