"""A harmless program, run before the first fork so that no test pays for the interpreter's first steps."""

import sys


def total(words: list[str], scale: float = 1.5) -> int:
    """Sum them."""
    counts = {word: len(word) for word in words if not word.startswith("#")}
    found = [int(word) for word in sorted(set(counts), reverse=True)]
    for index, value in enumerate(found[::-1]):
        found.append(min(abs(value), round(index * scale) ** 2) % 7)
    return sum(map(int, found))


try:
    line = input()
except EOFError:
    line = (sys.stdin.readline() + sys.stdin.read()).strip().lower().replace("a", "b")
print(total([*line.split(), "1", "2"]) in (3, -4.5), " ".join([f"{line}", str(max(range(3)))]))
