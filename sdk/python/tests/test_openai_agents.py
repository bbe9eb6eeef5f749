"""The adapter for OpenAI Agents, with the real framework and a mock model."""

import asyncio
import dataclasses
import os
import signal

import agents
import pytest
from agents import Agent, RunContextWrapper, Runner, ToolGuardrailFunctionOutput, function_tool
from guide import run_examples
from openai_agents_model import ScriptedModel
from opentelemetry import context, trace
from support import COUNTING, PNG_URL, Hanging, code_of, tree_of, wait_until_gone

import toolcell
from toolcell.openai_agents import code_mode


@function_tool
def whoami(run: RunContextWrapper[str], greeting: str = "hello") -> dict:
    """Says who the user is."""
    return {"text": f"{greeting} {run.context}"}


@function_tool
def chart() -> agents.ToolOutputImage:
    return agents.ToolOutputImage(image_url=PNG_URL)


def payments(**options):
    """A tool `pay`, and the amounts that it has been run with."""
    paid = []

    def pay(cents: int) -> str:
        paid.append(cents)
        return f"paid {cents}"

    return function_tool(pay, **options), paid


async def printed(tools, *turns, agent_options=None, run_options=None, **options):
    """The lines that the model's scripts print."""
    model = ScriptedModel(*turns)
    async with code_mode(tools, **options) as model_tools:
        await Runner.run(
            Agent("shop", model=model, tools=model_tools, **agent_options or {}), "hi", **run_options or {}
        )
    return [line for output in model.outputs for line in output.partition("Output:\n")[2].splitlines()]


async def test_two_users_call_tools_see_an_image_approve_and_cancel():
    async def converse(user, approves):
        hanging, (pay, paid), asked, loop = Hanging(), payments(needs_approval=True), [], asyncio.get_running_loop()

        async def on_approval(request, call):
            asked.append((request.tool, request.arguments, call.context.context, asyncio.get_running_loop()))
            return approves

        model = ScriptedModel(
            "store('me', (await tools.whoami({})).text)",
            "image(await tools.chart({}))",
            "text(load('me'));" + code_of("pay({cents: 5})"),
            "await tools.hang({})",
        )
        async with code_mode([whoami, chart, pay, function_tool(hanging.hang)], on_approval=on_approval) as tools:
            running = asyncio.create_task(Runner.run(Agent("shop", model=model, tools=tools), "hi", context=user))
            await hanging.started.wait()
            running.cancel()
            await hanging.cancelled.wait()

        assert [tool.name for tool in model.tools] == ["exec", "wait"]
        assert "Says who the user is." in model.tools[0].description
        assert model.outputs[1][1] == {"type": "input_image", "image_url": PNG_URL}
        assert asked == [("pay", {"cents": 5}, user, loop)]
        return model.outputs[2].splitlines()[-2:], paid

    assert await asyncio.gather(converse("ann", True), converse("bob", False)) == [
        (["hello ann", "paid 5"], [5]),
        (["hello bob", "rejected"], []),
    ]


async def test_a_script_yields_and_is_waited_for():
    turns = ["yield_control(); text((await tools.whoami({})).text)", ("wait", {"cell_id": "1"})]
    assert await printed([whoami], *turns, run_options={"context": "ann"}) == ["hello ann"]


def test_one_agent_keeps_its_groups_apart_and_outlives_its_process():
    model = ScriptedModel(COUNTING)
    with toolcell.blocking.Host() as host, code_mode([], host=host, max_conversations=2) as tools:

        def visit(group):
            asyncio.run(
                Runner.run(Agent("a", model=model, tools=tools), "", run_config=agents.RunConfig(group_id=group))
            )
            return model.outputs[0][-1]

        assert "".join(map(visit, "abacab")) == "112131"
        with host.session() as witness, pytest.raises(toolcell.ProcessError):  # noqa: PT012
            os.kill(pid := host.pid, signal.SIGKILL)
            wait_until_gone([pid])
            witness.exec("")
        assert visit("a") == "1"


async def last_line(tools, group, *turns):
    model = ScriptedModel(*turns)
    await Runner.run(Agent("a", model=model, tools=tools), "", run_config=agents.RunConfig(group_id=group))
    return model.outputs[-1].splitlines()[-1]


