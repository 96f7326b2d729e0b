"""Threads sign records into one log, and hash each while they hold the log's lock.

usage: audit_log.py THREADS [fix]
"""

import hashlib
import sys
import threading

RECORDS = 240
BODY = bytes(range(256)) * 4096

log: list[bytes] = []
log_lock = threading.Lock()


def append_record() -> None:
    with log_lock:
        log.append(hashlib.sha512(BODY).digest())


def append_signed_record() -> None:
    digest = hashlib.sha512(BODY).digest()
    with log_lock:
        log.append(digest)


def serve(count: int) -> None:
    append = append_signed_record if "fix" in sys.argv else append_record
    for _ in range(count):
        append()


def main() -> None:
    count = int(sys.argv[1])
    threads = [threading.Thread(target=serve, args=(RECORDS // count,)) for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


main()
