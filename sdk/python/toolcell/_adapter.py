"""What the adapters for frameworks have in common."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import fnmatch
import functools
import uuid
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, TypeVar

from . import blocking
from ._caller import call_function
from ._errors import ToolcellError
from ._loop_thread import await_on_thread, block_on
from ._protocol import script_name
from ._types import CallContext, JsonObject

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._options import Settings
    from ._session import Session
    from ._tools import Tool

T = TypeVar("T")

MAX_CONVERSATIONS = 256
"""The default of `max_conversations`."""

_ids: dict[int, str] = {}
"""By the addresses of living objects, which may not be hashable."""


def id_of(subject: object) -> str:
    """An id that nobody can guess, and that is the same whenever it is asked for with the same object."""
    fresh = str(uuid.uuid4())
    found = _ids.setdefault(id(subject), fresh)
    if found is fresh:
        weakref.finalize(subject, _ids.pop, id(subject))
    return found


class FatalCallError(Exception):
    """Ends the script that made a call, and has the framework's run raise this error's `__cause__`."""


def refusal(message: str) -> ToolcellError:
    """Rejects a script's call as toolcell does when a person refuses it."""
    return ToolcellError("rejected", message)


def plain_text(result: JsonObject) -> str | None:
    """The text of a result that has nothing else. Every provider takes a string."""
    if any(part["type"] != "text" for part in result["content"]):
        return None
    return "\n".join(part["text"].removesuffix("\n") for part in result["content"])


def _check_policy_keeps_approvals(tools: Sequence[Tool], policy: JsonObject) -> None:
    """A rule that allows a tool overrides its need of approval, which here is the framework's guard."""
    for rule in policy.get("rules", ()):
        if rule.get("decision") != "allow" or "command" in rule or "path" in rule:
            continue
        for tool in tools:
            if tool.needs_approval and fnmatch.fnmatchcase(script_name(tool.name), rule.get("tool") or "*"):
                raise TypeError(f"{tool.name} needs approval, which the policy's rule {rule} would skip")


class _Conversation:
    """A session that is opened anew if its process dies, since a framework's agent keeps its tools for good."""

    def __init__(self, host: blocking.Host, tools: Sequence[Tool], settings: Settings) -> None:
        self.open_requests = 0
        self._host = host._wrapped  # noqa: SLF001
        self._tools = [self._ending_on_fatal_error(tool) for tool in tools]
        self._settings = settings
        self._session: Session | None = None
        self._opening = asyncio.Lock()
        self._fatal_errors: dict[str, BaseException] = {}
        """By the cell that each has ended, until the model next waits for that cell."""

    async def session(self) -> Session:
        async with self._opening:
            if self._session is None or self._session.closed:
                self._fatal_errors.clear()
                self._session = await self._host.session(tools=self._tools, format="mcp", **self._settings)
            return self._session

    async def answer(self, call: JsonObject, context: object) -> JsonObject:
        answer = await (await self.session()).answer(call, context=context)
        if answer.observation and answer.observation.cell_id in self._fatal_errors:
            raise self._fatal_errors.pop(answer.observation.cell_id)
        output: JsonObject = answer.output
        return output

    async def has_running_script(self) -> bool:
        """A script that has yielded runs on with no request open."""
        with contextlib.suppress(ToolcellError):  # Its process has died.
            return self._session is not None and any(cell.running for cell in await self._session.cells())
        return False

    async def close(self) -> None:
        if self._session:
            await self._session.close()

    def _ending_on_fatal_error(self, tool: Tool) -> Tool:
        async def execute(arguments: JsonObject, call: CallContext) -> object:
            try:
                return await call_function(tool.execute, arguments, call)
            except FatalCallError as error:
                if self._session and call.cell_id:
                    self._fatal_errors.setdefault(call.cell_id, error.__cause__ or error)
                    # The call stays open meanwhile, so that the script cannot catch its failure and go on.
                    await await_on_thread(self._terminate(self._session, call.cell_id))
                raise

        return dataclasses.replace(tool, execute=execute)

    @staticmethod
    async def _terminate(session: Session, cell_id: str) -> None:
        await asyncio.shield(session.terminate(cell_id))


class Conversations:
    """The sessions of one `code_mode`, one for each conversation. Runs on the package's own thread.

    Past `capacity`, the idle ones that were used longest ago are closed.
    """

    def __init__(self, host: blocking.Host | None, tools: Sequence[Tool], settings: Settings, capacity: int) -> None:
        _check_policy_keeps_approvals(tools, settings.get("policy") or {})
        if "declarations" in settings:
            settings = {**settings, "declarations": list(settings["declarations"])}
        self._start = functools.partial(_Conversation, host or blocking.default_host, tools, settings)
        self._by_id: OrderedDict[Hashable, _Conversation] = OrderedDict()
        """In the order of their last use. The one that has described the tools is under None until it is claimed."""
        self._capacity = capacity
        self._closed = False

    async def model_tools(self) -> list[JsonObject]:
        """As MCP declares them, in which `exec` is an ordinary function."""
        return await (await self._find(None).session()).model_tools()

    async def answer(self, conversation_id: Hashable, call: JsonObject, context: object) -> JsonObject:
        """Returns what the model is to see as an MCP result, the plainest form that has images."""
        conversation = self._find(conversation_id)
        conversation.open_requests += 1
        try:
            await self._make_room()
            return await conversation.answer(call, context)
        finally:
            conversation.open_requests -= 1

    async def close(self) -> None:
        self._closed = True
        await asyncio.gather(*(conversation.close() for conversation in self._by_id.values()))

    def _find(self, conversation_id: Hashable) -> _Conversation:
        if self._closed:
            raise ToolcellError("session_closed", "code mode has been closed")
        if conversation_id not in self._by_id:
            self._by_id[conversation_id] = self._by_id.pop(None) if None in self._by_id else self._start()
        self._by_id.move_to_end(conversation_id)
        return self._by_id[conversation_id]

    async def _make_room(self) -> None:
        for conversation_id, conversation in list(self._by_id.items()):
            if len(self._by_id) <= self._capacity:
                return
            if conversation.open_requests or await conversation.has_running_script():
                continue
            # Other requests have gone on meanwhile.
            is_idle = self._by_id.get(conversation_id) is conversation and not conversation.open_requests
            if is_idle and len(self._by_id) > self._capacity:
                await self._by_id.pop(conversation_id).close()


class CodeModeTools(list[T]):
    """`exec` and `wait` as a framework's tools. Closing the list, or leaving its `with`, ends their sessions."""

    def __init__(self, conversations: Conversations, make_tool: Callable[[JsonObject], T]) -> None:
        self._conversations = conversations
        super().__init__(map(make_tool, block_on(conversations.model_tools())))

    def close(self) -> None:
        block_on(self._conversations.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await await_on_thread(self._conversations.close())


def unusable(name: str, why: str) -> TypeError:
    return TypeError(f"a script cannot call {name}, {why}: give it to the agent beside code mode")
