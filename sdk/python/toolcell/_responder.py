"""Answers what toolcell asks of one session: calls of its tools, approvals and questions."""

from __future__ import annotations

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from ._caller import Caller, call_function
from ._errors import ToolcellError
from ._protocol import JsonText, read, script_name
from ._types import Approval, ApprovalRequest, CallContext, Elicitation, JsonObject, TokenRequest

if TYPE_CHECKING:
    from ._channel import Channel
    from ._options import SessionOptions
    from ._tools import Tool

logger = logging.getLogger("toolcell")


@dataclass(frozen=True)
class _Running:
    task: asyncio.Task[None]
    call: CallContext
    caller: Caller


def error_fields(error: BaseException) -> JsonObject:
    if isinstance(error, ToolcellError):
        return {"message": error.message, "code": error.code}
    # The text of a KeyError, among others, means little without its type.
    return {"message": f"{type(error).__name__}: {error}".removesuffix(": ")}


class Responder:
    def __init__(self, channel: Channel, handlers: SessionOptions) -> None:
        self._channel = channel
        self._handlers = handlers
        self._running: dict[str, _Running] = {}
        """By the id with which toolcell would cancel each."""
        self._approval_turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def call(self, line: JsonObject, caller: Caller) -> None:
        self._start(line["call_id"], {"type": "toolcell.result", "call_id": line["call_id"]}, line, caller, self._run)

    def request(self, line: JsonObject, caller: Caller) -> None:
        kinds = {"approval": self._approve, "questions": self._ask, "elicitation": self._elicit, "token": self._token}
        self._start(line["id"], {"type": "toolcell.response", "id": line["id"]}, line, caller, kinds[line["kind"]])

    def cancel(self, key: str) -> None:
        if running := self._running.pop(key, None):
            running.call.cancelled.set()
            running.task.cancel()

    def cancel_all(self, caller: Caller | None = None) -> None:
        """Cancels what is being done for one caller, or for all."""
        for key in [key for key, running in self._running.items() if caller in (None, running.caller)]:
            self.cancel(key)

    def _start(
        self,
        key: str,
        head: JsonObject,
        line: JsonObject,
        caller: Caller,
        work: Callable[[JsonObject, CallContext], Awaitable[JsonObject]],
    ) -> None:
        """Sends `head` with the fields that `work` returns, or with its error, unless `key` is cancelled first."""
        call = CallContext(line.get("call_id", ""), line.get("cell_id"), caller.context)
        spans = self._channel.spans

        async def respond() -> None:
            try:
                with spans.inside_call(call.call_id) if spans else nullcontext():
                    fields = await work(line, call)
                if key in self._running:
                    self._channel.send(head | fields)
            # The script must have its answer whatever the function raises, CancelledError and SystemExit included.
            except BaseException as error:
                if key in self._running:
                    logger.debug("the function for %s failed", line.get("name", key), exc_info=True)
                    self._channel.send(head | {"error": error_fields(error)})
                if isinstance(error, asyncio.CancelledError | KeyboardInterrupt):
                    raise
            finally:
                self._running.pop(key, None)

        self._running[key] = _Running(caller.start(respond()), call, caller)

    async def _run(self, line: JsonObject, call: CallContext) -> JsonObject:
        result = await call_function(self._channel.tools[line["name"]].execute, line.get("arguments") or {}, call)
        if not isinstance(result, JsonText):
            from ._signature import to_json

            result = to_json(result)
        return {"value": result}

    def _tool_spelled(self, spelling: str) -> Tool | None:
        """A program's approval names its tool only as scripts spell it."""
        tools = self._channel.tools
        return tools.get(spelling) or next((one for one in tools.values() if script_name(one.name) == spelling), None)

    async def _approve(self, line: JsonObject, call: CallContext) -> JsonObject:
        tool = None if "namespace" in line else self._tool_spelled(line.get("name") or line["tool"])
        if tool and callable(tool.needs_approval):
            needed = await call_function(tool.needs_approval, line["arguments"], call)
            # A tool can waive only its own demand, never the policy's.
            if not needed and line.get("by_policy") is False:
                return {"approve": True}
        on_approval = self._handlers.get("on_approval")
        if on_approval is None:
            return {"approve": False, "reason": "it needs approval, and nobody can be asked"}

        # One question at a time, since an answer may cover the calls that wait, whose questions toolcell then cancels.
        async with self._approval_turns[line["tool"]]:
            await self._channel.catch_up()
            answer = await call_function(on_approval, read(ApprovalRequest, line), call)
        # Such an answer as "no" must not pass for a yes.
        return asdict(answer) if isinstance(answer, Approval) else {"approve": answer is True}

    async def _ask(self, line: JsonObject, call: CallContext) -> JsonObject:
        on_questions = self._handlers.get("on_questions")
        if on_questions is None:
            raise ToolcellError("rejected", "nobody can be asked")
        return {"answers": await call_function(on_questions, line["questions"], call)}

    async def _elicit(self, line: JsonObject, call: CallContext) -> JsonObject:
        on_elicitation = self._handlers.get("on_elicitation")
        answer = await call_function(on_elicitation, read(Elicitation, line), call) if on_elicitation else False
        return {"approve": True, "content": answer} if isinstance(answer, dict) else {"approve": answer is True}

    async def _token(self, line: JsonObject, call: CallContext) -> JsonObject:
        get_token = self._handlers.get("get_mcp_token")
        return {"token": await call_function(get_token, read(TokenRequest, line), call) if get_token else None}
