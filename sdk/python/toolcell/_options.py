"""The keyword arguments of sessions and requests, and the defaults that suit an application."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._tools import Tool
from ._types import (
    Approval,
    ApprovalRequest,
    CallContext,
    Elicitation,
    JsonObject,
    MaybeAwaitable,
    OutputItem,
    Question,
    TokenRequest,
    ToolFormat,
)


class Settings(TypedDict, total=False):
    """The options that an adapter takes too. From `mcp_servers` on, they are those of docs/line-protocol.md."""

    on_approval: Callable[[ApprovalRequest, CallContext], MaybeAwaitable[bool | Approval]] | None
    """Without it, a call that needs approval is refused."""
    on_questions: Callable[[list[Question], CallContext], MaybeAwaitable[Mapping[str, str | Sequence[str]]]] | None
    """Offers `request_user_input`. Returns the chosen labels, or the user's words, by the id of each question."""
    on_elicitation: Callable[[Elicitation, CallContext], MaybeAwaitable[bool | JsonObject]] | None
    """Answers an MCP server with the values of its form, or with whether the user agrees. Without it, they decline."""
    get_mcp_token: Callable[[TokenRequest, CallContext], MaybeAwaitable[str | None]] | None
    """Gives the bearer token for one of the session's MCP servers over HTTP, or None if there is none."""
    on_event: Callable[[JsonObject], None] | None
    """Is given each event, as docs/events.md describes them. It must not block."""
    trace_content: bool
    """Puts source, arguments and results in OpenTelemetry spans, and results and output in events."""
    declarations: Iterable[JsonObject]
    """Tools that toolcell runs itself, written as in a `--tools` file: commands, OpenAPI specs and MCP servers."""
    workspace: str | os.PathLike[str] | None
    """A folder brings the tools for commands, patches and images. Without one there are none of them."""

    mcp_servers: Mapping[str, JsonObject]
    policy: JsonObject
    limits: Mapping[str, float]
    pacing: Mapping[str, float]
    sandbox: Literal["read-only", "workspace-write", "danger-full-access"] | JsonObject
    environment: JsonObject
    shell: JsonObject
    metadata: JsonObject
    store: JsonObject
    builtin_tools: bool | Sequence[str]
    tool_search: bool
    max_prompt_bytes: int | Literal["none"]
    lenient: bool
    print_last_expression: bool
    typescript: Literal["off", "fallback", "always"]
    time_zone: str
    locale: str
    max_output_tokens: int | Literal["none"]
    check_arguments: bool
    result_check: Literal["reject", "note", "off"]
    patch_backups: bool


class SessionOptions(Settings, total=False):
    """The keyword arguments of `Host.session`. Any other goes to toolcell as it is, which warns if it is unknown."""

    tools: Iterable[Tool | Callable[..., object]]
    format: ToolFormat
    """The provider's form for `model_tools` and `answer`. The default is `responses`."""
    mixed: bool
    """Lets the model call the scripts' tools directly, too."""
    functions_only: bool
    """Declares `exec` as a function, for servers that imitate Chat Completions and refuse custom tools."""


class RequestOptions(TypedDict, total=False):
    """The keyword arguments of `exec`, `wait` and `answer`."""

    context: Any
    """Anything. The functions that work for this request get it as `CallContext.context`."""
    metadata: JsonObject | None
    """Is on every event that the request causes."""
    on_output: Callable[[OutputItem], None] | None
    """Is given each output item as the script makes it. It must not block."""
    yield_time_ms: int | Literal["forever"] | None
    """How long to wait before answering that the script has `yielded`."""
    max_output_tokens: int | None


_LOCAL_OPTIONS = {
    "tools",
    "declarations",
    "on_approval",
    "on_questions",
    "on_elicitation",
    "get_mcp_token",
    "on_event",
    "trace_content",
}
_WORKSPACE_TOOLS = ["exec_command", "write_stdin", "shell", "apply_patch", "view_image"]


def open_fields(options: SessionOptions) -> JsonObject:
    """The fields of `toolcell.open`, but for the tools and events: the user's options over the defaults."""
    given = {name: value for name, value in options.items() if name not in _LOCAL_OPTIONS and value is not None}
    for name, value in given.items():
        if callable(value):
            raise TypeError(f"a session has no option {name!r} that takes a function")
    builtin_tools = _WORKSPACE_TOOLS.copy() if options.get("workspace") else []
    if options.get("on_questions"):
        builtin_tools.append("request_user_input")
    defaults = {
        "lenient": True,
        "print_last_expression": True,
        "result_check": "note",
        "max_prompt_bytes": 32768,
        "builtin_tools": builtin_tools,
        "model_tools": False,
        "approvals": "ask",
    }
    if options.get("get_mcp_token"):
        given["mcp_tokens"] = True
    return defaults | given
