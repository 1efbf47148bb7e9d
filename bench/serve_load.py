"""Many clients against `sandbox serve`, as a share of what `run_many` does with the same jobs.

python bench/serve_load.py [--requests 10000] [--clients 64] [--language python]

Each job is one tiny test with an answer of its own, so the service's overhead shows in full. As with verl,
each /run_code request has a new connection; /v1/run keeps its connections. The clients run on the same cores.
"""

import argparse
import asyncio
import collections
import contextlib
import os
import re
import subprocess
import sys
import time

import msgspec

from halubox import Sandbox
from workloads import SUMS

ROUNDS = 5
"""The three ways take turns, so that a change in the host's speed falls on all of them."""
WARM_UP = 32
ANSWER_SECONDS = 300


def job(n, language):
    tests = [{"input": f"{n} 7\n", "output": f"{n + 7}\n"}]
    return {"id": n, "language": language, "source": SUMS[language], "tests": tests}


def is_right_result(n, result):
    return (result["id"], result["verdict"], result["tests"][0]["stdout"]) == (n, "passed", f"{n + 7}\n")


def run_code(n, language):
    fields = {
        "compile_timeout": 10,
        "run_timeout": 10,
        "memory_limit_MB": 1024,
        "files": {},
        "fetch_files": [],
    }
    return {"code": SUMS[language], "stdin": f"{n} 7\n", "language": language, **fields}


def is_right_response(n, response):
    return response["status"] == "Success" and response["run_result"]["stdout"] == f"{n + 7}\n"


ROUTES = {"/v1/run": (job, is_right_result, True), "/run_code": (run_code, is_right_response, False)}


async def exchange(reader, writer, path, document, method="POST", header=""):
    body = b"" if document is None else msgspec.json.encode(document)
    head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n{header}"
    writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
    head = await reader.readuntil(b"\r\n\r\n")
    body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
    return msgspec.json.decode(body) if head.startswith(b"HTTP/1.1 20") else None


async def client(port, path, numbers, language, tally):
    """Nothing is retried: a request with any answer but 200 is lost."""
    make, is_right, keeps_connection = ROUTES[path]
    streams = None
    for n in numbers:
        try:
            streams = streams or await asyncio.open_connection("127.0.0.1", port)
            answer = await exchange(*streams, path, make(n, language))
        except (OSError, EOFError):
            answer = None
        if answer is not None:
            tally["right" if is_right(n, answer) else "wrong"] += 1
        if streams and (answer is None or not keeps_connection):
            streams[1].close()
            streams = None
    if streams:
        streams[1].close()


async def over_http(port, path, numbers, options):
    tally, shared = collections.Counter(), iter(numbers)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(ANSWER_SECONDS + len(numbers)):
            await asyncio.gather(
                *(client(port, path, shared, options.language, tally) for _ in range(options.clients))
            )
    return tally


def in_process(box, numbers, language):
    results = zip(numbers, box.run_many(job(n, language) for n in numbers), strict=True)
    return collections.Counter("right" if is_right_result(n, r.to_dict()) else "wrong" for n, r in results)


@contextlib.contextmanager
def serving():
    command = [sys.executable, "-m", "halubox", "serve", "--host", "127.0.0.1", "--port", "0"]
    env = os.environ | {"HALUBOX_TOKEN": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
        try:
            line = process.stderr.readline()
            found = re.match(r"listening on http://127\.0\.0\.1:(\d+)", line) or sys.exit(line)
            yield int(found[1])
        finally:
            process.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--requests", type=int, default=10_000, help="on each route")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--language", choices=SUMS, default="python")
    parser.add_argument("--target", type=float, default=0.6, help="exit 1 below this share")
    options = parser.parse_args()
    rounds = max(1, min(ROUNDS, options.requests // (10 * options.clients)))
    seconds, tallies = collections.Counter(), collections.defaultdict(collections.Counter)
    with serving() as port, Sandbox() as box:

        def run(way, numbers):
            if way == "run_many":
                return in_process(box, numbers, options.language)
            return asyncio.run(over_http(port, way, numbers, options))

        ways = ["run_many", *ROUTES]
        for way in ways:
            run(way, range(min(WARM_UP, options.requests // 8)))
        for turn in range(rounds):
            for way in ways:
                started = time.perf_counter()
                tallies[way] += run(way, range(turn, options.requests, rounds))
                seconds[way] += time.perf_counter() - started
        print(
            f"{options.requests:,} {options.language} jobs each, {options.clients} clients,"
            f" {len(os.sched_getaffinity(0))} cores, {box.isolation}"
        )
    met = True
    for way, tally in tallies.items():
        share = seconds["run_many"] / seconds[way]
        print(
            f"{way:10} {options.requests / seconds[way]:7.0f} a second {share:5.0%}"
            f"   {tally['wrong']} wrong, {options.requests - tally.total()} lost"
        )
        met &= tally["right"] == options.requests and share >= options.target
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
