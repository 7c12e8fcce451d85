"""Names, inlined functions and lines at every address, against llvm-symbolizer and binutils."""
import json
import os
import random
import re
import shutil
from collections import Counter

import pytest

from support.made_up_samples import code_of, sample_file
from support.needs import need_program
from support.product import SUBJECTS
from support.samples import parse_folded

pytestmark = [pytest.mark.no_counters, pytest.mark.sanitized]

PACKAGES = {"go": "golang-go", "dwz": "dwz", "llvm-symbolizer": "llvm", "llvm-dwp": "llvm",
            "ld.lld": "lld", "ld.gold": "binutils", "ld.mold": "mold", "clang++": "clang"}
MOST_ADDRESSES = 4000


def build(place, command, source="inlining.c"):
    compiler, *flags = command.split()
    for linker in re.findall(r"-fuse-ld=(\w+)", command):
        need_program(f"ld.{linker}", PACKAGES.get(f"ld.{linker}"))
    shutil.copy(SUBJECTS / source, place.folder)
    toolchains = {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))}
    place.run(need_program(compiler, PACKAGES.get(compiler)), *flags, "-o", "app", source, env=toolchains)
    return place / "app"


def functions_of(place, program):
    """The range of each function, with its names."""
    names = {}
    for start, size, name in re.findall(r"^(\w+) (\w+) [TtWwi] (.*)", place.run("nm", "-S", program).stdout, re.M):
        names.setdefault(range(int(start, 16), int(start, 16) + int(size, 16)), []).append(name)
    return names


def ours(place, program, addresses, *options):
    """The stacks, the weights and the remarks. Each address has a weight of its own, so that the sums
    are equal only if every address has the right stack."""
    mappings = code_of(place, program)
    weights = dict(zip(addresses, random.Random(1).sample(range(1, 1 << 32), len(addresses))))
    (place / "app.7.perf").write_bytes(sample_file(mappings, weights))
    result = place.pcshim("flame", "--format", "folded", *options, "app.7.perf")
    return Counter({stack[2:]: weight for stack, weight in parse_folded(result.stdout).items()}), weights, result.stderr


def demangled(place, names):
    """Without the hash that ends a Rust name, and the crate's in the newer scheme."""
    names = list(names)
    plain = place.run("c++filt", "-i", input="\n".join(names)).stdout.splitlines()
    return {name: re.sub(r"^__(\w+)_MOD_", r"\1::", own).replace(";", ":") for name, own in zip(names, plain, strict=True)}


def theirs(place, program, weights, owners):
    """The outermost frame is named by the symbol table, which alone knows of clones."""
    answers = place.run(need_program("llvm-symbolizer", "llvm"), "--obj", program, "--output-style=JSON",
                        "--no-demangle", input="\n".join(map(hex, weights))).stdout.splitlines()
    frames = [json.loads(answer)["Symbol"] for answer in answers]
    plain = demangled(place, {*owners.values(), *(frame["FunctionName"] or "?" for own in frames for frame in own)})
    stacks = Counter()
    for (address, weight), own in zip(weights.items(), frames, strict=True):
        line = [f"{os.path.basename(own[0]['FileName'])}:{own[0]['Line']}"] * (own[0]["Line"] > 0)
        inlined = [plain[frame["FunctionName"]] for frame in reversed(own[:-1])]
        stacks[plain[owners[address]], *inlined, *line] += weight
    return stacks


def check_against_llvm(place, program, reference=None):
    """Every address of the subject's own functions, and some of all others. Returns the stacks."""
    functions = functions_of(place, reference or program)
    owners = {address: names[0] for addresses, names in functions.items() if len(names) == 1 for address in addresses}
    own = [address for address, name in owners.items() if re.search("turn|work|cloned", name)]
    chosen = sorted({*own[:MOST_ADDRESSES], *random.Random(2).sample(list(owners), min(len(owners), MOST_ADDRESSES))})
    stacks, weights, _ = ours(place, program, chosen, "--lines")
    expected = theirs(place, reference or program, weights, {address: owners[address] for address in chosen})
    assert stacks == expected, (list(stacks - expected)[:5], list(expected - stacks)[:5])
    assert any("innermost" in frame for stack in stacks for frame in stack[1:])
    return stacks


