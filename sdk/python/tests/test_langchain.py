"""The adapter for LangChain, with the real framework and a mock model."""

import asyncio
import base64
from typing import Annotated

import pydantic
import pytest
from guide import run_examples
from langchain.agents import create_agent
from langchain.agents import middleware as guards
from langchain.tools import ToolRuntime, tool
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage, messages_from_dict, messages_to_dict
from langchain_core.tools import BaseTool, InjectedToolArg, ToolException
from langchain_model import ScriptedModel
from langgraph.types import Command, interrupt
from opentelemetry import context, trace
from support import COUNTING, PNG, Hanging, code_of, tree_of

import toolcell
from toolcell.langchain import code_mode

HELLO = {"messages": ["hi"]}
PNG_BLOCK = {"type": "image", "base64": base64.b64encode(PNG).decode(), "mime_type": "image/png"}


@tool
def whoami(runtime: ToolRuntime[str]) -> dict:
    """Says who the user is."""
    return {"text": f"{runtime.state['messages'][0].text} {runtime.context}"}


@tool
def chart():
    """Draws a chart."""
    return [PNG_BLOCK]


def payments():
    """A tool `pay`, and the amounts that it has been run with."""
    paid = []

    def pay(cents: int) -> str:
        """Pays."""
        paid.append(cents)
        return f"paid {cents}"

    return tool(pay), paid


@pytest.fixture(params=["invoke", "ainvoke"])
def printed(request):
    """Runs an agent in either form, and gives the lines that the model's scripts print."""

    def run(tools, *turns, middleware=(), config=None, **options):
        model = ScriptedModel(*turns)
        with code_mode(tools, middleware=middleware, **options) as model_tools:
            agent = create_agent(model, model_tools, middleware=middleware)
            if request.param == "invoke":
                agent.invoke(HELLO, config, context="ann")
            else:
                asyncio.run(agent.ainvoke(HELLO, config, context="ann"))
        return [line for output in model.outputs for line in output.text.partition("Output:\n")[2].splitlines()]

    return run


async def test_two_users_call_tools_see_an_image_approve_and_cancel():
    async def converse(user, approves):
        hanging, (pay, paid), asked = Hanging(), payments(), []

        async def on_approval(request, call):
            asked.append((request.tool, request.arguments, call.context.context))
            return approves

        model = ScriptedModel(
            "store('me', (await tools.whoami({})).text)",
            "image((await tools.chart({}))[0])",
            "text(load('me'));" + code_of("pay({cents: 5})"),
            "await tools.hang({})",
        )
        middleware = [guards.HumanInTheLoopMiddleware({"pay": True})]
        async with code_mode(
            [whoami, chart, pay, hanging.hang], middleware=middleware, on_approval=on_approval
        ) as tools:
            running = asyncio.create_task(
                create_agent(model, tools, middleware=middleware).ainvoke(HELLO, context=user)
            )
            await hanging.started.wait()
            running.cancel()
            await hanging.cancelled.wait()

        assert [(one["name"], *one["parameters"]["required"]) for one in model.tools] == [
            ("exec", "code"),
            ("wait", "cell_id"),
        ]
        assert "Says who the user is." in model.tools[0]["description"]
        assert model.outputs[1].content[1] == PNG_BLOCK
        assert asked == [("pay", {"cents": 5}, user)]
        return model.outputs[2].text.splitlines()[-2:], paid

    assert await asyncio.gather(converse("ann", True), converse("bob", False)) == [
        (["hi ann", "paid 5"], [5]),
        (["hi bob", "rejected"], []),
    ]


def test_a_script_yields_and_is_waited_for(printed):
    turns = ["yield_control(); text((await tools.whoami({})).text)", ("wait", {"cell_id": "1"})]
    assert printed([whoami], *turns) == ["hi ann"]


