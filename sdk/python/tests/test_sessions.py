"""Requests, options, approvals and cancellation."""

import asyncio
import contextvars
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pydantic
import pytest
from support import MAIL_SERVER, PNG_URL, Hanging, code_of, server_that_wants

import toolcell

SLEEP = "await new Promise((go) => setTimeout(go, 1e8))"


def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@toolcell.tool(needs_approval=True)
def refund(order: int) -> str:
    return f"refunded {order}"


def test_the_defaults_suit_an_application(tmp_path):
    assert toolcell.run("console.log(Object.keys(tools).length)").text == "0"
    assert toolcell.run("6 * 7").text == "42"
    assert toolcell.run(code_of("refund({order: 1})"), tools=[refund]).text == "rejected"
    patch = json.dumps("*** Begin Patch\n*** Add File: a.txt\n+hi\n*** End Patch")
    toolcell.run(f"await tools.apply_patch({patch})", workspace=tmp_path)
    assert (tmp_path / "a.txt").read_text() == "hi\n"


def test_a_session_says_which_back_end_confines_its_commands(tmp_path):
    with toolcell.blocking.Host() as host, host.session(workspace=tmp_path) as session:
        assert session.sandbox_status() is None
        seen = session.exec("(await tools.exec_command({cmd: 'printf $TOOLCELL_SANDBOX', login: false})).output")
        assert session.sandbox_status().backend == seen.text


def test_an_api_too_large_for_the_prompt_is_searched(tmp_path):
    paths = {f"/{n}": {"get": {"operationId": f"op{n}", "summary": f"Read shelf {n}"}} for n in range(500)}
    servers = [{"url": "http://api.test"}]
    (tmp_path / "api.json").write_text(json.dumps({"openapi": "3.1.0", "servers": servers, "paths": paths}))
    api = {"type": "openapi", "name": "api", "spec": str(tmp_path / "api.json")}
    search = "(await tools.tool_search({query: 'shelf 7'})).tools[0].name"
    assert toolcell.run(search, declarations=[api]).text == "api__op7"
    assert toolcell.run("'tool_search' in tools", declarations=[api], max_prompt_bytes="none").text == "false"


def test_a_script_that_fails_is_an_observation():
    seen = toolcell.run("text('a'); yield_control(); notify('n'); text('b'); throw 'boom'")
    assert (seen.status, seen.cause, seen.text, seen.error, seen.notifications) == (
        "failed",
        "script",
        "a\nb",
        "boom",
        ["n"],
    )


def test_options_reach_toolcell(caplog):
    assert toolcell.run("for (;;);", limits={"cpu_seconds": 0.05}).cause == "cpu"
    assert toolcell.run(code_of("add({a: 1, b: 2})"), tools=[add], policy={"default": "deny"}).text == "denied"
    assert (
        toolcell.run(code_of("echo({})"), declarations=[{"name": "echo", "command": ["echo", "-n", "hi"]}]).text == "hi"
    )
    toolcell.run("", colour="blue")
    assert "colour" in caplog.text
    with pytest.raises(toolcell.ToolcellError, match="policy"):
        toolcell.run("", polcy={"default": "deny"})
    with pytest.raises(TypeError, match="on_aproval"):
        toolcell.run("", on_aproval=print)


class ToolUse(pydantic.BaseModel):
    type: str = "tool_use"
    id: str
    name: str
    input: dict


async def test_a_models_call_is_answered_in_the_form_of_its_tools():
    async with toolcell.Host() as host, host.session(tools=[add]) as session:
        declared = await session.model_tools("anthropic")
        assert [one["name"] for one in declared] == ["exec", "wait"]
        assert "Adds two numbers." in declared[0]["description"]

        answer = await session.answer(ToolUse(id="t1", name="exec", input={"code": f"image('{PNG_URL}')"}))
        assert (answer.output["tool_use_id"], answer.output["content"][1]["type"]) == ("t1", "image")
        assert answer.observation.items == [toolcell.Image(PNG_URL)]

        mistake = await session.answer(ToolUse(id="t2", name="exec", input={"script": 1}))
        assert mistake.output["is_error"]

        direct = {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"a":1,"b":2}'}}
        answer = await session.answer(direct, format="chat")
        assert answer.output == [{"role": "tool", "tool_call_id": "c1", "content": "3"}]
        assert answer.result["value"] == 3


