"""A pool hashes files. With `serial`, it then stands idle while the main thread signs the index.

usage: archive.py THREADS [serial]
"""

import hashlib
import sys
from concurrent.futures import ThreadPoolExecutor

FILES = 56
FILES_BEFORE_INDEX = 8
INDEX_PARTS = 16
CONTENTS = bytes(range(256)) * 4096


def hash_file(_: int) -> bytes:
    digest = hashlib.sha512()
    for _block in range(8):
        digest.update(CONTENTS)
    return digest.digest()


def sign_index() -> bytes:
    digest = hashlib.sha512()
    for _ in range(INDEX_PARTS * 8):
        digest.update(CONTENTS)
    return digest.digest()


def main() -> None:
    is_serial = "serial" in sys.argv
    with ThreadPoolExecutor(int(sys.argv[1])) as pool:
        list(pool.map(hash_file, range(FILES_BEFORE_INDEX if is_serial else FILES)))
        if is_serial:
            sign_index()


main()
