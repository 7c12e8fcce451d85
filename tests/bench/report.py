"""Merging a big job's reports, against Python's csv module merely reading them."""
import os
import subprocess
import sys

from bench import Result, interleave, seconds
from support.needs import need_program
from support.reports import S, as_text, table_of, thread

ROWS_IN_A_FILE = 1000
READ_ONLY = """
import csv, glob, sys
for path in glob.glob(sys.argv[1] + "/*.csv"):
    with open(path, newline="") as file:
        for row in csv.reader(file):
            pass
"""


def write_job(folder, ranks, command, rows_in_a_file=ROWS_IN_A_FILE):
    """Ranks differ only in who they are, so one file's text serves as the pattern for all."""
    rows = [thread(f"pool-{index % 4}-w{index % 50}", S + 7919 * index, at=index / 1000, rank="RANK",
                   ranks=ranks, pid=4000, host="nodeRANK", process_id="p5d6386fe9b9fRANK",
                   thread_id=f"t5d6386fe9b9fRANK-{index}", command=command,
                   end="exit" if index % 10 == 0 else "return",
                   events={"cycles": 3 * S + index, "instructions": 4 * S + index,
                           "cache-references": 9876543, "cache-misses": 456789 + index,
                           "branch-misses": 1234567, "page-faults": 1000 + index})
            for index in range(rows_in_a_file)]
    pattern = as_text(table_of(rows))
    folder.mkdir()
    for rank in range(ranks):
        (folder / f"job.r{rank}.csv").write_text(pattern.replace("RANK", str(rank)))
    return folder


def timed(*command):
    return lambda: seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))


def peak_mib(*command):
    """A child of this process would start with Python's own peak."""
    done = subprocess.run([need_program("time"), "-f", "%M", *command], check=True, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(done.stderr.split()[-1]) / 1024


def run(place):
    rounds = int(os.environ.get("PCSHIM_BENCH_ROUNDS", 3))
    report = (place.product.pcshim, "report")
    big = write_job(place / "big", 1000, "./solver --steps 500 mesh.h5")
    small = write_job(place / "small", 1000, "./solver --steps 500 mesh.h5", ROWS_IN_A_FILE // 10)
    times = interleave(rounds, table=timed(*report, big), tenth=timed(*report, small),
                       by_rank=timed(*report, "--by", "rank", "--format", "csv", big),
                       python=timed(sys.executable, "-c", READ_ONLY, big))
    python = "Python's csv, reading only"
    yield Result("report: a million rows in 1,000 files", times["table"], python, times["python"],
                 "s", 1)
    yield Result("the same, by rank as CSV", times["by_rank"], python, times["python"], "s", 1)
    yield Result("the table's time", times["table"], "a tenth of the rows", times["tenth"], "s", 11)
    yield Result("the table's memory", peak_mib(*report, big), "a tenth of the rows",
                 peak_mib(*report, small), "MiB", 1.2)

    quoted = write_job(place / "quoted", 1000, "./solver --grid 64,64,64 mesh.h5")
    times = interleave(rounds, table=timed(*report, quoted),
                       python=timed(sys.executable, "-c", READ_ONLY, quoted))
    yield Result("report: the same with a quoted cell in each row", times["table"], python,
                 times["python"], "s", 1)
