"""Reading and checking the files that grow while a run goes on."""
import csv
import io
import time
from collections import defaultdict
from datetime import datetime, timedelta, timezone

from support.product import total

MS = 1_000_000


def start_ns(row):
    start = datetime.strptime(row["start"], "%Y-%m-%dT%H:%M:%S.%fZ").replace(tzinfo=timezone.utc)
    return (start - datetime.fromtimestamp(0, timezone.utc)) // timedelta(microseconds=1) * 1000


def end_ns(row):
    return start_ns(row) + int(row["wall_ns"])


def grouped(rows, *columns):
    groups = defaultdict(list)
    for row in rows:
        key = tuple(row[column] for column in columns)
        groups[key if len(key) > 1 else key[0]].append(row)
    return dict(groups)


def rows_so_far(path):
    """The whole rows of a file that may be missing, or in mid-write."""
    text = path.read_text() if path.exists() else ""
    return list(csv.DictReader(io.StringIO(text[:text.rfind("\n") + 1])))


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def check_unbroken(series, interval_ns):
    """Each row begins where the last one ended, and has the tick of its start."""
    for row, following in zip(series, series[1:]):
        assert abs(start_ns(following) - end_ns(row)) < 1000, (row, following)
    for row in series:
        assert int(row["tick"]) == start_ns(row) // interval_ns, row


def check_sums(main_rows, intervals, interval_ns, events=("page-faults",)):
    """Every thread's intervals add up exactly to its rows."""
    threads = grouped([row for row in main_rows if row["scope"] == "thread"], "thread_id")
    pieces = grouped(intervals, "thread_id")
    assert threads and threads.keys() == pieces.keys()
    for thread_id, rows in threads.items():
        check_unbroken(pieces[thread_id], interval_ns)
        for column in ("wall_ns", "cpu_ns", *events):
            assert total(pieces[thread_id], column) == total(rows, column), (column, rows)
