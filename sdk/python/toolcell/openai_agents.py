"""Code mode for OpenAI Agents: `Agent(name="shop", tools=code_mode([list_orders, refund]))`."""

from __future__ import annotations

import copy
import dataclasses
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import agents
from agents.agent_tool_state import consume_agent_tool_run_result, get_agent_tool_state_scope
from agents.tool import (
    default_tool_error_function,
    invoke_function_tool,
    resolve_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from openai.types.responses import ResponseFunctionToolCall

from ._adapter import (
    MAX_CONVERSATIONS,
    CodeModeTools,
    Conversations,
    FatalCallError,
    id_of,
    plain_text,
    refusal,
    unusable,
)
from ._caller import resolved
from ._errors import ToolcellError
from ._loop_thread import await_on_thread
from ._tools import Tool
from ._types import CallContext, Image, JsonObject

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import blocking
    from ._options import Settings

__all__ = ["code_mode"]

_HONOURED_FIELDS = {
    "name",
    "description",
    "params_json_schema",
    "on_invoke_tool",
    "strict_json_schema",
    "is_enabled",
    "tool_input_guardrails",
    "tool_output_guardrails",
    "needs_approval",
    "timeout_seconds",
    "timeout_behavior",
    "timeout_error_function",
}


def code_mode(
    tools: Iterable[agents.Tool],
    *,
    hooks: agents.RunHooks[Any] | None = None,
    host: blocking.Host | None = None,
    max_conversations: int = MAX_CONVERSATIONS,
    **options: Unpack[Settings],
) -> CodeModeTools[agents.Tool]:
    """Returns `exec` and `wait`, whose scripts call `tools` under the same guards as a model's own calls.

    Runs with the same `RunConfig.group_id` share a session. A run without one has a session of its own.

    Args:
        tools: Function tools. A tool that needs approval is put to `on_approval`.
        hooks: The hooks that you give the runner, which tells tools nothing of them, if they are to see scripts' calls.
        host: The default is one process that the whole application shares.
        max_conversations: How many keep their sessions. Past it, the idle one that was used longest ago loses its own.
        options: As for a session. `CallContext.context` is the `ToolContext` of the model's call of `exec`.

    Raises:
        TypeError: A script cannot call one of the tools, or not without evading a guard.
    """
    nested = [_NestedTool(_checked(tool), hooks) for tool in tools]
    enabled = [one.as_tool() for one in nested if one.tool.is_enabled is not False]
    conversations = Conversations(host, enabled, options, max_conversations)
    return CodeModeTools(conversations, lambda declaration: _model_tool(declaration, conversations))


def _checked(tool: agents.Tool) -> agents.FunctionTool:
    if not isinstance(tool, agents.FunctionTool):
        raise unusable(getattr(tool, "name", repr(tool)), "which is not a function tool")
    # A later release of the SDK may add a guard.
    for field in dataclasses.fields(tool):
        known = field.name in _HONOURED_FIELDS or field.name.startswith("_")
        if not known and getattr(tool, field.name) and getattr(tool, field.name) != field.default:
            raise unusable(tool.name, f"whose {field.name} this adapter does not know")
    return tool


class _NestedTool:
    """Does for a script's call what the runner does for a model's."""

    def __init__(self, tool: agents.FunctionTool, run_hooks: agents.RunHooks[Any] | None) -> None:
        self.tool = tool
        self._run_hooks = run_hooks
        # The SDK returns a failure as a text, which a script would take for a result. This copy raises it instead.
        self._raising = set_function_tool_failure_error_function(copy.copy(tool), None)
        self._raising.timeout_behavior = "raise_exception"

    def as_tool(self) -> Tool:
        return Tool(
            name=self.tool.name,
            description=self.tool.description,
            parameters=_with_optional_defaults(self.tool.params_json_schema),
            needs_approval=False if self.tool.needs_approval is False else self._needs_approval,
            execute=self._execute,
        )

    async def _needs_approval(self, arguments: JsonObject, call: CallContext) -> bool:
        context, agent = self._context_for(arguments, call)
        await self._check_allowed(context, agent)
        if context.is_tool_approved(self.tool.name, call.call_id):
            return False
        setting = self.tool.needs_approval
        return bool(await resolved(setting(context, arguments, call.call_id)) if callable(setting) else setting)

    async def _execute(self, arguments: JsonObject, call: CallContext) -> object:
        context, agent = self._context_for(arguments, call)
        await self._check_allowed(context, agent)
        with agents.function_span(self.tool.name) as span:
            try:
                output = await self._run_guarded(context, agent)
            except ToolcellError:
                raise
            except Exception as error:
                # A tripwire, or a failure of a guardrail or hook, ends the run.
                raise FatalCallError from error
            if context.run_config and context.run_config.trace_include_sensitive_data:
                span.span_data.input, span.span_data.output = context.tool_arguments, output
        return _script_value(output)

    def _context_for(self, arguments: JsonObject, call: CallContext) -> tuple[ToolContext[Any], agents.Agent[Any]]:
        tool_call = ResponseFunctionToolCall(
            type="function_call", call_id=call.call_id, name=self.tool.name, arguments=json.dumps(arguments)
        )
        context = ToolContext.from_agent_context(call.context, call.call_id, tool_call)
        if not isinstance(context.agent, agents.Agent):
            raise refusal("exec must be called by an agent's runner")
        return context, context.agent

    async def _check_allowed(self, context: ToolContext[Any], agent: agents.Agent[Any]) -> None:
        name, enabled = self.tool.name, self.tool.is_enabled
        if not (await resolved(enabled(context, agent)) if callable(enabled) else enabled):
            raise refusal(f"{name} is not enabled in this run")
        if context.is_tool_approved(name, context.tool_call_id) is False:
            raise refusal(f"{name} has been rejected for this run")
        if isinstance(agent.tool_use_behavior, dict) and name in agent.tool_use_behavior["stop_at_tool_names"]:
            raise refusal(f"{name} ends the run, so a script cannot call it")

    async def _run_guarded(self, context: ToolContext[Any], agent: agents.Agent[Any]) -> object:
        for before in self.tool.tool_input_guardrails or ():
            verdict = await before.run(agents.ToolInputGuardrailData(context, agent))
            _enforce(verdict, agents.ToolInputGuardrailTripwireTriggered(before, verdict))
        all_hooks = [hooks for hooks in (self._run_hooks, agent.hooks) if hooks]
        for hooks in all_hooks:
            await hooks.on_tool_start(context, agent, self.tool)

        output, failed = await self._invoke(context)

        for after in self.tool.tool_output_guardrails or ():
            verdict = await after.run(agents.ToolOutputGuardrailData(context, agent, output))
            _enforce(verdict, agents.ToolOutputGuardrailTripwireTriggered(after, verdict))
        for hooks in all_hooks:
            await hooks.on_tool_end(context, agent, self.tool, output)
        if failed:
            raise ToolcellError("tool_failed", output)
        return output

    async def _invoke(self, context: ToolContext[Any]) -> tuple[Any, bool]:
        """Returns the tool's result, or the text that it has for its failure, and whether it failed."""
        tool = self.tool
        try:
            output = await invoke_function_tool(
                function_tool=self._raising, context=context, arguments=context.tool_arguments
            )
        except agents.ToolTimeoutError as error:
            if tool.timeout_behavior == "raise_exception":
                raise
            describe = tool.timeout_error_function
            return await resolved(describe(context, error)) if describe else str(error), True
        except Exception as error:
            describe = resolve_function_tool_failure_error_function(tool)
            if describe is None:
                raise
            # The default text asks the model to try again, which is for the script to decide.
            is_default = describe is default_tool_error_function
            return str(error) if is_default else await resolved(describe(context, error)), True

        if context.tool_call:
            run = consume_agent_tool_run_result(context.tool_call, scope_id=get_agent_tool_state_scope(context))
            if run and run.interruptions:
                raise refusal(f"the agent behind {tool.name} needs an approval, which it cannot ask of a script")
        return output, False


def _enforce(verdict: agents.ToolGuardrailFunctionOutput, tripwire: agents.AgentsException) -> None:
    if verdict.behavior["type"] == "reject_content":
        raise refusal(verdict.behavior["message"])
    if verdict.behavior["type"] != "allow":
        raise tripwire


def _with_optional_defaults(schema: JsonObject) -> JsonObject:
    """The SDK lists every parameter as required, for the provider's strict mode, though the tool has its defaults."""

    def is_optional(field: JsonObject) -> bool:
        return "default" in field or {"type": "null"} in field.get("anyOf", ())

    fields = schema.get("properties", {})
    return schema | {"required": [name for name in schema.get("required", ()) if not is_optional(fields.get(name, {}))]}


def _script_value(output: object) -> object:
    """Turns the SDK's forms of text and image into those that scripts know."""
    match output:
        case agents.ToolOutputText():
            return output.text
        case agents.ToolOutputImage(image_url=str(url)) | {"type": "image", "image_url": str(url)}:
            return Image(url)
        case list():
            return [_script_value(part) for part in output]
    return output


def _model_part(part: JsonObject) -> agents.ToolOutputText | agents.ToolOutputImage | agents.ToolOutputFileContent:
    if part["type"] == "text":
        return agents.ToolOutputText(text=part["text"])
    url = f"data:{part['mimeType']};base64,{part['data']}"
    if part["type"] == "image":
        return agents.ToolOutputImage(image_url=url)
    return agents.ToolOutputFileContent(file_data=url, filename="audio")


def _model_tool(declaration: JsonObject, conversations: Conversations) -> agents.Tool:
    name = declaration["name"]

    async def invoke(context: ToolContext[Any], arguments: str) -> object:
        call = {"type": "function_call", "call_id": context.tool_call_id, "name": name, "arguments": arguments}
        group_id = context.run_config.group_id if context.run_config else None
        # Each call has a context of its own, and those of one run share their `usage`.
        result = await await_on_thread(conversations.answer(group_id or id_of(context.usage), call, context))
        return plain_text(result) or [_model_part(part) for part in result["content"]]

    return agents.FunctionTool(
        name=name,
        description=declaration["description"],
        params_json_schema=declaration["inputSchema"],
        on_invoke_tool=invoke,
        strict_json_schema=False,
    )