async def test_a_script_that_has_yielded_keeps_its_context_and_can_be_waited_for():
    def whose(call: toolcell.CallContext) -> str:
        return call.context

    async with toolcell.Host() as host, host.session(tools=[whose]) as session:
        code = f"yield_control(); await tools.whose(); text(await tools.whose()); yield_control(); {SLEEP}"
        cell_id = (await session.exec(code, context="ann")).cell_id
        assert (await session.wait(cell_id, yield_time_ms="forever")).text == "ann"
        assert [(cell.cell_id, cell.usage.calls) for cell in await session.cells()] == [(cell_id, 2)]
        assert (await session.terminate(cell_id)).status == "terminated"
        assert (await session.wait(cell_id)).cause == "unknown_cell"


async def test_output_and_events_are_streamed():
    events, shown = [], asyncio.Queue()
    async with toolcell.Host() as host, host.session(on_event=events.append, metadata={"team": "a"}) as session:
        running = asyncio.create_task(
            session.exec(f"text('early'); {SLEEP}", on_output=shown.put_nowait, metadata={"user": "ann"})
        )
        assert await shown.get() == toolcell.Text("early")
        await session.interrupt()
        assert (await running).status == "terminated"
    assert [event["type"] for event in events] == ["cell_started", "cell_ended"]
    assert events[0]["metadata"] == {"team": "a", "user": "ann"}


async def test_the_store_moves_between_sessions():
    async with toolcell.Host() as host:
        first = await host.session()
        await first.exec("store('k', [1])")
        second = await host.session(store=await first.export_store())
        await second.import_store({"m": 2})
        assert (await second.exec("text([load('k'), load('m')])")).text == "[[1],2]"
        assert await first.export_store() == {"k": [1]}
    assert first.closed
    with pytest.raises(toolcell.ToolcellError, match="closed"):
        await first.exec("")


async def test_tools_come_and_go():
    async with toolcell.Host() as host, host.session() as session:
        await session.add_tools([add])
        with pytest.raises(toolcell.ToolcellError):
            await session.add_tools([toolcell.tool(lambda a, b: 0, name="add")])
        assert (await session.exec(code_of("add({a: 1, b: 2})"))).text == "3"
        assert await session.remove_tools("add", "other") == ["add"]
        assert (await session.exec("text(Object.keys(tools))")).text == "[]"


async def test_functions_see_the_context_variables_of_their_own_caller():
    user = contextvars.ContextVar("user")

    async def on_loop() -> str:
        return user.get()

    def on_thread() -> str:
        return user.get()

    async with toolcell.Host() as host, host.session(tools=[on_loop, on_thread]) as session:

        async def serve(name):
            user.set(name)
            return (await session.exec("text(await tools.on_loop() + await tools.on_thread())")).text

        assert await asyncio.gather(serve("a"), serve("b")) == ["aa", "bb"]


@pytest.mark.parametrize(("scope", "questions"), [("call", 100), ("script", 2), ("session", 1)])
async def test_an_approval_covers_its_scope(scope, questions):
    asked = []

    async def approve(request, call):
        asked.append(request.tool)
        return toolcell.Approval(True, scope=scope)

    fifty = "text((await Promise.all(Array.from({length: 50}, (_, order) => tools.refund({order})))).length)"
    async with toolcell.Host() as host, host.session(tools=[refund], on_approval=approve) as session:
        assert [(await session.exec(fifty)).text for _ in range(2)] == ["50", "50"]
    assert asked == ["refund"] * questions


@pytest.mark.parametrize("answer", [False, None, "no", toolcell.Approval(False, "too much"), ZeroDivisionError()])
def test_only_a_yes_approves(answer):
    def decide(request, call):
        if isinstance(answer, Exception):
            raise answer
        return answer

    assert toolcell.run(code_of("refund({order: 1})"), tools=[refund], on_approval=decide).text == "rejected"


def test_a_predicate_sees_the_defaults_and_cannot_waive_the_policy():
    @toolcell.tool(needs_approval=lambda arguments, call: arguments["cents"] > 100)
    def pay(cents: int = 500) -> str:
        return "paid"

    code = "\n".join(map(code_of, ["pay({cents: 1})", "pay({cents: 101})", "pay({})"]))
    assert toolcell.run(code, tools=[pay]).text.split() == ["paid", "rejected", "rejected"]
    policy = {"rules": [{"decision": "ask", "tool": "pay"}]}
    assert toolcell.run(code, tools=[pay], policy=policy).text.split() == ["rejected"] * 3


