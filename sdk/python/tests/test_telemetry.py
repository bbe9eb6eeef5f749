"""OpenTelemetry spans."""

import asyncio
import os
import signal

import pytest
from opentelemetry import trace
from support import Hanging, tree_of

import toolcell

tracer = trace.get_tracer("test")


def look_up(name: str) -> str:
    with tracer.start_as_current_span("query"):
        return "secret result"


def fail():
    raise ValueError("secret message")


CODE = "text(await tools.look_up({name: 'secret argument'})); await tools.fail()"


def test_a_script_and_its_calls_are_under_the_callers_span_without_their_values(spans):
    with tracer.start_as_current_span("request"):
        toolcell.run(CODE, tools=[look_up, fail])
    assert tree_of(spans()) == [
        "request",
        "request > execute_tool exec",
        "request > execute_tool exec > execute_tool fail",
        "request > execute_tool exec > execute_tool look_up",
        "request > execute_tool exec > execute_tool look_up > query",
    ]
    failed = next(span for span in spans() if span.name == "execute_tool fail")
    assert failed.status.status_code is trace.StatusCode.ERROR
    expected = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "fail", "error.type": "tool_failed"}
    assert expected.items() <= failed.attributes.items()
    assert not any("secret" in span.to_json() for span in spans())


def test_values_are_recorded_on_request(spans):
    toolcell.run(CODE, tools=[look_up, fail], trace_content=True)
    by_name = {span.name: span.attributes for span in spans()}
    assert by_name["execute_tool look_up"]["gen_ai.tool.call.arguments"] == '{"name": "secret argument"}'
    assert by_name["execute_tool look_up"]["gen_ai.tool.call.result"] == '"secret result"'
    assert "tools.look_up" in by_name["execute_tool exec"]["gen_ai.tool.call.arguments"]


async def test_spans_end_when_the_process_dies(spans):
    hanging = Hanging()
    async with toolcell.Host() as host:
        running = asyncio.create_task(host.run("await tools.hang()", tools=[hanging.hang]))
        await hanging.started.wait()
        os.kill(host.pid, signal.SIGKILL)
        with pytest.raises(toolcell.ProcessError):
            await running
    assert [span.attributes["error.type"] for span in spans()] == ["process_failed"] * 2
