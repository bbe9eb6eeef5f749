"""A FastMCP server. Usage: fastmcp_server.py (stdio | http | sse). Over HTTP it prints its port."""

import asyncio
import socket
import sys

import uvicorn
from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from pydantic import BaseModel

server = FastMCP("shop", instructions="Keeps orders.", list_page_size=2)


class Order(BaseModel):
    id: int
    note: str | None = None


@server.tool
def add(a: int, b: int = 1) -> int:
    return a + b


@server.tool
def get_order(id: int, note: str | None = None) -> Order:
    return Order(id=id, note=note)


@server.tool
def refuse() -> str:
    raise ToolError("no such order")


@server.tool
async def count(context: Context) -> str:
    await context.info("counting")
    for step in (1, 2):
        await context.report_progress(step, 2)
    return "counted"


if sys.argv[1] == "stdio":
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.http_app(transport="sse" if sys.argv[1] == "sse" else "http")
    asyncio.run(uvicorn.Server(uvicorn.Config(app, log_level="error")).serve([listener]))
