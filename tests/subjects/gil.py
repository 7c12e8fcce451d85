"""usage: gil.py MS   Four threads compute, which only one can do at a time."""
import sys
import threading
import time


def crunch():
    total = 0
    for number in range(200_000):
        total += number * number


def work(end):
    while time.monotonic() < end:
        crunch()


for _ in range(4):
    threading.Thread(target=work, args=[time.monotonic() + int(sys.argv[1]) / 1000]).start()
