"""Sample files with chosen addresses, so that a test of names needs no luck and no perf_event."""
import re
import struct

MMAP2, SAMPLE, ATTR, EVENT_UPDATE, FEATURE = 10, 9, 64, 78, 80
IP, TID, TIME, CALLCHAIN, CPU, PERIOD = 1, 2, 4, 32, 128, 256
PID, START_NS = 7, 1


def padded(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def record(kind, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, 2, 8 + len(body)) + body


def sample_file(mappings, weights):
    """mappings are (start, size, offset, path), and weights is a dict from addresses."""
    attr = struct.pack("<IIQQQ", 1, 128, 0, 0, IP | TID | TIME | CALLCHAIN | CPU | PERIOD).ljust(128, b"\0")
    words = [padded(word) for word in ("pcshim", "run=r", "program=app", f"start={START_NS}")]
    command = struct.pack("<QI", 11, len(words)) + b"".join(struct.pack("<I", len(word)) + word for word in words)
    return b"".join([
        b"PERFILE2", struct.pack("<Q", 16), record(ATTR, attr),
        record(EVENT_UPDATE, struct.pack("<QQ", 2, 0) + padded("cycles")), record(FEATURE, command),
        *(record(MMAP2, struct.pack("<II3Q24xII", PID, PID, start, size, offset, 5, 2) + padded(str(path)) + bytes(24))
          for start, size, offset, path in mappings),
        *(record(SAMPLE, struct.pack("<QII4Q", address, PID, PID, 1, 0, weight, 0))
          for address, weight in weights.items())])


def code_of(place, program):
    """The mappings of a file at its own addresses."""
    segments = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R.E", place.run("readelf", "-lW", program).stdout)
    return [(int(start, 16), int(size, 16), int(offset, 16), program) for offset, start, size in segments]
