"""Code mode for LangChain: `create_agent(model, code_mode(tools, middleware=guards), middleware=guards)`."""

from __future__ import annotations

import contextlib
import contextvars
import dataclasses
import functools
import json
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import pydantic_core
from langchain.agents import middleware as builtin
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.messages.tool import ToolOutputMixin
from langchain_core.runnables import ensure_config
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.tools import tool as as_base_tool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt import ToolNode, ToolRuntime

from ._adapter import MAX_CONVERSATIONS, CodeModeTools, Conversations, id_of, plain_text, refusal, unusable
from ._caller import application_loop, call_function
from ._errors import ToolcellError
from ._loop_thread import await_on_thread, block_on
from ._signature import result_type_of
from ._tools import Tool
from ._types import CallContext, Image, JsonObject

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import blocking
    from ._options import Settings

__all__ = ["code_mode"]

Middleware: TypeAlias = AgentMiddleware[Any, Any, Any]

_MODEL_HOOKS = ("before_model", "after_model", "wrap_model_call")
"""They can hide a tool from the model, or change its calls and results, and a script's calls never reach them."""

_NO_GUARD_OF_TOOLS = (
    builtin.ContextEditingMiddleware,
    builtin.LLMToolSelectorMiddleware,
    builtin.ModelCallLimitMiddleware,
    builtin.ModelFallbackMiddleware,
    builtin.ModelRetryMiddleware,
    builtin.SummarizationMiddleware,
    builtin.TodoListMiddleware,
)

_CONVERSATION = "toolcell_conversation"
"""Names a result's session in its `response_metadata`, which no model reads."""

_returned: contextvars.ContextVar[list[object]] = contextvars.ContextVar("toolcell_returned")
"""What the present call's tool has returned, before LangChain made a text of it."""


def code_mode(
    tools: Iterable[BaseTool | Callable[..., Any]],
    *,
    middleware: Sequence[Middleware],
    host: blocking.Host | None = None,
    max_conversations: int = MAX_CONVERSATIONS,
    **options: Unpack[Settings],
) -> CodeModeTools[BaseTool]:
    """Returns `exec` and `wait`, whose scripts call `tools` under the same guards as a model's own calls.

    Runs with the same `thread_id` share a session. A run without one goes on in the session whose results its
    messages have, or else has a new one.

    Args:
        tools: As for `create_agent`.
        middleware: The agent's own, or `[]`. The agent shows it only the call of `exec`, so it is applied to the
            script's calls here. The tools of a `HumanInTheLoopMiddleware` are put to `on_approval`.
        host: The default is one process that the whole application shares.
        max_conversations: How many keep their sessions. Past it, the idle one that was used longest ago loses its own.
        options: As for a session. `CallContext.context` is the `ToolRuntime` of the model's call of `exec`.

    Raises:
        TypeError: A script cannot call one of the tools, or not without evading a guard.
    """
    given = [tool if isinstance(tool, BaseTool) else as_base_tool(tool) for tool in tools]
    node = ToolNode(
        [_with_json_results(tool) for tool in given],
        wrap_tool_call=_chain(middleware, "wrap_tool_call"),
        awrap_tool_call=_chain(middleware, "awrap_tool_call"),
    )
    nested = [_nested_tool(tool, node, middleware) for tool in given]
    conversations = Conversations(host, nested, options, max_conversations)
    return CodeModeTools(conversations, lambda declaration: _model_tool(declaration, conversations))


def _overrides(middleware: Middleware, hook: str) -> bool:
    return any(getattr(type(middleware), name) is not getattr(AgentMiddleware, name) for name in (hook, f"a{hook}"))


def _needs_approval(name: str, middleware: Middleware) -> bool:
    """Raises if the middleware may guard the tool in a way that cannot be applied to a script's calls."""
    # A subclass may do anything, so the types must be exactly these.
    if type(middleware) is builtin.HumanInTheLoopMiddleware:
        review = middleware.interrupt_on.get(name)
        if review and "approve" not in review["allowed_decisions"]:
            raise unusable(name, "whose calls a reviewer may only edit or reject")
        return review is not None
    if type(middleware) is builtin.ToolCallLimitMiddleware:
        if middleware.tool_name in (None, name):
            raise unusable(name, f"whose calls {middleware.name} would not count")
    elif type(middleware) is builtin.PIIMiddleware:
        if middleware.apply_to_tool_results:
            raise unusable(name, f"whose results {middleware.name} would not see")
    elif type(middleware) not in _NO_GUARD_OF_TOOLS and any(_overrides(middleware, hook) for hook in _MODEL_HOOKS):
        raise TypeError(
            f"{middleware.name} would not see a script's calls of {name}. If it guards that tool, give the tool to the "
            "agent beside code mode. If it guards none, leave it out of code_mode's middleware."
        )
    return False


def _chain(middleware: Sequence[Middleware], hook: str) -> Any:
    """One wrapper of tool calls that applies all of them, the first outermost, as `create_agent` does."""
    wrappers = [getattr(one, hook) for one in middleware if _overrides(one, "wrap_tool_call")]

    def wrap(request: object, handler: Callable[[object], object]) -> object:
        for wrapper in reversed(wrappers):
            handler = functools.partial(lambda wrapper, inner, request: wrapper(request, inner), wrapper, handler)
        return handler(request)

    return wrap if wrappers else None


