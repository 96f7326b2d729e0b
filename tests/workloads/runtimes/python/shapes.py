"""Stacks and waits whose right frames are known, for the tests.

usage: shapes.py alternate|waits|sleep
"""

import queue
import sys
import threading
import time
import zlib
from collections.abc import Callable

DATA = bytes(range(256)) * 16
PAUSE = 0.1


# These two have frames of one size, and take turns far faster than they can be read.
def use_adler() -> None:
    for _ in range(20):
        zlib.adler32(DATA)


def use_crc() -> None:
    for _ in range(20):
        zlib.crc32(DATA)


def apply(checksum: Callable[[bytes], int]) -> None:
    for _ in range(10):
        checksum(DATA)


def pass_adler() -> None:
    apply(zlib.adler32)


def pass_crc() -> None:
    apply(zlib.crc32)


def sort_key(number: int) -> int:
    zlib.adler32(DATA)
    return number


def alternate() -> None:
    while time.process_time() < 0.6:
        use_adler()
        use_crc()
        pass_adler()
        pass_crc()
        sorted(range(10), key=sort_key)


def take(lock: "threading.Lock | threading.RLock") -> None:
    with lock:
        pass


def await_notice(condition: threading.Condition) -> None:
    with condition:
        condition.wait()


def wait_in_every_way() -> None:
    lock, rlock, condition = threading.Lock(), threading.RLock(), threading.Condition()
    event, barrier, semaphore = threading.Event(), threading.Barrier(2), threading.Semaphore(0)
    items: queue.Queue[int] = queue.Queue()
    simple_items: queue.SimpleQueue[int] = queue.SimpleQueue()
    targets: dict[str, Callable[[], object]] = {
        "first at the lock": lambda: take(lock),
        "second at the lock": lambda: take(lock),
        "rlock": lambda: take(rlock),
        "condition": lambda: await_notice(condition),
        "event ⚑": event.wait,
        "barrier": barrier.wait,
        "semaphore": semaphore.acquire,
        "queue": items.get,
        "simple queue": lambda: simple_items.get(),
    }
    threads = [threading.Thread(target=target, name=name) for name, target in targets.items()]
    threads.append(threading.Thread(target=threads[0].join, name="join"))
    with lock, rlock:
        for thread in threads:
            thread.start()
        time.sleep(PAUSE * 3)
    with condition:
        condition.notify()
    event.set()
    barrier.wait()
    semaphore.release()
    items.put(1)
    simple_items.put(1)


def await_input() -> None:
    print("ready", flush=True)
    sys.stdin.readline()


def sleep() -> None:
    threading.Thread(target=await_input, name="reader of the input").start()


{"alternate": alternate, "waits": wait_in_every_way, "sleep": sleep}[sys.argv[1]]()
