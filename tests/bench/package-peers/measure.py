"""Reads a workload from compare.mjs as JSON, and prints the milliseconds that each of its runs takes in Python."""

import asyncio
import json
import sys
import time
from typing import Any

import toolcell

workload = json.load(sys.stdin)


async def add(a: int, b: int) -> int:
    return a + b


async def orders() -> Any:
    return workload["orders"]


async def measure() -> list[float]:
    times = []
    async with toolcell.Host() as host, host.session(tools=[add, orders]) as session:
        for _ in range(workload["count"]):
            start = time.perf_counter()
            observation = await session.exec(workload["body"])
            times.append((time.perf_counter() - start) * 1000)
            assert observation.text == workload["result"], observation
    return times


print(json.dumps(asyncio.run(measure())))
