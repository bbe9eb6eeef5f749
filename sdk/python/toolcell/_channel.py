"""One session's side of the line protocol: matches replies to requests, and routes the other lines."""

from __future__ import annotations

import asyncio
import contextlib
import copy
import itertools
import json
import logging
import re
import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from ._caller import Caller, call_function, check_listener
from ._errors import ToolcellError
from ._options import RequestOptions, SessionOptions, open_fields
from ._protocol import read_item, read_mcp_approval
from ._responder import Responder, error_fields
from ._tools import as_tools, declaration_of
from ._types import CheckpointStore, JsonObject

if TYPE_CHECKING:
    from ._connection import Connection
    from ._telemetry import Spans

Key: TypeAlias = int | str
"""A request has a number, and a program the id that its caller gave it."""

CANCEL_GRACE_SECONDS = 5
"""How long a cancelled request waits to hear that its script has ended."""

logger = logging.getLogger("toolcell")


def _spans_if_enabled(*, with_content: bool) -> Spans | None:
    if "opentelemetry.trace" not in sys.modules:
        return None
    from . import _telemetry

    return _telemetry.Spans(with_content=with_content) if _telemetry.is_enabled() else None


@dataclass
class _OpenProgram:
    store: CheckpointStore
    saving: asyncio.Task[None] | None = None
    """Its latest checkpoint's way into the store."""
    stopping: asyncio.Task[None] | None = None
    """Set once its caller has stopped waiting for it."""


