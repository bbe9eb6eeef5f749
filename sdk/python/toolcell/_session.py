"""One conversation's scripts, store, workspace and approvals."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Generator, Iterable
from typing import TYPE_CHECKING, Any

from ._caller import Caller
from ._errors import ToolcellError
from ._protocol import read, read_observation
from ._tools import Tool, as_tools, declaration_of
from ._types import (
    Answer,
    CellInfo,
    CheckpointStore,
    JsonObject,
    Observation,
    ProgramResult,
    SandboxStatus,
    ToolFormat,
    Usage,
)

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._channel import Channel
    from ._options import RequestOptions


class Session:
    """One conversation. It sees nothing of another session's. Sessions come from `Host.session`.

    Requests may run side by side. Cancelling the task that awaits one ends its script, and cancels its tool functions.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._format: ToolFormat | None = None

    @property
    def closed(self) -> bool:
        """Whether it has been closed, or its process has died."""
        return self._channel.closed

    async def model_tools(self, format: ToolFormat | None = None, *, mixed: bool | None = None) -> list[Any]:
        """The `tools` of a request to a model. `answer` then writes in the same provider's form.

        With `mixed`, the model may also call the scripts' tools directly.
        """
        line = {"type": "toolcell.model_tools", "format": format or self._format, "mixed": mixed}
        tools: list[Any] = (await self._channel.request(line))["tools"]
        self._format = format or self._format
        return tools

    async def answer(
        self, call: object, *, format: ToolFormat | None = None, **options: Unpack[RequestOptions]
    ) -> Answer:
        """Answers a call that a model made of `model_tools`. A model's mistake is an answer too.

        `call` is in any provider's form: a dict, or the object that the provider's own package gives.
        """
        reply = await self._channel.answer(call, format or self._format, options)
        observation = read_observation(reply["observation"]) if "observation" in reply else None
        return Answer(reply["output"], observation, reply.get("result"))

    async def exec(self, code: str, **options: Unpack[RequestOptions]) -> Observation:
        """Runs a script until it ends or yields."""
        return await self._observe("exec", {"code": code}, options)

    async def wait(self, cell_id: str, **options: Unpack[RequestOptions]) -> Observation:
        """Waits until a script that has yielded ends, or yields again."""
        return await self._observe("wait", {"cell_id": cell_id}, options)

    async def terminate(self, cell_id: str) -> Observation:
        """Ends a script, and cancels its calls."""
        return await self._observe("wait", {"cell_id": cell_id, "terminate": True}, {})

    async def run_program(
        self, code: str, *, id: str, store: CheckpointStore, context: object = None, metadata: JsonObject | None = None
    ) -> ProgramResult:
        """Runs a script that can outlive this process, or resumes it from what `store` has under `id`.

        A program whose task is cancelled, or whose session is closed, stops where it is and can be resumed.
        """
        return read(ProgramResult, await self._channel.run_program(code, id, store, Caller(context), metadata))

    async def add_tools(self, tools: Iterable[Tool | Callable[..., object]]) -> None:
        """Gives the tools to the scripts that start from now on: all of them, or none."""
        added = as_tools(tools)
        known = self._channel.tools
        # A call can come in the same read as the reply, so the functions must be there first.
        fresh = {tool.name: tool for tool in added if tool.name not in known}
        known.update(fresh)
        try:
            await self._channel.request({"type": "toolcell.tools.add", "tools": list(map(declaration_of, added))})
        except (ToolcellError, TypeError, ValueError):
            for name in fresh:
                del known[name]
            raise
        known.update((tool.name, tool) for tool in added)

    async def remove_tools(self, *names: str) -> list[str]:
        """Takes tools from the scripts that start from now on. Returns the names of those that were there."""
        removed: list[str] = (await self._channel.request({"type": "toolcell.tools.remove", "names": names}))["names"]
        return removed

    async def export_store(self) -> JsonObject:
        """What scripts have stored, for `import_store` or a new session's `store`."""
        store: JsonObject = (await self._channel.request({"type": "toolcell.store.export"}))["store"]
        return store

    async def import_store(self, store: JsonObject) -> None:
        """Adds to what scripts can `load`."""
        await self._channel.request({"type": "toolcell.store.import", "store": store})

    async def cells(self) -> list[CellInfo]:
        """The scripts that are running, or whose results have not been collected."""
        reply = await self._channel.request({"type": "toolcell.cells"})
        return [read(CellInfo, cell, usage=read(Usage, cell["usage"])) for cell in reply["cells"]]

    async def sandbox_status(self) -> SandboxStatus | None:
        """What confines the session's commands. None until the first sandboxed one."""
        status = (await self._channel.request({"type": "toolcell.sandbox"}))["status"]
        return read(SandboxStatus, status) if status else None

    async def interrupt(self) -> None:
        """Terminates the running scripts and cancels their calls. The session goes on."""
        await self._channel.request({"type": "toolcell.interrupt"})

    async def close(self) -> None:
        """Ends every script, call and command. It may be called again."""
        self._channel.close()
        if self._channel.ended.get_loop() is asyncio.get_running_loop():  # In a fork it is the parent's.
            await asyncio.shield(self._channel.ended)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _observe(self, name: str, arguments: JsonObject, options: RequestOptions) -> Observation:
        reply = await self._channel.answer({"name": name, "arguments": arguments}, "none", options)
        if "observation" not in reply:
            raise ToolcellError(reply["result"]["error"]["code"], reply["result"]["error"]["message"])
        return read_observation(reply["observation"])


class OpeningSession:
    """What `Host.session` returns: await it, or use it in `async with`, which also closes the session."""

    _session: Session

    def __init__(self, open_channel: Callable[[], Awaitable[Channel]]) -> None:
        self._open_channel = open_channel

    def __await__(self) -> Generator[Any, None, Session]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Session:
        self._session = Session(await self._open_channel())
        return self._session

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()