def check_build(place, command):
    """llvm-symbolizer 14 loses some of clang's inlined functions in a .dwo, and so gets the same code whole."""
    whole = build(place, command.replace("-gsplit-dwarf", "")).rename(place / "whole") if "split" in command else None
    check_against_llvm(place, build(place, command), whole)


@pytest.mark.parametrize("debug", ["-g", "-gdwarf-4", "-g -gsplit-dwarf", "-g -gz", "-g -flto",
                                   "-g -no-pie -ffunction-sections -Wl,--gc-sections"])
@pytest.mark.parametrize("compiler", ["gcc", "clang", "g++", "clang++ -xc++"])
def test_compilers_and_debug_options(here, compiler, debug):
    linker = "-fuse-ld=lld" * ("clang" in compiler and "lto" in debug)
    check_build(here, f"{compiler} -O2 {debug} {linker}")


@pytest.mark.parametrize("options", ["-g", "-gdwarf-4 -gsplit-dwarf", "-g -ffunction-sections -Wl,--gc-sections"])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("compiler", ["g++", "clang"])
def test_linkers(here, compiler, linker, options):
    check_build(here, f"{compiler} -O2 {options} -fuse-ld={linker}")


@pytest.mark.parametrize("command, source, name", [
    ("rustc -O -g", "inlining.rs", r"<inlining::shapes::Ring<(T|u8)> as inlining::shapes::Turn>::turn"),
    ("rustc -O -g -Csymbol-mangling-version=v0", "inlining.rs", r"<inlining::shapes::Ring<u8> as inlining::shapes::Turn>::turn"),
    ("go build", "inlining.go", r"main\.\(\*ring\)\.turn"),
    ("gfortran -O2 -g -fPIC", "inlining.f90", "rings::turn"),
    ("gcc -O0 -g", "inlining.c", "work"), ("clang -O2 -gline-tables-only", "inlining.c", "work")])
def test_languages(here, command, source, name):
    stacks = check_against_llvm(here, build(here, command, source))
    assert any(re.fullmatch(name, stack[0]) for stack in stacks)


def test_a_debug_file_that_dwz_has_shared(here):
    program = build(here, "g++ -O2 -gdwarf-4")
    for copy in "whole", "twin":
        shutil.copy(program, here / copy)
    here.run(need_program("dwz"), "-m", here / "common", "app", "twin")
    check_against_llvm(here, program, here / "whole")
    (here / "common").unlink()
    assert "(from dwz) that is missing" in remarks_on_work(here, program, "--lines")[1]


def test_debug_information_names_what_the_symbol_table_does_not(here):
    program = build(here, "clang -O2 -g")
    shutil.copy(program, here / "whole")
    here.run("objcopy", "-N", "work", "-N", "cloned", "app")
    check_against_llvm(here, program, here / "whole")


def remarks_on_work(place, program, *options, symbols=None):
    addresses, = (own for own, names in functions_of(place, symbols or program).items() if re.search(r"work(EPKc)?$", names[0]))
    stacks, _, remarks = ours(place, program, addresses, *options)
    return stacks, remarks


@pytest.mark.parametrize("options, afterwards, remark", [
    ("", "true", "no lines for 100.0% of the samples: .*/app has no debug information. Build it with -g"),
    ("-g -gsplit-dwarf", "rm *.dwo", "no inlined functions for 100.0% .*/app has them in .dwo files that are missing"),
    ("-g", "strip app", "no names for 100.0% of the samples: .*/app is stripped")])
def test_what_is_missing_is_said(here, options, afterwards, remark):
    program = build(here, f"gcc -O2 {options}")
    shutil.copy(program, here / "whole")
    here.run("sh", "-c", afterwards)
    stacks, remarks = remarks_on_work(here, program, "--lines", symbols="whole")
    assert re.search(remark, remarks) and remarks.count("\n") == 1
    assert not any("innermost" in stack for stack in stacks)
    assert bool(remarks_on_work(here, program, symbols="whole")[1]) == ("names" in remark)