def _with_json_results(tool: BaseTool) -> BaseTool:
    """A copy that returns a model or dataclass as JSON would have it. LangChain would write it as its `repr`."""

    def convert(returned: Any) -> object:
        has_artifact = tool.response_format == "content_and_artifact" and isinstance(returned, tuple)
        content = returned[0] if has_artifact else returned
        if not isinstance(content, str | ToolOutputMixin):
            content = pydantic_core.to_jsonable_python(content, fallback=str)
        _returned.get().append(content)
        return (content, *returned[1:]) if has_artifact else content

    run, arun = tool._run, tool._arun  # noqa: SLF001

    @functools.wraps(run)
    def converting_run(*arguments: object, **keywords: object) -> object:
        return convert(run(*arguments, **keywords))

    @functools.wraps(arun)
    async def converting_arun(*arguments: object, **keywords: object) -> object:
        return convert(await arun(*arguments, **keywords))

    copy = tool.model_copy()
    vars(copy).update(_run=converting_run, _arun=converting_arun)
    return copy


def _nested_tool(tool: BaseTool, node: ToolNode, middleware: Sequence[Middleware]) -> Tool:
    if tool.return_direct:
        raise unusable(tool.name, "whose result ends the run")
    approvals = [_needs_approval(tool.name, one) for one in middleware]
    parameters = convert_to_openai_function(tool)["parameters"]
    # Only the application may fill these in.
    injected = () if isinstance(tool.args_schema, dict) else tool.get_input_schema().model_fields.keys() - tool.args

    async def execute(arguments: JsonObject, call: CallContext) -> object:
        runtime: ToolRuntime[Any, Any] = call.context
        arguments = {name: value for name, value in arguments.items() if name not in injected}
        tool_call = {"type": "tool_call", "id": call.call_id, "name": tool.name, "args": arguments}
        request = {"__type": "tool_call_with_context", "tool_call": tool_call, "state": runtime.state}
        returned: list[object] = []
        _returned.set(returned)
        # Tools and middleware may have only the form, sync or async, in which the agent was invoked.
        invoke = node.ainvoke if application_loop.get() else node.invoke
        try:
            update = await call_function(invoke, request, runtime.config)
        except GraphBubbleUp as error:
            # Resuming would run the script again from its start, with all its earlier calls.
            raise refusal(f"{tool.name} interrupts the agent, so a script cannot call it") from error
        if not isinstance(update, dict):
            raise ToolcellError("tool_failed", f"{tool.name} ran, but a script cannot apply the Command it returned")
        return _script_value(update["messages"][0], returned)

    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    return Tool(
        name=tool.name,
        description=tool.description,
        parameters=parameters,
        output_schema=result_type_of(function)[1] if function and tool.response_format == "content" else None,
        needs_approval=any(approvals),
        execute=execute,
    )


def _script_value(message: ToolMessage, returned: list[object]) -> object:
    """The value in a tool's message. It is read from the message, since middleware may have changed that."""
    if message.status == "error":
        raise ToolcellError("tool_failed", message.text)
    if isinstance(message.content, list):
        return [_script_part(part) for part in message.content]
    if returned and not isinstance(returned[-1], str | ToolOutputMixin):
        with contextlib.suppress(ValueError):
            return _script_part(json.loads(message.content))
    return message.content


def _script_part(part: object) -> object:
    """Turns LangChain's forms of an image into the one that scripts know."""
    match part:
        case {"type": "image", "base64": str(data), "mime_type": str(media_type)}:
            return Image(f"data:{media_type};base64,{data}")
        case {"type": "image", "url": str(url)} | {"type": "image_url", "image_url": {"url": str(url)}}:
            return Image(url)
    return part


def _model_part(part: JsonObject) -> JsonObject:
    if part["type"] == "text":
        return {"type": "text", "text": part["text"]}
    return {"type": part["type"], "base64": part["data"], "mime_type": part["mimeType"]}


def _conversation_in(state: Any) -> str:
    """The id that the last result in a state's messages was marked with, or a new one."""
    messages = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
    if not isinstance(messages, list) or not messages:
        raise TypeError("a graph whose state has no `messages` must be given a thread_id for code mode")
    for message in reversed(messages):
        if isinstance(message, ToolMessage) and _CONVERSATION in message.response_metadata:
            return str(message.response_metadata[_CONVERSATION])
    # The calls of one turn come from the same message.
    return id_of(messages[-1])


def _model_tool(declaration: JsonObject, conversations: Conversations) -> BaseTool:
    name = declaration["name"]

    async def answer(runtime: ToolRuntime, arguments: JsonObject) -> ToolMessage:
        call = {"type": "function_call", "call_id": runtime.tool_call_id, "name": name, "arguments": arguments}
        # The config of this very call, so that callbacks see the script's calls as its children.
        context = dataclasses.replace(runtime, config=ensure_config())
        thread_id = runtime.config["configurable"].get("thread_id")
        # Messages may come from a client, which must not be able to name another user's thread.
        marked = _conversation_in(runtime.state) if thread_id is None else None
        result = await conversations.answer((thread_id, marked), call, context)
        return ToolMessage(
            plain_text(result) or [_model_part(part) for part in result["content"]],
            name=name,
            tool_call_id=runtime.tool_call_id,
            status="error" if result.get("isError") else "success",
            response_metadata={_CONVERSATION: marked} if marked else {},
        )

    def run(runtime: ToolRuntime, **arguments: object) -> ToolMessage:
        return block_on(answer(runtime, arguments))

    async def arun(runtime: ToolRuntime, **arguments: object) -> ToolMessage:
        return await await_on_thread(answer(runtime, arguments))

    return StructuredTool(
        name=name,
        description=declaration["description"],
        args_schema=declaration["inputSchema"],
        func=run,
        coroutine=arun,
    )