def test_a_models_questions_reach_the_user():
    question = {"id": "q", "header": "h", "question": "?", "options": [{"label": "yes", "description": "d"}]}
    seen = toolcell.run(
        code_of(f"request_user_input({json.dumps({'questions': [question]})})"),
        on_questions=lambda questions, call: {questions[0]["id"]: "yes"},
    )
    assert json.loads(seen.text) == {"answers": {"q": {"answers": ["yes"]}}}


def test_an_mcp_server_is_called_and_asks_the_user():
    seen = toolcell.run(
        "text((await tools.mcp__mail__send({})).content[0].text)",
        mcp_servers={"mail": MAIL_SERVER},
        on_elicitation=lambda asked, call: {"to": f"{asked.server_label}: {asked.message}"},
    )
    assert seen.text == "mail: To whom?", seen.error


def test_an_mcp_server_gets_another_token_when_it_refuses_one():
    with server_that_wants("new-token") as url:
        seen = toolcell.run(
            "text((await tools.mcp__shop__ping({})).content[0].text)",
            mcp_servers={"shop": {"url": url}},
            get_mcp_token=lambda asked, call: {None: "old-token", "old-token": "new-token"}[asked.rejected_token],
        )
    assert seen.text == "pong", seen.error


async def test_cancelling_a_task_ends_its_script_and_its_functions():
    hanging, started, noticed = Hanging(), threading.Event(), threading.Event()

    def busy(call: toolcell.CallContext):
        started.set()
        if call.cancelled.wait(60):
            noticed.set()

    async with toolcell.Host() as host, host.session(tools=[hanging.hang, busy]) as session:
        running = asyncio.create_task(session.exec("await Promise.all([tools.hang(), tools.busy()])"))
        await hanging.started.wait()
        await asyncio.to_thread(started.wait)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
        assert hanging.cancelled.is_set()
        assert await asyncio.to_thread(noticed.wait, 60)
        assert await session.cells() == []


async def test_cancelling_a_wait_ends_its_script():
    hanging = Hanging()
    async with toolcell.Host() as host, host.session(tools=[hanging.hang]) as session:
        cell_id = (await session.exec("yield_control(); await tools.hang()")).cell_id
        waiting = asyncio.create_task(session.wait(cell_id, yield_time_ms="forever"))
        await hanging.started.wait()
        await session.cells()
        waiting.cancel()
        await asyncio.wait_for(hanging.cancelled.wait(), 60)


async def test_closing_a_session_cancels_its_functions():
    hanging = Hanging()
    async with toolcell.Host() as host:
        async with host.session(tools=[hanging.hang]) as session:
            running = asyncio.create_task(session.exec("await tools.hang()"))
            await hanging.started.wait()
        assert (await running).status == "terminated"
        assert hanging.cancelled.is_set()


def test_the_blocking_form_serves_many_threads():
    with toolcell.blocking.Host() as host, host.session(tools=[add]) as session, ThreadPoolExecutor(4) as threads:
        sums = threads.map(lambda n: session.exec(code_of(f"add({{a: {n}, b: 1}})")).text, range(8))
        assert list(sums) == [str(n + 1) for n in range(8)]


def test_only_a_sync_function_may_use_the_blocking_form():
    def on_thread() -> str:
        return toolcell.run("text('inner')").text

    async def on_loop() -> str:
        return on_thread()

    code = code_of("on_thread()") + ";" + code_of("on_loop()")
    assert toolcell.run(code, tools=[on_thread, on_loop]).text == "inner\ntool_failed"


async def test_a_misuse_is_named_and_leaves_the_process_running():
    async def listen(value): ...

    async with toolcell.Host() as host, host.session() as session:
        for misuse, message in [
            (lambda: session.exec("text(1)", on_output=listen), "must not be async"),
            (lambda: host.session(on_event=listen), "must not be async"),
            (lambda: host.session(tools={"listen": listen}), "must be a list"),
            (lambda: session.run_program("", id=7, store=None), "needs an id"),
        ]:
            with pytest.raises(TypeError, match=message):
                await misuse()
        with pytest.raises(toolcell.ToolcellError, match=r"^the workspace"):
            await host.session(workspace="/no/such")
        assert (await session.exec("text(1)")).text == "1"