@pytest.mark.parametrize("options, afterwards, remark", [
    ("-g", "objcopy --compress-debug-sections=zstd app", "packed with zstd"),
    ("-gdwarf-4 -gsplit-dwarf", "dwp -e app -o app.dwp; rm *.dwo", "a .dwp that this libdw cannot read")])
def test_what_only_a_newer_libdw_reads_is_read_or_said(here, options, afterwards, remark):
    program = build(here, f"gcc -O2 {options}")
    here.run("sh", "-ec", afterwards)
    stacks, remarks = remarks_on_work(here, program, "--lines")
    assert any("innermost" in stack for stack in stacks) != (remark in remarks)


def test_discarded_code_lends_no_lines(here):
    """It is described as if it lay at address 0, and is long enough to reach over the real code."""
    (here / "long.h").write_text("volatile long other;\nvoid unused(void) {\n" + "other++;\n" * 1000 + "}\n")
    program = build(here, "gcc -O2 -g -include long.h -ffunction-sections -Wl,--gc-sections")
    stacks, remarks = remarks_on_work(here, program, "--lines")
    assert {stack[0] for stack in stacks} == {"work"} and ("work", "middle", "innermost") in stacks
    assert "long.h" not in str(stacks) and "discarded code" in remarks


def test_assembly(here):
    program = build(here, "gcc -g", "labels.S")
    at = {name: int(start, 16) for start, name in re.findall(r"(\w+) [Tt] (\w+)", here.run("nm", program).stdout)}
    lines = [""] + (SUBJECTS / "labels.S").read_text().splitlines()
    for address, function, label in [(at["sized"], "sized", "sized"), (at["nested"], "nested", "nested"),
                                     (at["after_nested"], "sized", "after_nested"), (at["unsized"], "unsized", "unsized")]:
        stack, = ours(here, program, [address], "--lines")[0]
        assert stack == (function, f"labels.S:{lines.index(label + ':') + 1}")


def test_a_label_does_not_name_the_stripped_function_after_it(here):
    shutil.copy(SUBJECTS / "labels.S", here.folder)
    program = build(here, "gcc -O1 -Wl,--allow-multiple-definition labels.S")
    work, = (own for own, names in functions_of(here, program).items() if names == ["work"])
    here.run("strip", "-K", "unsized", "app")
    assert list(ours(here, program, work)[0]) == [(f"app+{work.start:#x}",)]


@pytest.mark.parametrize("command", [
    "gcc", "gcc -Wl,-z,now", "gcc -fcf-protection -Wl,-z,ibtplt", "gcc -fuse-ld=gold", "clang -fuse-ld=lld",
    "g++ -fuse-ld=mold", "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -mbranch-protection=standard -no-pie -Wl,-z,force-bti",
    "riscv64-linux-gnu-gcc"])
def test_stubs_are_named_after_what_they_call(here, command):
    if "-fcf" in command and os.uname().machine != "x86_64":
        command = "gcc"
    program = build(here, f"{command} -O2")
    code = here.run(re.sub(r"(gcc|g\+\+|clang).*", "objdump", command), "-d", program).stdout
    calls = {name: int(address, 16) for address, name in re.findall(r"^(\w+) <(\w+)[@$]plt>:", code, re.M)}
    assert {"abort", "getpid", "strlen"} <= set(calls)
    stacks, weights, remarks = ours(here, program, [address + into for address in calls.values() for into in (4, 5)], "--lines")
    assert stacks == {(f"{name}@plt",): weights[address + 4] + weights[address + 5] for name, address in calls.items()}
    assert remarks == ""


def test_a_long_cxx_name(here):
    name = "f" + "o" * 2000
    (here / "long.h").write_text(f"namespace deep {{ int {name}(int x) {{ return x; }} }}")
    program = build(here, "g++ -include long.h")
    addresses, = (own for own, names in functions_of(here, program).items() if name in names[0])
    assert list(ours(here, program, addresses)[0]) == [(f"deep::{name}(int)",)]
