"""Prints the milliseconds from importing toolcell to its first result."""

import importlib
import time


def add(a: int, b: int) -> int:
    return a + b


start = time.perf_counter()
toolcell = importlib.import_module("toolcell")
assert toolcell.run("return await tools.add({ a: 1, b: 2 })", tools=[add]).text == "3"
print((time.perf_counter() - start) * 1000)
