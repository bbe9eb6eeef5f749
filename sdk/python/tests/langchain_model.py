"""A model for LangChain that plays given turns."""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_function


class ScriptedModel(BaseChatModel):
    """A turn is a script, a tool's name and arguments, or a list of those. After the last, it says `done`."""

    turns: tuple
    tools: list
    outputs: list

    def __init__(self, *turns):
        super().__init__(turns=turns, tools=[], outputs=[])

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **keywords):
        self.tools = [convert_to_openai_function(tool) for tool in tools]
        return self

    def _generate(self, messages, *arguments, **keywords):
        self.outputs = [message for message in messages if isinstance(message, ToolMessage)]
        turn = sum(1 for message in messages if getattr(message, "tool_calls", None))
        moves = self.turns[turn] if turn < len(self.turns) else []
        calls = [
            _call(f"c{turn}{n or ''}", move) for n, move in enumerate(moves if isinstance(moves, list) else [moves])
        ]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else "done", tool_calls=calls))])


def _call(id, move):
    name, arguments = ("exec", {"code": move}) if isinstance(move, str) else move
    return {"id": id, "name": name, "args": arguments}