def test_one_agent_keeps_its_threads_apart():
    model = ScriptedModel(COUNTING)
    with code_mode([], middleware=[]) as tools:
        agent = create_agent(model, tools)
        counts = [agent.invoke(HELLO, {"configurable": {"thread_id": id}})["messages"][-2].text[-1] for id in "aba"]
    assert counts == ["1", "1", "2"]


def test_without_a_thread_a_conversation_is_known_by_its_messages():
    with code_mode([], middleware=[]) as tools:
        ann, bob = (create_agent(ScriptedModel(COUNTING), tools).invoke(HELLO)["messages"] for _ in range(2))
        stored = messages_from_dict(messages_to_dict(ann))
        again = create_agent(ScriptedModel(COUNTING, COUNTING), tools).invoke({"messages": [*stored, "more"]})
    assert [messages[-2].text[-1] for messages in (ann, bob, again["messages"])] == ["1", "1", "2"]


def test_the_calls_of_a_first_turn_share_their_session(printed):
    assert printed([], ["store('a', 1)", "store('b', 2)"], "load('a') + load('b')") == ["3"]


def test_a_models_mistake_is_an_error_message():
    model = ScriptedModel(("exec", {"runtime": 1, "config": 2}), "throw 1")
    with code_mode([], middleware=[]) as tools:
        create_agent(model, tools).invoke(HELLO)
    assert [output.status for output in model.outputs] == ["error", "error"]


class Order(pydantic.BaseModel):
    id: int


@pytest.mark.parametrize(
    ("value", "expected"),
    [("123", '"123"'), (123, "123"), (None, "null"), ([], "[]"), (["a"], '["a"]'), ([Order(id=1)], '[{"id":1}]')],
)
def test_a_result_arrives_as_a_value(printed, value, expected):
    class Subclass(BaseTool):
        name: str = "get"
        description: str = "Gets."

        def _run(self, run_manager=None):
            return value

    for get in (tool("get", description="Gets.")(lambda: value), Subclass()):
        assert printed([get], "text(JSON.stringify(await tools.get({})))") == [expected]


def test_an_artifact_stays_with_the_application(printed):
    get = tool("get", description="Gets.", response_format="content_and_artifact")(lambda: ({"rows": 2}, "private"))
    assert printed([get], "text((await tools.get({})).rows)") == ["2"]


def test_failures_reject_the_promise(printed):
    @tool
    def check(name: Annotated[str, pydantic.AfterValidator(lambda name: str(int(name)))]):
        """Checks."""
        raise ToolException("password")

    check.handle_tool_error = "sorry"
    code = (
        "for (const name of ['x', '1']) await tools.check({name}).catch((error) => text(JSON.stringify(error.message)))"
    )
    invalid, handled = printed([check], code)
    assert "invalid literal" in invalid
    assert handled == '"sorry"'


def test_a_script_cannot_fill_in_an_injected_argument(printed):
    @tool
    def balance(user: Annotated[str, InjectedToolArg] = "nobody") -> str:
        """Gives the balance."""
        return user

    assert printed([balance, whoami], code_of("balance({user: 'bob'})"), code_of("whoami({runtime: {}})")) == [
        "nobody",
        '{"text":"hi ann"}',
    ]


class Guard(guards.AgentMiddleware):
    """Blocks `pay` above a limit, and marks the results that it has seen."""

    def __init__(self, mark, limit):
        self.mark, self.limit = mark, limit

    @property
    def name(self):
        return self.mark

    def blocked(self, call):
        if call["name"] == "pay" and call["args"]["cents"] > self.limit:
            return ToolMessage("too much", tool_call_id=call["id"], status="error")
        return None

    def marked(self, message):
        return message.model_copy(update={"content": message.text + self.mark}) if message.name == "pay" else message

    def wrap_tool_call(self, request, handler):
        return self.blocked(request.tool_call) or self.marked(handler(request))

    async def awrap_tool_call(self, request, handler):
        return self.blocked(request.tool_call) or self.marked(await handler(request))


