"""One `toolcell items` process, as a stream of lines in each direction."""

from __future__ import annotations

import asyncio
import json
import os
import platform
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import cast

from ._errors import ProcessError
from ._protocol import encode
from ._types import JsonObject

KEPT_STDERR_BYTES = 4096
EXIT_GRACE_SECONDS = 5
"""How long a process may take to end, or its pipes to close after it, before it is made to."""

_STDIN, _STDOUT, _STDERR = range(3)
_connections: weakref.WeakSet[Connection] = weakref.WeakSet()


def _default_program() -> str:
    if chosen := os.environ.get("TOOLCELL_PROGRAM"):
        return chosen
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise ProcessError(
            f"toolcell's programs run on x86-64 Linux, and this is {platform.machine()} {sys.platform}. Run them in a "
            'container, with Host(command=["docker", "run", "-i", "--rm", "IMAGE", "toolcell"]).'
        )
    return str(Path(__file__).parent / "native" / "bin" / "toolcell")


class Connection(asyncio.SubprocessProtocol):
    _transport: asyncio.SubprocessTransport
    _input: asyncio.WriteTransport

    def __init__(
        self, on_line: Callable[[JsonObject], None], on_end: Callable[[Connection, ProcessError], None]
    ) -> None:
        self.loop = asyncio.get_running_loop()
        self.inherited = False
        """Whether this is the copy that a fork has of its parent's connection."""
        self.error: ProcessError | None = None
        """How the process ended, once it has."""
        self._on_line = on_line
        self._on_end = on_end
        self._ended = asyncio.Event()
        self._partial_line = bytearray()
        self._stderr = b""
        self._failure = ""

    async def start(self, command: Sequence[str | os.PathLike[str]] | None, env: Mapping[str, str] | None) -> None:
        words = [os.fspath(word) for word in command or [_default_program()]] + ["items", "--diagnostics"]
        try:
            # In a session of its own, so that Ctrl-C is the application's to handle. It ends when its pipes close.
            await self.loop.subprocess_exec(lambda: self, *words, env=env, start_new_session=not command)
        except OSError as error:
            raise ProcessError(f"toolcell could not be started: {error}") from error

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    def send(self, line: JsonObject) -> None:
        data = encode(line)
        # The pipe closes first if the process has gone, which `on_end` then reports.
        if not self._input.is_closing():
            self._input.write(data)

    async def close(self) -> None:
        """Ends the input, and waits for the process to end."""
        self._input.close()
        self.loop.call_later(EXIT_GRACE_SECONDS, self._transport.close)
        await self._ended.wait()

    def disown(self) -> None:
        """Lets go of the pipes in a fork, which would otherwise keep the process alive after its parent."""
        self.inherited = True
        with open(os.devnull, "rb") as nothing:
            for number in (_STDIN, _STDOUT, _STDERR):
                transport = self._transport.get_pipe_transport(number)
                pipe = transport and transport.get_extra_info("pipe")
                if pipe and not pipe.closed:
                    os.dup2(nothing.fileno(), pipe.fileno(), inheritable=False)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.SubprocessTransport", transport)
        self._input = cast("asyncio.WriteTransport", self._transport.get_pipe_transport(_STDIN))
        _connections.add(self)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == _STDERR:
            self._stderr = (self._stderr + data)[-KEPT_STDERR_BYTES:]
            return
        *lines, rest = data.split(b"\n")
        if lines and self._partial_line:
            lines[0] = bytes(self._partial_line) + lines[0]
            self._partial_line.clear()
        self._partial_line += rest
        for line in lines:
            self._receive(line)

    def process_exited(self) -> None:
        # A process that it started may have inherited its pipes, and would keep them open.
        self.loop.call_later(EXIT_GRACE_SECONDS, self._transport.close)

    def connection_lost(self, exc: Exception | None) -> None:  # noqa: ARG002
        self._transport.close()
        code = self._transport.get_returncode() or 0
        ending = f"toolcell ended with signal {-code}" if code < 0 else f"toolcell ended with exit code {code}"
        self.error = ProcessError(self._failure or ending, code, self._stderr.decode(errors="replace"))
        self._on_end(self, self.error)
        self._ended.set()

    def _receive(self, text: bytes) -> None:
        if self._failure:
            return
        try:
            self._on_line(json.loads(text.decode()))
        except Exception as error:  # noqa: BLE001
            # A line that is lost could leave a request open for ever.
            self._failure = f"toolcell's output cannot be read ({error!r}): {text[:200]!r}"
            self._transport.close()


def _disown_all() -> None:
    for connection in _connections:
        connection.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
