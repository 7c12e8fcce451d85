"""A copy of the built product that any user can run, and a folder to run it in."""
import csv
import os
import shutil
import signal
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PCSHIM_TEST_BUILD", ROOT / "build"))
SUBJECTS = ROOT / "tests" / "subjects"
NOBODY = 65534
CLEAN_ENV = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin:" + os.environ["PATH"], "LC_ALL": "C.UTF-8"}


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


class Workplace:
    """Runs commands in a fresh folder, as one user, with a clean environment."""

    def __init__(self, product, folder, uid=None):
        self.product, self.folder, self.uid = product, Path(folder), uid
        self.folder.chmod(0o777)
        self._started = []

    def __truediv__(self, name):
        return self.folder / name

    def start(self, *command, env=None, **options):
        """A Popen in a session of its own, which is killed when the test ends."""
        if self.uid is not None:
            options.update(user=self.uid, group=self.uid, extra_groups=[])
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   "text": True, "cwd": self.folder, "start_new_session": True, **options}
        if options["text"]:
            options.setdefault("errors", "replace")
        variables = {**CLEAN_ENV, "HOME": self.folder, **(env or {})}
        process = subprocess.Popen([str(word) for word in command],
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
        return self.run(self.product.pcshim, *arguments, **options)

    def shim_env(self, **settings):
        """shim_env(events="cycles") sets PCSHIM_EVENTS. The report is r.csv unless told."""
        settings = {"output": self / "r.csv", **settings}
        return {"LD_PRELOAD": self.product.shim,
                **{f"PCSHIM_{name.upper()}": value for name, value in settings.items()}}

    def rows(self, pattern="r.csv", scope=None):
        rows = [row for path in sorted(self.folder.glob(pattern)) for row in read_rows(path)]
        return [row for row in rows if scope in (None, row["scope"])]

    def close(self):
        for process in self._started:
            try:
                os.killpg(process.pid, signal.SIGKILL)
            except (ProcessLookupError, PermissionError):
                process.kill()
            process.wait()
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
