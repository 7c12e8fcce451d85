"""The x86 stand-ins: the rates at which they count, and one boot of each for all test files."""
import fcntl

from support.product import ROOT
from support.vm import Guest

X86 = ROOT / "tests/vm/x86"
SHARED = {"skylake", "icelake", "hybrid", "zen", "cloud"}  # any other boots for one test file alone


def lines(path):
    for key, *words in filter(None, map(str.split, path.read_text().splitlines())):
        if key == "include":
            yield from lines(X86 / "parts" / words[0])
        else:
            yield key, words


def events(machine, pmu=None):
    """(name, code, count in a microsecond) for one PMU of a machine; by default its first."""
    by_pmu = {}
    for key, words in lines(X86 / "machines" / machine):
        if key == "pmu":
            found = by_pmu[words[0]] = []
        elif key in ("event", "listed"):
            found.append((words[0], int(words[1], 16), int(words[2])))
    return by_pmu[pmu or next(iter(by_pmu))]


def rate(machine, event, pmu=None):
    """The count in a nanosecond, of an event by its name or raw code. None if no line has the name."""
    for name, code, per_us in reversed(events(machine, pmu)):
        if event in (name, code):
            return per_us / 1000
    if isinstance(event, str):
        return None
    return (101 + event % 97) / 1000 if event & 0xff else 0


def boot(machine, modules, folder):
    """Runs each module's script in a folder and a shell of its own, so that one cannot fail another."""
    whole = Guest(folder, "x86_64", machine)
    commands = []
    for name, module in modules.items():
        guest = Guest(folder / name, "x86_64", machine)
        guest.add_product("pcshim")
        (guest.folder / "script").write_text(module.stand_in_script(guest, machine))
        (guest.folder / "out").unlink(missing_ok=True)
        (guest.folder / "out").symlink_to(f"../out/{name}")
        commands.append(f"mkdir -m 777 out/{name}; "
                        f"(cd {name}; SHIM=$PWD/libpcshim.so sh -e script) >out/{name}.log 2>&1 ||"
                        f" touch out/{name}.failed")
    whole.run("\n".join(commands))


def results(machine, name, modules, parent):
    """The Guest of the module with this name. The first of pytest's workers to ask boots for all."""
    folder = parent / machine
    if machine not in SHARED:
        modules, folder = {name: modules[name]}, parent / f"{machine}-{name}"
    folder.mkdir(exist_ok=True)
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        failure = folder.with_suffix(".failure")
        assert not failure.exists(), failure.read_text()
        if not (folder / "out").exists():
            try:
                boot(machine, modules, folder)
            except Exception as error:
                failure.write_text(f"{machine} did not boot: {error}")
                raise
        assert not (folder / f"out/{name}.failed").exists(), (folder / f"out/{name}.log").read_text()
        return Guest(folder / name, "x86_64", machine)