async def test_runs_without_a_group_share_nothing():
    async with code_mode([]) as tools:
        assert [await last_line(tools, None, COUNTING, COUNTING) for _ in range(2)] == ["2", "2"]


async def test_a_conversation_whose_script_is_running_keeps_its_session():
    async with code_mode([], max_conversations=2) as tools:
        await last_line(tools, "a", COUNTING, "yield_control(); await new Promise((wake) => setTimeout(wake, 1e6))")
        assert [await last_line(tools, group, COUNTING) for group in "bcab"] == ["1", "1", "2", "1"]


async def test_a_predicate_for_approval_is_honoured():
    async def is_large(run, arguments, call_id):
        return arguments["cents"] > run.context

    pay, paid = payments(needs_approval=is_large)
    turns = map(code_of, ["pay({cents: 100})", "pay({cents: 101})"])
    assert await printed([pay], *turns, run_options={"context": 100}) == ["paid 100", "rejected"]
    assert paid == [100]


@pytest.mark.parametrize(("decide", "expected"), [("approve_tool", "paid 1"), ("reject_tool", "rejected")])
async def test_a_standing_decision_of_the_run_is_honoured(decide, expected):
    pay, _ = payments(needs_approval=True)
    run = RunContextWrapper(None)
    getattr(run, decide)(agents.ToolApprovalItem(Agent("a"), {"call_id": "x"}, tool_name="pay"), True)
    options = {"run_options": {"context": run}, "on_approval": lambda *_: decide == "reject_tool"}
    assert await printed([pay], code_of("pay({cents: 1})"), **options) == [expected]


async def test_a_tool_that_is_not_enabled_cannot_be_called():
    pay, paid = payments(is_enabled=lambda run, agent: run.context == "admin")
    never = dataclasses.replace(chart, is_enabled=False)
    for user, expected in [("guest", "rejected"), ("admin", "paid 1")]:
        code = code_of("pay({cents: 1})") + "; text(Object.keys(tools))"
        assert await printed([pay, never], code, run_options={"context": user}) == [expected, '["pay"]']
    assert paid == [1]


async def test_a_tool_that_ends_the_run_cannot_be_called():
    behaviour = {"tool_use_behavior": {"stop_at_tool_names": ["pay"]}}
    assert await printed([payments()[0]], code_of("pay({cents: 1})"), agent_options=behaviour) == ["rejected"]


def guardrail(side, verdict):
    """The option for a guardrail that gives `verdict` for a call with 13 cents."""
    make = agents.tool_input_guardrail if side == "input" else agents.tool_output_guardrail

    def judge(data):
        return verdict if "13" in data.context.tool_arguments else ToolGuardrailFunctionOutput.allow()

    return {f"tool_{side}_guardrails": [make(judge)]}


@pytest.mark.parametrize(("side", "expected"), [("input", [1]), ("output", [1, 13])])
async def test_a_guardrail_rejects_a_call(side, expected):
    pay, paid = payments(**guardrail(side, ToolGuardrailFunctionOutput.reject_content("unlucky")))
    code = "for (const cents of [1, 13]) text(await tools.pay({cents}).catch((error) => error.message))"
    assert await printed([pay], code) == ["paid 1", "unlucky"]
    assert paid == expected


@pytest.mark.parametrize("start", ["", "yield_control();"])
@pytest.mark.parametrize(
    ("side", "tripwire", "expected"),
    [
        ("input", agents.ToolInputGuardrailTripwireTriggered, []),
        ("output", agents.ToolOutputGuardrailTripwireTriggered, [13]),
    ],
)
async def test_a_tripwire_ends_the_script_and_the_run(start, side, tripwire, expected):
    pay, paid = payments(**guardrail(side, ToolGuardrailFunctionOutput.raise_exception()))
    code = f"{start} await tools.pay({{cents: 13}}).catch(() => {{}}); await tools.pay({{cents: 1}})"
    with pytest.raises(tripwire):
        await printed([pay], code, ("wait", {"cell_id": "1"}))
    assert paid == expected


