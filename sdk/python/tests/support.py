import asyncio
import base64
import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")
PNG_URL = "data:image/png;base64," + base64.b64encode(PNG).decode()
COUNTING = "store('n', (load('n') ?? 0) + 1); text(load('n'))"
"""A script that prints how many times it has run in its session."""


def code_of(call):
    """A script that prints the result of a call, or the code of its error."""
    return f"text(await tools.{call}.catch((error) => error.code))"


class Hanging:
    """A tool that never returns, and says when it has started and been cancelled."""

    def __init__(self):
        self.started = asyncio.Event()
        self.cancelled = asyncio.Event()

    async def hang(self) -> None:
        """Never returns."""
        self.started.set()
        try:
            await asyncio.Event().wait()
        finally:
            self.cancelled.set()


def tree_of(spans):
    """Each span's name after those of its ancestors."""
    by_id = {span.context.span_id: span for span in spans}

    def path(span):
        return f"{path(by_id[span.parent.span_id])} > {span.name}" if span.parent else span.name

    return sorted(map(path, spans))


def start_python(*arguments):
    return subprocess.Popen([sys.executable, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def family_of(pid):
    """A process and all its descendants."""
    children = [int(word) for file in Path(f"/proc/{pid}/task").glob("*/children") for word in file.read_text().split()]
    return [pid, *(member for child in children for member in family_of(child))]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until_gone(pids):
    deadline = time.monotonic() + 60
    while running := list(filter(is_running, pids)):
        assert time.monotonic() < deadline, f"still running: {running}"
        time.sleep(0.02)


_MAIL_SERVER = """
import json, sys
def send(**fields): print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)
for request in map(json.loads, sys.stdin):
    method, id = request.get("method"), request.get("id")
    if method == "initialize":
        send(id=id, result={"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                            "serverInfo": {"name": "mail", "version": "1"}})
    elif method == "tools/list":
        send(id=id, result={"tools": [{"name": "send", "inputSchema": {"type": "object"}}]})
    elif method == "tools/call":
        form = {"type": "object", "properties": {"to": {"type": "string"}}}
        send(id="e", method="elicitation/create", params={"message": "To whom?", "requestedSchema": form})
        send(id=id, result={"content": [{"type": "text", "text": json.loads(input())["result"]["content"]["to"]}]})
    elif id is not None:
        send(id=id, error={"code": -32601, "message": "unknown"})
"""
MAIL_SERVER = {"command": sys.executable, "args": ["-c", _MAIL_SERVER]}


@contextmanager
def server_that_wants(token):
    """The URL of an MCP server that has the tool `ping`, and refuses any other token."""
    results = {
        "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
        "tools/list": {"tools": [{"name": "ping", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "pong"}]},
    }

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200 if self.headers["Authorization"] == f"Bearer {token}" else 401)
            self.end_headers()
            response = {"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}
            self.wfile.write(json.dumps(response).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/mcp"
        server.shutdown()
