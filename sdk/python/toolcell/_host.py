"""The process that sessions share."""

from __future__ import annotations

import asyncio
import dataclasses
import itertools
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from ._channel import Channel
from ._connection import Connection
from ._errors import ProcessError, ToolcellError
from ._session import OpeningSession, Session
from ._types import JsonObject, Observation, OutputItem

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._options import SessionOptions

logger = logging.getLogger("toolcell")


class Host:
    """One `toolcell` process, which any number of sessions on one event loop share.

    The process starts with the first session, and again after it has died. It ends when this process does.

    Args:
        command: What to start in place of the bundled program, such as
            `["docker", "run", "-i", "--rm", "IMAGE", "toolcell"]`. `items` and its flags are appended.
        env: The environment of the process. The default is this one's.
    """

    def __init__(
        self, *, command: Sequence[str | os.PathLike[str]] | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        if isinstance(command, str):
            raise TypeError("command must be a list of words, not a string")
        self._command = command
        self._env = env
        self._connection: Connection | None = None
        self._starting = asyncio.Lock()
        self._channels: dict[str | None, Channel] = {}
        self._names = map(str, itertools.count(1))
        self._closed = False

    @property
    def pid(self) -> int | None:
        """The id of the process, while there is one."""
        return self._connection.pid if self._connection and not self._connection.inherited else None

    def session(self, **options: Unpack[SessionOptions]) -> OpeningSession:
        """Opens a session, as `async with host.session() as session` or `session = await host.session()`."""
        return OpeningSession(lambda: self._open(options))

    async def run(
        self,
        code: str,
        *,
        context: object = None,
        on_output: Callable[[OutputItem], None] | None = None,
        **options: Unpack[SessionOptions],
    ) -> Observation:
        """Runs one script to its end, in a session of its own and with no output budget."""
        options.setdefault("max_output_tokens", "none")
        channel = await self._open(options)
        try:
            session = Session(channel)
            seen = await session.exec(code, context=context, on_output=on_output, yield_time_ms="forever")
            while seen.status == "yielded":  # The script has called yield_control().
                seen = _joined(seen, await session.wait(seen.cell_id, yield_time_ms="forever"))
            return seen
        finally:
            channel.close()

    async def close(self) -> None:
        """Closes every session, and waits for the process to end."""
        self._closed = True
        self._forget_parents_process()
        async with self._starting:
            if self._connection:
                for channel in self._channels.values():
                    channel.close()
                await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _open(self, options: SessionOptions) -> Channel:
        connection = await self._connect()
        channel = Channel(next(self._names), connection, options)
        self._channels[channel.name] = channel
        channel.ended.add_done_callback(lambda _: self._channels.pop(channel.name, None))
        try:
            await channel.open()
        except BaseException:
            channel.close()
            raise
        return channel

    def _forget_parents_process(self) -> None:
        if self._connection and self._connection.inherited:
            self._connection, self._channels, self._starting = None, {}, asyncio.Lock()

    async def _connect(self) -> Connection:
        self._forget_parents_process()
        async with self._starting:
            if self._closed:
                raise ToolcellError("host_closed", "the host has been closed")
            if self._connection is None:
                connection = Connection(self._receive, self._end)
                await connection.start(self._command, self._env)
                if connection.error:
                    raise connection.error
                self._connection = connection
        if self._connection.loop is not asyncio.get_running_loop():
            raise RuntimeError("this Host belongs to another event loop: make one for each, or use toolcell.blocking")
        return self._connection

    def _receive(self, line: JsonObject) -> None:
        if line["type"] == "toolcell.diagnostic":
            logger.log(logging.ERROR if line["level"] == "error" else logging.WARNING, "%s", line["message"])
        elif channel := self._channels.get(line.get("session")):
            channel.receive(line)
        elif line["type"] == "toolcell.error" and "session" not in line:
            logger.error("%s", line["message"])

    def _end(self, connection: Connection, error: ProcessError) -> None:
        # A process whose start was cancelled never became this host's.
        if connection is self._connection:
            self._connection = None
            for channel in self._channels.values():
                channel.end(error)


def _joined(first: Observation, second: Observation) -> Observation:
    return dataclasses.replace(
        second,
        items=first.items + second.items,
        notifications=first.notifications + second.notifications,
        notes=first.notes + second.notes,
        elapsed_ms=first.elapsed_ms + second.elapsed_ms,
    )
