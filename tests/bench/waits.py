"""What --waits costs a busy server, and the watcher itself."""
import re
import time

from bench import Result, interleave
from bench.watcher import percent_of_a_core
from support.needs import need_program
from support.series import wait_until


def redis(place):
    def microseconds_a_request(*options):
        server = place.start(place.product.pcrun, "-q", *options, need_program("redis-server"), "--port", "0",
                             "--unixsocket", "socket", "--save", "")
        wait_until((place / "socket").exists)
        load = place.run(need_program("redis-benchmark", "redis-tools"), "-s", "socket", "-t", "set", "-n", 200_000, "--csv")
        server.terminate()
        server.communicate()
        return 1e6 / float(re.search(r'"SET","([\d.]+)"', load.stdout)[1])
    cost = interleave(31, ours=lambda: microseconds_a_request("--waits"), plain=microseconds_a_request)
    yield Result("a request to `redis-server` under `--waits`", cost["ours"], "without it", cost["plain"], "µs", 1.02)


def crowd(place):
    for what, arguments in (("wake 50 times a second", [place.product.subject("waits.c"), "many", 60_000]),
                            ("sleep", [place.product.subject("tick-cost.c"), 200, "idle", 60])):
        pcrun = place.start(place.product.pcrun, "-q", "--waits", *arguments)
        time.sleep(1)
        yield Result(f"the watcher of 200 threads that {what}", percent_of_a_core(pcrun.pid, lambda: time.sleep(10)),
                     "the budget", 5, "% of a core", 1)
        pcrun.terminate()


def run(place):
    yield from redis(place)
    yield from crowd(place)
