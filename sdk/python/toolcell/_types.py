"""The plain data that crosses the package's interface."""

import threading
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

T = TypeVar("T")
MaybeAwaitable: TypeAlias = T | Awaitable[T]
JsonObject: TypeAlias = dict[str, Any]

ToolFormat: TypeAlias = Literal["responses", "chat", "anthropic", "mcp"]
"""The ways in which providers write down tools and their results."""

ImageDetail: TypeAlias = Literal["auto", "low", "high", "original"]


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Image:
    """A script's output, or a tool's result that a script can show to the model with `image(result)`."""

    image_url: str
    detail: ImageDetail = "high"


@dataclass(frozen=True)
class Audio:
    audio_url: str


OutputItem: TypeAlias = Text | Image | Audio


@dataclass(frozen=True)
class Usage:
    """What a script has used since it started."""

    wall_ms: float
    cpu_ms: float
    calls: int


@dataclass(frozen=True)
class Observation:
    """What a script has done since it was last observed."""

    status: Literal["completed", "failed", "yielded", "terminated", "refused"]
    """A script that has `yielded` is still running: `wait` for its `cell_id`."""
    cause: str
    """Why it did not complete, such as `syntax`, `script`, `tool`, `cpu` or `memory`; otherwise `none`."""
    cell_id: str
    items: list[OutputItem]
    error: str
    """Empty unless the script failed or was refused."""
    notifications: list[str]
    """What the script passed to `notify`."""
    notes: list[str]
    """toolcell's advice to the model."""
    elapsed_ms: float
    usage: Usage

    @property
    def text(self) -> str:
        """The text items, joined by newlines."""
        return "\n".join(item.text for item in self.items if isinstance(item, Text))


@dataclass(frozen=True)
class Answer:
    """The answer to one call that a model made."""

    output: Any
    """The whole item or block to give the provider. For `chat` it is a list of messages."""
    observation: Observation | None
    """For `exec` and `wait`."""
    result: JsonObject | None
    """For a direct call of a tool, or a call that could not be read: its `value` or `error`."""


@dataclass(frozen=True)
class CellInfo:
    """A script that is running, or whose result has not been collected."""

    cell_id: str
    running: bool
    observed: bool
    pending_calls: int
    usage: Usage


@dataclass(frozen=True)
class SandboxStatus:
    """What confines a session's commands."""

    backend: Literal["bubblewrap", "landlock"]
    bubblewrap: str
    passed_over: list[str]
    hides_state_folder: bool
    warnings: list[str]


@dataclass(frozen=True)
class CallContext:
    """What a function knows of the call that it works for. A tool gets it by having a parameter of this type."""

    call_id: str
    cell_id: str | None
    """None for a model's direct call, and in a program."""
    context: Any
    """The `context` that was passed to `exec`, `answer` or `run_program`. It never leaves this process."""
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Set when nobody waits for the result any more. An async function is also cancelled as any task is."""


@dataclass(frozen=True)
class ApprovalRequest:
    tool: str
    """As scripts spell it."""
    arguments: Any
    reason: str = ""
    commands: list[str] = field(default_factory=list)
    """The shell commands that the call would run."""
    paths: list[str] = field(default_factory=list)
    """The files that it would change."""
    leaves_sandbox: bool = False
    justification: str = ""
    """The model's own reason."""
    offered_prefix: list[str] | None = None
    """The leading words of the commands that `Approval.remember` would allow."""


@dataclass(frozen=True)
class Approval:
    approve: bool
    reason: str = ""
    """Shown to the script if the call is refused."""
    scope: Literal["call", "script", "session"] = "call"
    """How far an approval reaches: this call, or this tool for the rest of the script or session."""
    remember: bool = False


class Question(TypedDict):
    """One of the questions that a model puts to the user."""

    id: str
    header: str
    question: str
    options: list[dict[Literal["label", "description"], str]]


@dataclass(frozen=True)
class Elicitation:
    """An MCP server's question: a form to fill in, or an address to visit."""

    server_label: str
    message: str
    form: JsonObject | None = None
    url: str | None = None


@dataclass(frozen=True)
class TokenRequest:
    """An MCP server needs a bearer token: at its start, or because it has refused `rejected_token`."""

    server_label: str
    rejected_token: str | None = field(default=None, repr=False)
    scope: str | None = None
    """The scopes that the server asks for, separated by spaces."""


class CheckpointStore(Protocol):
    """Where programs keep their progress. Checkpoints hold the results of tools: never show one to a model."""

    def load(self, program_id: str, /) -> MaybeAwaitable[Iterable[JsonObject]]:
        """Returns all that has been saved for a program, in any order."""

    def save(self, program_id: str, checkpoint: JsonObject, /) -> MaybeAwaitable[object]:
        """The program goes on only when this has returned, so the checkpoint must then be durable."""


@dataclass(frozen=True)
class ProgramResult:
    status: Literal["completed", "incomplete"]
    result: str
    """The program's texts, joined by newlines, and then its error if it failed."""
    media: list[JsonObject] = field(default_factory=list)
    """Its images and audio, as input parts of the Responses API."""
