"""Runs the cross-built product in a real kernel on an emulated PMU."""
import fcntl
import functools
import shutil
import subprocess
from pathlib import Path

from support.needs import need_file, need_program
from support.product import BUILD, ROOT, SUBJECTS, read_rows

PMU_VM = ROOT / "tests/vm/pmu-vm"
PACKAGES = {"aarch64": ("qemu-system-arm", "arm64"), "riscv64": ("qemu-system-misc", "riscv64")}


@functools.cache
def compiler(arch):
    emulator, debian_arch = PACKAGES[arch]
    need_program(f"qemu-system-{arch}", emulator)
    need_program("cpio")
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
    """A folder that the VM sees as its current one, with libpcshim.so in it."""

    def __init__(self, folder, arch="aarch64"):
        self.folder, self.arch = Path(folder), arch
        self.folder.chmod(0o755)
        self.add_product("libpcshim.so")

    def add_product(self, name):
        shutil.copy(cross_build(self.arch, name), self.folder)

    def add_subject(self, source, *flags):
        subprocess.run([compiler(self.arch), f"--sysroot={sysroot(self.arch)}", "-O2", "-g",
                        "-pthread", f"-I{ROOT}/include", SUBJECTS / source,
                        "-o", self.folder / Path(source).stem, *flags], check=True)

    def run(self, script, *options):
        """A boot takes seconds, so put many checks in one script. $SHIM is set; out/ comes back."""
        result = subprocess.run([PMU_VM, "--arch", self.arch, "--timeout", "300", *options,
                                 self.folder, "sh", "-ec", f"SHIM=$PWD/libpcshim.so\n{script}"],
                                capture_output=True, text=True, errors="replace")
        assert result.returncode == 0, result.stdout + result.stderr
        return result

    def rows(self, name):
        return read_rows(self.folder / "out" / name)