def test_middleware_wraps_a_scripts_calls_by_their_names_and_in_order(printed):
    pay, paid = payments()
    code = "for (const cents of [1, 50]) text(await tools.pay({cents}).catch((error) => error.message))"
    assert printed([pay], code, middleware=[Guard(" outer", 100), Guard(" inner", 10)]) == [
        "paid 1 inner outer",
        "too much",
    ]
    assert paid == [1]


def test_a_reviewed_tool_is_refused_if_nobody_can_be_asked(printed):
    pay, paid = payments()
    middleware = [guards.HumanInTheLoopMiddleware({"pay": True, "chart": False})]
    assert printed([pay], code_of("pay({cents: 1})"), middleware=middleware) == ["rejected"]
    assert paid == []


def test_a_tool_cannot_interrupt_or_steer_the_agent_from_a_script(printed):
    ask = tool("ask", description="Asks.")(lambda: interrupt("sure?"))
    steer = tool("steer", description="Steers.")(lambda: Command(goto="elsewhere", graph=Command.PARENT))
    assert printed([ask, steer], code_of("ask({})"), code_of("steer({})")) == ["rejected", "tool_failed"]


class OwnReview(guards.HumanInTheLoopMiddleware):
    pass


@pytest.mark.parametrize(
    "middleware",
    [
        guards.ToolCallLimitMiddleware(tool_name="pay", run_limit=1),
        guards.ToolCallLimitMiddleware(run_limit=1),
        guards.PIIMiddleware("email", apply_to_tool_results=True),
        guards.HumanInTheLoopMiddleware({"pay": {"allowed_decisions": ["edit", "reject"]}}),
        OwnReview({}),
        guards.after_model(lambda state, runtime: None),
        guards.before_model(lambda state, runtime: None),
        guards.wrap_model_call(lambda request, handler: handler(request)),
    ],
)
def test_a_guard_that_would_be_evaded_refuses_the_tool(middleware):
    with pytest.raises(TypeError, match=r"pay.*beside code mode"):
        code_mode([payments()[0]], middleware=[middleware])


def test_middleware_that_guards_no_wrapped_tool_is_accepted(printed):
    middleware = [
        guards.ToolCallLimitMiddleware(tool_name="exec", run_limit=5),
        guards.ModelCallLimitMiddleware(run_limit=5),
        guards.PIIMiddleware("email"),
    ]
    assert printed([payments()[0]], code_of("pay({cents: 1})"), middleware=middleware) == ["paid 1"]


def test_the_middleware_must_be_stated_and_a_tool_must_not_end_the_run():
    with pytest.raises(TypeError, match="middleware"):
        code_mode([chart])
    with pytest.raises(TypeError, match="ends the run"):
        code_mode([chart.model_copy(update={"return_direct": True})], middleware=[])
    with pytest.raises(TypeError, match="code_mode"):
        toolcell.run("", tools=[chart])


class ToOpenTelemetry(BaseCallbackHandler):
    """Makes a current OpenTelemetry span of each tool's run, as instrumentation packages do."""

    run_inline = True

    def __init__(self):
        self.open = {}

    def on_tool_start(self, serialized, text, *, run_id, **keywords):
        span = trace.get_tracer("langchain").start_span(f"tool {serialized['name']}")
        self.open[run_id] = span, context.attach(trace.set_span_in_context(span))

    def on_tool_end(self, output, *, run_id, **keywords):
        span, token = self.open.pop(run_id)
        context.detach(token)
        span.end()


def test_the_frameworks_spans_and_ours_are_one_tree(printed, spans):
    printed([whoami], "await tools.whoami({})", config={"callbacks": [ToOpenTelemetry()]})
    path = ["tool exec", "execute_tool exec", "execute_tool whoami", "tool whoami"]
    assert tree_of(spans()) == [" > ".join(path[:end]) for end in range(1, 5)]


def test_the_guides_example():
    model = ScriptedModel("text((await tools.list_orders({page: 1})).length)")
    run_examples("docs/python.md", "langchain", model=model)
    assert model.outputs[0].text.endswith("\n2")
