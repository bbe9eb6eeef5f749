"""OpenTelemetry spans by the GenAI conventions.

They are made from a session's events, so that the calls which toolcell runs itself, or refuses, have spans too. This
module is imported only by an application that has imported OpenTelemetry.
"""

import json
from contextlib import AbstractContextManager, nullcontext

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from ._types import JsonObject


def is_enabled() -> bool:
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider)


class Spans:
    """The spans of one session."""

    def __init__(self, *, with_content: bool) -> None:
        self._tracer = trace.get_tracer("toolcell")
        self._with_content = with_content
        self._cells: dict[str, trace.Span] = {}
        self._calls: dict[str, trace.Span] = {}

    @staticmethod
    def traceparent() -> str | None:
        """The current span in the W3C's form, which toolcell passes on to the services that it calls."""
        headers: dict[str, str] = {}
        TraceContextTextMapPropagator().inject(headers)
        return headers.get("traceparent")

    def record(self, event: JsonObject) -> None:
        """Must be called in the context of the request that caused the event."""
        match event["type"]:
            case "cell_started":
                self._cells[event["cell_id"]] = self._start(event, "exec", {"code": event["source"]})
            case "call_started":
                self._calls[event["call_id"]] = self._start(event, event["tool"], event["arguments"])
            case "cell_ended":
                cause = None if event["status"] == "completed" else event["cause"]
                self._end(self._cells.pop(event["cell_id"], None), cause, event.get("output"))
            case "call_ended":
                self._end(self._calls.pop(event["call_id"], None), event.get("code"), event.get("result"))

    def inside_call(self, call_id: str) -> AbstractContextManager[object]:
        span = self._calls.get(call_id)
        # An exception's message may have values in it.
        return trace.use_span(span, record_exception=False, set_status_on_exception=False) if span else nullcontext()

    def end_all(self, error_type: str) -> None:
        """Ends the spans whose last events will never come."""
        for spans in (self._calls, self._cells):
            while spans:
                self._end(spans.popitem()[1], error_type)

    def _start(self, event: JsonObject, tool: str, arguments: object) -> trace.Span:
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.type": "function",
            "gen_ai.tool.name": tool,
            "gen_ai.tool.call.id": event.get("call_id") or event.get("caller_id"),
            "gen_ai.tool.call.arguments": json.dumps(arguments, ensure_ascii=False) if self._with_content else None,
            "toolcell.session.id": event["session_id"],
            "toolcell.cell.id": event.get("cell_id"),
        }
        cell = self._cells.get(event.get("cell_id", ""))
        return self._tracer.start_span(
            f"execute_tool {tool}",
            context=trace.set_span_in_context(cell) if cell else None,
            attributes={name: value for name, value in attributes.items() if value is not None},
        )

    def _end(self, span: trace.Span | None, error_type: str | None, result: object = None) -> None:
        if span is None:
            return
        if error_type:
            span.set_attribute("error.type", error_type)
            span.set_status(trace.StatusCode.ERROR)
        if self._with_content and result is not None:
            span.set_attribute("gen_ai.tool.call.result", json.dumps(result, ensure_ascii=False))
        span.end()