async def test_hooks_see_a_scripts_calls():
    seen = []

    class Recording(agents.RunHooks):
        async def on_tool_start(self, run, agent, tool):
            seen.append(tool.name)

        async def on_tool_end(self, run, agent, tool, result):
            seen.append(result)

    await printed([payments()[0]], code_of("pay({cents: 1})"), hooks=Recording())
    assert seen == ["pay", "paid 1"]

    class Forbidding(agents.AgentHooks):
        async def on_tool_start(self, run, agent, tool):
            if tool.name == "pay":
                raise agents.UserError("not this one")

    pay, paid = payments()
    with pytest.raises(agents.UserError, match="not this one"):
        await printed([pay], code_of("pay({cents: 1})"), agent_options={"hooks": Forbidding()})
    assert paid == []


async def test_a_failure_rejects_the_promise_in_the_tools_own_words():
    def fail():
        raise ValueError("password")

    tools = [
        function_tool(fail),
        function_tool(fail, name_override="discreet", failure_error_function=lambda run, error: "sorry"),
        function_tool(Hanging().hang, timeout=0.01, timeout_error_function=lambda run, error: "too slow"),
    ]
    code = "for (const name of Object.keys(tools)) await tools[name]({}).catch((error) => text(error.message))"
    assert await printed(tools, code) == ["password", "sorry", "too slow"]
    with pytest.raises(agents.UserError, match="password"):
        await printed([function_tool(fail, failure_error_function=None)], code)


async def test_an_agent_is_a_tool_unless_it_needs_an_approval():
    pay, paid = payments(needs_approval=True)
    plain = Agent("plain", model=ScriptedModel()).as_tool("plain", "")
    paying = Agent("paying", model=ScriptedModel(("pay", {"cents": 1})), tools=[pay]).as_tool("paying", "")
    assert await printed([plain, paying], *map(code_of, ["plain({input: ''})", "paying({input: ''})"])) == [
        "done",
        "rejected",
    ]
    assert paid == []


def test_tools_that_a_script_cannot_call_are_refused():
    @dataclasses.dataclass
    class OfALaterRelease(agents.FunctionTool):
        allowed_callers: tuple = ()

    later = OfALaterRelease("later", "", {}, chart.on_invoke_tool, allowed_callers=("direct",))
    for tool, reason in [(agents.WebSearchTool(), "not a function tool"), (later, "allowed_callers")]:
        with pytest.raises(TypeError, match=reason):
            code_mode([tool])
    with pytest.raises(TypeError, match="would skip"):
        code_mode([payments(needs_approval=True)[0]], policy={"rules": [{"decision": "allow", "tool": "p*"}]})
    with pytest.raises(TypeError, match="code_mode"):
        toolcell.run("", tools=[whoami])


class ToOpenTelemetry(agents.TracingProcessor):
    """Makes a current OpenTelemetry span of each of the SDK's, as instrumentation packages do."""

    def __init__(self):
        self.open = {}

    def on_span_start(self, span):
        if span.span_data.type in ("agent", "function"):
            started = trace.get_tracer("agents").start_span(f"{span.span_data.type} {span.span_data.name}")
            self.open[span.span_id] = started, context.attach(trace.set_span_in_context(started))

    def on_span_end(self, span):
        if span.span_id in self.open:
            started, token = self.open.pop(span.span_id)
            context.detach(token)
            started.end()

    on_trace_start = on_trace_end = shutdown = force_flush = lambda *_: None


async def test_the_frameworks_spans_and_ours_are_one_tree(spans):
    agents.set_trace_processors([ToOpenTelemetry()])
    try:
        await printed([whoami], "await tools.whoami({})")
    finally:
        agents.set_trace_processors([])
    path = ["agent shop", "function exec", "execute_tool exec", "execute_tool whoami", "function whoami"]
    assert tree_of(spans()) == [" > ".join(path[:end]) for end in range(1, 6)]


def test_the_guides_example():
    model = ScriptedModel("text((await tools.list_orders({page: 1})).length)")
    run_examples("docs/python.md", "openai-agents", model=model)
    assert model.outputs[0].endswith("\n2")
