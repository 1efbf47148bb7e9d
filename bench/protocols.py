"""Judge0's routes beside /v1/run, and what idle sessions cost the server and its other requests.

python bench/protocols.py [--requests 2000] [--sessions 500]

Each job is one tiny test, so the routes' overhead shows in full. The clients run on the same cores.
"""

import argparse
import asyncio
import base64
import collections
import statistics
import sys
import time

import psutil

from serve_load import exchange, job, serving
from workloads import SUMS

CLIENTS, ROUNDS, BATCH = 16, 5, 20
POLL_SECONDS = 0.1
"""As in Judge0's SDK."""
LEAST_SHARE, MOST_SLOWDOWN = 0.8, 1.1


def submission(n):
    texts = {"source_code": SUMS["python"], "stdin": f"{n} 7\n", "expected_output": f"{n + 7}\n"}
    return {"language_id": 71} | {
        key: base64.b64encode(text.encode()).decode() for key, text in texts.items()
    }


async def own_route(streams, numbers):
    for n in numbers:
        assert (await exchange(*streams, "/v1/run", job(n, "python")))["verdict"] == "passed"


async def waiting(streams, numbers):
    for n in numbers:
        done = await exchange(*streams, "/submissions?base64_encoded=true&wait=true", submission(n))
        assert done["status"]["id"] == 3


async def polling(streams, numbers):
    while some := [submission(n) for _, n in zip(range(BATCH), numbers, strict=False)]:
        made = await exchange(*streams, "/submissions/batch?base64_encoded=true", {"submissions": some})
        while made:
            await asyncio.sleep(POLL_SECONDS)
            query = f"base64_encoded=true&fields=*&tokens={','.join(one['token'] for one in made)}"
            found = (await exchange(*streams, f"/submissions/batch?{query}", None, "GET"))["submissions"]
            made = [one for one in found if one["status"]["id"] < 3]
            assert all(one["status"]["id"] <= 3 for one in found)


async def step(streams, name, code):
    header = f"X-Session-ID: {name}\r\n"
    done = await exchange(*streams, "/execute", {"generated_code": code, "timeout": 100}, header=header)
    assert done["process_status"] == "completed", done
    return done["stdout"]


async def opening(streams, numbers):
    for n in numbers:
        await step(streams, n, f"x = {n}")


async def stepping(streams, numbers):
    for n in numbers:
        await step(streams, f"busy{n % CLIENTS}", "x = 1")


async def closing(streams, numbers):
    for n in numbers:
        assert await step(streams, n, "x") == f"{n}\n"
        assert await exchange(*streams, f"/sessions/{n}", None, "DELETE")


def seconds(port, way, count):
    async def client(numbers):
        streams = await asyncio.open_connection("127.0.0.1", port)
        await way(streams, numbers)
        streams[1].close()

    async def clients(numbers):
        await asyncio.gather(*(client(numbers) for _ in range(CLIENTS)))

    started = time.perf_counter()
    asyncio.run(clients(iter(range(count))))
    return time.perf_counter() - started


def medians(port, ways, count):
    """The ways take turns, so that a change in the host's speed falls on all of them."""
    times = collections.defaultdict(list)
    for _ in range(ROUNDS):
        for way in ways:
            times[way].append(seconds(port, way, count))
    return [statistics.median(times[way]) for way in ways]


def cpu_seconds(processes):
    return sum(sum(one.cpu_times()[:2]) for one in processes)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--requests", type=int, default=2000, help="on each route, in each round")
    parser.add_argument("--sessions", type=int, default=500)
    options = parser.parse_args()
    with serving() as port:
        others = (own_route, stepping)
        medians(port, others, 20)
        own, *judge0 = medians(port, (own_route, waiting, polling), options.requests)
        print(f"/v1/run: {options.requests / own:.0f} a second")
        print(
            "Judge0: {:.0%} of that with wait=true, {:.0%} in polled batches".format(
                *(own / one for one in judge0)
            )
        )

        before, free = medians(port, others, options.requests // 2), psutil.virtual_memory().available
        print(f"{options.sessions / seconds(port, opening, options.sessions):.1f} sessions open in a second")
        beside = medians(port, others, options.requests // 2)
        processes = psutil.Process().children(recursive=True)
        spent = cpu_seconds(processes)
        time.sleep(10)
        print(f"idle, the server and its sessions use {(cpu_seconds(processes) - spent) / 10:.1%} of a core")
        own_pages = sum(one.memory_full_info().pss for one in processes)
        sizes = (
            size / options.sessions / 2**20 for size in (own_pages, free - psutil.virtual_memory().available)
        )
        print("a session holds {:.1f} MiB, and takes {:.1f} MiB from the host's free memory".format(*sizes))
        seconds(port, closing, options.sessions)
        time.sleep(5)  # The kernel frees namespaces in the background.
        after = medians(port, others, options.requests // 2)
    slowdowns = [2 * one / (first + last) for one, first, last in zip(beside, before, after, strict=True)]
    print(
        "beside the idle sessions, /v1/run takes {:.2f} times as long, and a step {:.2f}".format(*slowdowns)
    )
    return int(own / max(judge0) < LEAST_SHARE or max(slowdowns) > MOST_SLOWDOWN)


if __name__ == "__main__":
    sys.exit(main())