class Channel:
    def __init__(self, name: str, connection: Connection, options: SessionOptions) -> None:
        check_listener("on_event", options.get("on_event"))
        self.name = name
        self.ended: asyncio.Future[None] = connection.loop.create_future()
        self.spans = _spans_if_enabled(with_content=options.get("trace_content", False))
        self._declared = as_tools(options.get("tools", ()))
        self.tools = {tool.name: tool for tool in self._declared}
        self._connection = connection
        self._options = options
        self._responder = Responder(self, options)
        self._numbers = itertools.count(1)
        self._replies: dict[Key, asyncio.Future[JsonObject]] = {}
        self._callers: dict[Key | None, Caller] = {}
        """The caller of a script that has yielded stays here after its reply, until the script ends."""
        self._opener = Caller()
        """Stands in for the caller of what belongs to no request."""
        self._programs: dict[str, _OpenProgram] = {}
        self._ended_by: ToolcellError | None = None
        self._closing = False

    @property
    def closed(self) -> bool:
        return self._closing or self._ended_by is not None or self._connection.inherited

    async def open(self) -> None:
        options = self._options
        with_content = options.get("trace_content", False)
        wants_events = options.get("on_event") or self.spans
        await self.request(
            open_fields(options)
            | {
                "type": "toolcell.open",
                "tools": [*map(declaration_of, self._declared), *options.get("declarations", ())],
                "events": {"results": with_content, "output": with_content} if wants_events else None,
            }
        )

    def close(self) -> None:
        """Starts closing, unless that has been done."""
        if self.closed:
            return

        def finish(reply: asyncio.Future[JsonObject]) -> None:
            reply.exception()  # A session that never opened, or whose process has died, is closed too.
            self.end(ToolcellError("session_closed", "the session has been closed"))

        self.request({"type": "toolcell.close"}).add_done_callback(finish)
        self._closing = True

    def end(self, error: ToolcellError) -> None:
        """Fails what is still open, and every later request, with `error`."""
        if self._ended_by:
            return
        self._ended_by = error
        self.ended.set_result(None)
        self._responder.cancel_all()
        if self.spans:
            self.spans.end_all(error.code)
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(copy.copy(error))
        self._replies.clear()
        self._callers.clear()

    def send(self, line: JsonObject) -> None:
        """Once the session has ended, nobody waits for an answer or a cancellation, so they are dropped."""
        if self._ended_by is None:
            # First, so that toolcell knows whose line it is even if it refuses the rest.
            self._connection.send({"session": self.name} | line)

    def request(self, line: JsonObject) -> asyncio.Future[JsonObject]:
        """The future gives the reply, or raises toolcell's error."""
        number = next(self._numbers)
        return self._expect(number, [line | {"request": number}])

    async def catch_up(self) -> None:
        """Returns when all that toolcell had to say about the lines sent so far has been received."""
        await self.request({"type": "toolcell.cells"})

    async def answer(self, call: object, output_format: str | None, options: RequestOptions) -> JsonObject:
        if unknown := options.keys() - RequestOptions.__annotations__.keys():
            raise TypeError(f"a request has no option {min(unknown)!r}")
        check_listener("on_output", options.get("on_output"))
        number = next(self._numbers)
        line = {
            "type": "toolcell.answer",
            "request": number,
            "call": call,
            "format": output_format,
            "context": self._context_of(options.get("metadata")),
            "stream": options.get("on_output") is not None,
            "yield_time_ms": options.get("yield_time_ms"),
            "max_output_tokens": options.get("max_output_tokens"),
        }
        reply = self._expect(number, [line])
        self._callers[number] = Caller(options.get("context"), options.get("on_output"))
        try:
            return await reply
        except asyncio.CancelledError:
            self.send({"type": "toolcell.cancel", "target": number, "terminate": True})
            if number in self._replies:
                # So that the script has ended, and its functions been cancelled, when the caller goes on.
                reply = self._replies[number] = self._connection.loop.create_future()
                reply.add_done_callback(asyncio.Future.exception)
                await asyncio.wait([reply], timeout=CANCEL_GRACE_SECONDS)
            raise

    async def run_program(
        self, code: str, program_id: str, store: CheckpointStore, caller: Caller, metadata: JsonObject | None
    ) -> JsonObject:
        if not isinstance(program_id, str) or not program_id:
            raise TypeError("a program needs an id, a string that is not empty")
        while earlier := self._programs.get(program_id):
            if earlier.stopping is None:
                raise ToolcellError("repeated_call", f"the program {program_id} is running already")
            await asyncio.shield(earlier.stopping)
        program = self._programs[program_id] = _OpenProgram(store)
        try:
            checkpoints: list[JsonObject] = list(await call_function(store.load, program_id))
            # Any other line would be carried out as a request.
            expected = {"type": "toolcell_checkpoint", "call_id": program_id}
            if not all(isinstance(one, dict) and expected.items() <= one.items() for one in checkpoints):
                raise ToolcellError("bad_checkpoint", f"the store has something that is no checkpoint of {program_id}")
            line = {"type": "program", "call_id": program_id, "code": code, "mode": "continuous", "acknowledge": True}
            reply = self._expect(program_id, [*checkpoints, line | {"context": self._context_of(metadata)}])
            self._callers[program_id] = caller
            return await reply
        finally:
            self._responder.cancel_all(caller)
            self._callers.pop(program_id, None)
            if self._replies.pop(program_id, None):
                self.send({"type": "toolcell.release", "call_id": program_id})
            program.stopping = asyncio.create_task(self._forget_program(program_id))
            await asyncio.wait([program.stopping], timeout=CANCEL_GRACE_SECONDS)

    async def _forget_program(self, program_id: str) -> None:
        """The next run must find every checkpoint of this one, and take none of this one's lines for its own."""
        try:
            if saving := self._programs[program_id].saving:
                await asyncio.wait([saving])
            with contextlib.suppress(ToolcellError):  # A session that has ended has no more lines.
                await self.catch_up()
        finally:
            del self._programs[program_id]

    def receive(self, line: JsonObject) -> None:
        for warning in line.get("warnings", ()):
            logger.warning("%s", warning)
        if "reply_to" in line:
            self._settle(line["reply_to"], line)
        elif "caller" in line or line["type"] in ("toolcell_checkpoint", "program_output"):
            self._receive_for_program(line)
        else:
            self._receive_for_request(line, self._callers.get(line.get("request"), self._opener))

    def _receive_for_request(self, line: JsonObject, caller: Caller) -> None:
        match line["type"]:
            case "toolcell.call":
                self._responder.call(line, caller)
            case "toolcell.request":
                self._responder.request(line, caller)
            case "toolcell.cancelled":
                self._responder.cancel(line["id"])
            case "toolcell.started":
                caller.started_script = True
            case "toolcell.ended":
                self._callers.pop(line["request"], None)
            case "toolcell.output" if caller.on_output:
                caller.notify(caller.on_output, read_item(line["item"]))
            case "toolcell.event":
                self._report(line["event"], self._callers.get(line["event"].get("caller_id"), caller))
            case "toolcell.error" if line.get("call_id") in self._programs:
                self._settle(line["call_id"], line)
            # With `call_ended`, an answer of ours has crossed with its cancellation.
            case "toolcell.error" if line["code"] != "call_ended":
                logger.warning("%s", line["message"])

    def _receive_for_program(self, line: JsonObject) -> None:
        program_id = line["caller"]["caller_id"] if "caller" in line else line["call_id"]
        caller = self._callers.get(program_id)
        if caller is None:
            return  # Its task has been cancelled.
        match line["type"]:
            case "function_call":
                self._responder.call(line | {"arguments": json.loads(line["arguments"])}, caller)
            case "mcp_approval_request":
                self._responder.request(read_mcp_approval(line), caller)
            case "toolcell_checkpoint":
                del line["session"]
                program = self._programs[program_id]
                program.saving = caller.start(self._save(program.store, program_id, line))
            case "program_output":
                self._settle(program_id, line)
            case _:
                self._receive_for_request(line, caller)

    def _expect(self, key: Key, lines: list[JsonObject]) -> asyncio.Future[JsonObject]:
        if self.closed:
            raise copy.copy(self._ended_by) or ToolcellError("session_closed", "the session has been closed")
        for line in lines:
            self.send(line)
        reply = self._replies[key] = self._connection.loop.create_future()
        return reply

    def _settle(self, key: Key, line: JsonObject) -> None:
        caller = self._callers.get(key)
        if caller and not (caller.started_script and line.get("observation", {}).get("status") == "yielded"):
            del self._callers[key]
        reply = self._replies.pop(key, None)
        if reply is None or reply.done():
            return
        if line["type"] == "toolcell.error":
            # The caller has written no lines, and would take the number for one of their own code.
            reply.set_exception(ToolcellError(line["code"], re.sub(r"^line \d+: ", "", line["message"])))
        else:
            reply.set_result(line)

    def _context_of(self, metadata: JsonObject | None) -> JsonObject | None:
        fields = {"metadata": metadata, "traceparent": self.spans and self.spans.traceparent()}
        return {name: value for name, value in fields.items() if value} or None

    def _report(self, event: JsonObject, caller: Caller) -> None:
        if self.spans:
            caller.variables.run(self.spans.record, event)
        if on_event := self._options.get("on_event"):
            caller.notify(on_event, event)

    async def _save(self, store: CheckpointStore, program_id: str, checkpoint: JsonObject) -> None:
        stored = {"type": "toolcell.stored", "call_id": program_id, "sequence": checkpoint["sequence"]}
        try:
            await call_function(store.save, program_id, checkpoint)
        except Exception as error:  # noqa: BLE001
            stored["error"] = error_fields(error)["message"]
        self.send(stored)
