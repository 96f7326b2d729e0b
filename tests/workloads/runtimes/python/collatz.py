"""Threads compute in pure Python, which scales only without the GIL. The fix uses processes.

usage: collatz.py THREADS [fix]
"""

import multiprocessing
import sys
import threading

LIMIT = 48000


def count_steps(first: int, stride: int) -> int:
    steps = 0
    for start in range(first + 1, LIMIT, stride):
        number = start
        while number > 1:
            number = number * 3 + 1 if number % 2 else number // 2
            steps += 1
    return steps


def main() -> None:
    count = int(sys.argv[1])
    kind = multiprocessing.get_context("fork").Process if "fix" in sys.argv else threading.Thread
    workers = [kind(target=count_steps, args=(first, count)) for first in range(count)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


main()
