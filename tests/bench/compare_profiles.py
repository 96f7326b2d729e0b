"""Prints by how many points a Python profile of Weft's differs at most from py-spy's.

usage: compare_profiles.py WEFT.folded PY-SPY.folded
The two figures are for the functions' own time, and for their time with callees.
"""

import sys
from collections import Counter

UNKNOWN = "[unknown Python frames]"
Profile = list[tuple[list[str], int]]


def read(path: str) -> Profile:
    """Names lose their class, which py-spy leaves out, and their file, which Weft does."""
    with open(path, encoding="utf-8") as file:
        lines = [line.rsplit(" ", 1) for line in file]
    return [
        ([frame.split(" (")[0].rsplit(".", 1)[-1] for frame in stack.split(";")], int(weight))
        for stack, weight in lines
    ]


def shares(profile: Profile, names: set[str], has_callees: bool) -> dict[str, float]:
    weights: Counter[str] = Counter()
    total = 0
    for stack, weight in profile:
        frames = [frame for frame in stack if frame in names]
        total += weight if frames else 0
        for name in set(frames) if has_callees else frames[-1:]:
            weights[name] += weight
    return {name: 100 * weights[name] / total for name in names}


def main() -> None:
    ours, theirs = read(sys.argv[1]), read(sys.argv[2])
    names = {frame for stack, _ in theirs for frame in stack if frame} | {UNKNOWN}
    for has_callees in False, True:
        left, right = shares(ours, names, has_callees), shares(theirs, names, has_callees)
        points, name = max((abs(left[name] - right[name]), name) for name in names - {UNKNOWN})
        print(f"{points:.1f} {left[UNKNOWN]:.1f} {name}")


main()
