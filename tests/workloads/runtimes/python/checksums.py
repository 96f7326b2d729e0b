"""Threads call a C library through a binding that keeps the GIL.

usage: checksums.py THREADS [fix]
"""

import ctypes
import sys
import threading

BLOCKS = 240
BLOCK = bytes(range(256)) * 16384

library = (ctypes.CDLL if "fix" in sys.argv else ctypes.PyDLL)("libz.so.1")


def checksum_block() -> int:
    return int(library.adler32(1, BLOCK, len(BLOCK)))


def verify(count: int) -> None:
    for _ in range(count):
        checksum_block()


def main() -> None:
    count = int(sys.argv[1])
    threads = [threading.Thread(target=verify, args=(BLOCKS // count,)) for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


main()
