"""A model for LangChain that plays given turns."""

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_function


class ScriptedModel(BaseChatModel):
    """A turn is a script, or a tool's name and arguments. After the last, it says `done`."""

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
        turn, message = len(self.outputs), AIMessage("done")
        if turn < len(self.turns):
            name, given = (
                ("exec", {"code": self.turns[turn]}) if isinstance(self.turns[turn], str) else self.turns[turn]
            )
            message = AIMessage("", tool_calls=[{"id": f"c{turn}", "name": name, "args": given}])
        return ChatResult(generations=[ChatGeneration(message=message)])
