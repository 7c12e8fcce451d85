"""Runs the product in a real kernel: cross-built on an emulated PMU, or as it is on an x86 stand-in."""
import fcntl
import functools
import platform
import shutil
import subprocess
from pathlib import Path

from support.needs import machine_lacks, need_file, need_program
from support.product import BUILD, ROOT, SUBJECTS, read_rows

PMU_VM = ROOT / "tests/vm/pmu-vm"
PACKAGES = {"aarch64": ("qemu-system-arm", "arm64"), "riscv64": ("qemu-system-misc", "riscv64")}


def need_x86_bed():
    """The stand-ins' driver is written for Debian 12's kernel, and built with its compiler."""
    if platform.machine() != "x86_64":
        machine_lacks("an x86-64 CPU")
    if platform.freedesktop_os_release().get("VERSION_CODENAME") != "bookworm":
        machine_lacks("Debian 12, whose kernel the stand-in PMUs are written for")
    need_program("qemu-system-x86_64", "qemu-system-x86")
    need_program("gcc-12")


@functools.cache
def compiler(arch):
    need_program("cpio")
    if arch == "x86_64":
        need_x86_bed()
        return "cc"
    emulator, debian_arch = PACKAGES[arch]
    need_program(f"qemu-system-{arch}", emulator)
    need_file(f"/usr/{arch}-linux-gnu/include/stdio.h", f"libc6-dev-{debian_arch}-cross")
    return need_program(f"{arch}-linux-gnu-gcc", f"gcc-{arch}-linux-gnu")


@functools.cache
def sysroot(arch):
    return subprocess.check_output([PMU_VM, "--arch", arch, "--sysroot"], text=True).strip()


@functools.cache
def cross_build(arch, product):
    """Builds one product, such as libpcshim.so, and returns its path."""
    folder = BUILD / arch
    folder.mkdir(parents=True, exist_ok=True)
    command = ["make", "-sj2", "-C", ROOT, f"BUILD={folder}", f"CC={compiler(arch)}", "CFLAGS=-O2"]
    if product != "libpcshim.so":  # the tool needs the guest's libraries
        command[-2] += f" --sysroot={sysroot(arch)}"
        command.append("LDFLAGS=-Wl,--allow-shlib-undefined")  # its glibc is newer than the compiler's
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([*command, folder / product], check=True)
    return folder / product


class Guest:
    """A folder that the VM sees as its current one, with libpcshim.so in it.
    On x86_64, cpu names one of tests/vm/x86/machines, or is the path of such a file."""

    def __init__(self, folder, arch="aarch64", cpu=None):
        compiler(arch)  # skips if anything is missing
        self.folder, self.arch = Path(folder), arch
        self.options = ["--arch", arch, "--timeout", "300", *(["--cpu", cpu] if cpu else [])]
        self.folder.mkdir(exist_ok=True)
        self.folder.chmod(0o755)
        self.add_product("libpcshim.so")

    def add_product(self, name):
        shutil.copy(BUILD / name if self.arch == "x86_64" else cross_build(self.arch, name), self.folder)

    def add_subject(self, source, *flags):
        subprocess.run([compiler(self.arch), f"--sysroot={sysroot(self.arch)}", "-O2", "-g",
                        "-pthread", f"-I{ROOT}/include", SUBJECTS / source,
                        "-o", self.folder / Path(source).stem, *flags], check=True)

    def run(self, script, *options):
        """A boot takes seconds, so put many checks in one script. $SHIM is set; out/ comes back."""
        result = subprocess.run([PMU_VM, *self.options, *options,
                                 self.folder, "sh", "-ec", f"SHIM=$PWD/libpcshim.so\n{script}"],
                                capture_output=True, text=True, errors="replace")
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def rows(self, name):
        return read_rows(self.folder / "out" / name)

    def text(self, name):
        return (self.folder / "out" / name).read_text()
