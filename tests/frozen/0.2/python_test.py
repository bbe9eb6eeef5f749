"""An application that uses all that the Python package of release 0.2 exports. This file is never edited."""

import asyncio
import dataclasses
import os

import pytest

import toolcell

SLEEPER = "yield_control(); await new Promise((go) => setTimeout(go, 1e8))"
FIELDS = {
    toolcell.Answer: "output observation result",
    toolcell.Approval: "approve reason scope remember",
    toolcell.ApprovalRequest: "tool arguments reason commands paths leaves_sandbox justification offered_prefix",
    toolcell.Audio: "audio_url",
    toolcell.CallContext: "call_id cell_id context cancelled",
    toolcell.CellInfo: "cell_id running observed pending_calls usage",
    toolcell.Elicitation: "server_label message form url",
    toolcell.Image: "image_url detail",
    toolcell.Observation: "status cause cell_id items error notifications notes elapsed_ms usage",
    toolcell.ProgramResult: "status result media",
    toolcell.SandboxStatus: "backend bubblewrap passed_over hides_state_folder warnings",
    toolcell.Text: "text",
    toolcell.TokenRequest: "server_label rejected_token scope",
    toolcell.Tool: "name execute description parameters output_schema needs_approval max_running_calls defer_loading",
    toolcell.Usage: "wall_ms cpu_ms calls",
}


def add(a: int, b: int) -> int:
    """Adds."""
    return a + b


def test_types_gain_fields_only_at_the_end():
    for kind, names in FIELDS.items():
        assert [field.name for field in dataclasses.fields(kind)][: len(names.split())] == names.split()
    assert {"CheckpointStore", "OutputItem", "Question", "SessionOptions", "ToolFormat"} <= set(dir(toolcell))


def test_run_with_the_defaults_of_the_package():
    async def chart():
        return toolcell.image(b"\1\2\3", "image/png", detail="low")

    def fail():
        raise toolcell.ToolcellError("mine", "no")

    code = "image(await tools.chart()); await tools.fail().catch((e) => console.log(e.code)); 1 + 2"
    streamed = []
    seen = toolcell.run(code, tools=[chart, fail], context=None, on_output=streamed.append)
    picture = toolcell.Image("data:image/png;base64,AQID", "low")
    assert seen.items == streamed == [picture, toolcell.Text("mine"), toolcell.Text("3")]
    assert toolcell.blocking.run("1").text == toolcell.blocking.default_host.run("1").text == "1"


def test_every_option_of_a_session_a_tool_and_a_request(tmp_path, caplog):
    @toolcell.tool(name="refund", description="Refunds.", needs_approval=True, max_running_calls=1, defer_loading=False)
    def pay_back(call: toolcell.CallContext) -> str:
        return f"for {call.context}"

    events = []
    options = toolcell.SessionOptions(
        tools=[pay_back, toolcell.Tool(name="echo", execute=lambda arguments, call: arguments)],
        format="chat",
        mixed=False,
        functions_only=True,
        on_approval=lambda request, call: toolcell.Approval(request.tool == "refund", scope="script"),
        on_questions=lambda questions, call: {questions[0]["id"]: "yes"},
        on_elicitation=lambda request, call: False,
        get_mcp_token=lambda request, call: None,
        on_event=events.append,
        trace_content=False,
        declarations=[],
        workspace=tmp_path,
        time_zone="Asia/Tokyo",
        metadata={"user": "ann"},
        store={"kept": 1},
    )
    code = """text([await tools.refund({}), await tools.echo({a: load("kept")}), new Date(0).getHours()]);
        const options = [{label: "yes", description: "d"}];
        text(await tools.request_user_input({questions: [{id: "q", header: "h", question: "?", options}]}))"""
    host = toolcell.blocking.Host(command=[os.environ["TOOLCELL_PROGRAM"]], env=os.environ)
    with host, host.session(**options) as session:
        seen = session.exec(
            code, context="ann", metadata={"turn": 1}, on_output=None, yield_time_ms="forever", max_output_tokens=1000
        )
        assert isinstance(session, toolcell.blocking.Session)
        assert host.pid > 0
    assert seen.text == '["for ann",{"a":1},9]\n{"answers":{"q":{"answers":["yes"]}}}'
    assert (events[0]["type"], events[0]["metadata"]) == ("cell_started", {"user": "ann", "turn": 1})
    assert not caplog.records


def test_every_method_of_a_host_and_a_session():
    async def converse():
        async with toolcell.Host() as host, host.session() as session:
            assert (await host.run("1")).text == "1"
            assert isinstance(await host.session(), toolcell.Session)
            await session.add_tools([add])
            assert (await session.model_tools("anthropic", mixed=True))[-1]["name"] == "add"
            block = {"type": "tool_use", "id": "t", "name": "add", "input": {"a": 1, "b": 2}}
            answer = await session.answer(block, format="anthropic")
            assert (answer.output["tool_use_id"], answer.result["value"]) == ("t", 3)
            assert await session.remove_tools("add") == ["add"]
            await session.import_store({"a": 1})
            assert await session.export_store() == {"a": 1}
            assert await session.sandbox_status() is None

            cell_id = (await session.exec(SLEEPER)).cell_id
            assert (await session.cells())[0].cell_id == cell_id
            assert (await session.terminate(cell_id)).status == "terminated"
            cell_id = (await session.exec(SLEEPER)).cell_id
            await session.interrupt()
            assert (await session.wait(cell_id)).status == "terminated"
            await session.close()
            assert session.closed
            await host.close()

    asyncio.run(converse())
    methods = """model_tools answer exec wait terminate run_program add_tools remove_tools export_store import_store
        cells sandbox_status interrupt close closed"""
    assert set(methods.split()) <= set(dir(toolcell.blocking.Session))


def test_programs_and_errors():
    saved = []

    class Store:
        def load(self, program_id):
            return saved

        async def save(self, program_id, checkpoint):
            saved.append(checkpoint)

    which = toolcell.Tool(name="which", execute=lambda arguments, call: call.context)
    with toolcell.blocking.Host() as host:
        for attempt in ["first", "second"]:
            session = host.session(tools=[which])
            ended = session.run_program("text(await tools.which())", id="p", store=Store(), context=attempt)
            assert (ended.status, ended.result) == ("completed", "first")
        with pytest.raises(toolcell.ToolcellError) as refused:
            host.session().run_program("other", id="p", store=Store(), metadata={})
    assert refused.value.code == "changed_code"
    with pytest.raises(toolcell.ProcessError) as failed:
        toolcell.blocking.Host(command=["sh", "-c", "read line; echo why >&2; exit 7"]).session()
    assert (failed.value.code, failed.value.exit_code, failed.value.stderr.strip()) == ("process_failed", 7, "why")


def check_adapter(code_mode, **own_options):
    with toolcell.blocking.Host() as host:
        with code_mode([], host=host, max_conversations=1, on_approval=None, **own_options) as tools:
            assert [tool.name for tool in tools] == ["exec", "wait"]
        code_mode([], host=host, **own_options).close()


def test_the_adapter_for_openai_agents():
    from toolcell.openai_agents import code_mode

    check_adapter(code_mode, hooks=None)


def test_the_adapter_for_langchain():
    from toolcell.langchain import code_mode

    check_adapter(code_mode, middleware=[])
