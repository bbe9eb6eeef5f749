"""A model for OpenAI Agents that plays given turns."""

import json

import agents
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

# Without a processor the SDK uploads no trace.
agents.set_trace_processors([])


class ScriptedModel(agents.Model):
    """A turn is a script, or a tool's name and arguments. After the last, it says `done`."""

    def __init__(self, *turns):
        self.turns = turns
        self.outputs = []

    async def get_response(self, system_instructions, input, model_settings, tools, *arguments, **keywords):
        self.tools = tools
        self.outputs = [item["output"] for item in input if item.get("type") == "function_call_output"]
        turn = len(self.outputs)
        if turn < len(self.turns):
            name, given = (
                ("exec", {"code": self.turns[turn]}) if isinstance(self.turns[turn], str) else self.turns[turn]
            )
            item = ResponseFunctionToolCall(
                type="function_call", call_id=f"c{turn}", name=name, arguments=json.dumps(given)
            )
        else:
            content = [ResponseOutputText(type="output_text", text="done", annotations=[])]
            item = ResponseOutputMessage(id="m", type="message", role="assistant", status="completed", content=content)
        return agents.ModelResponse(output=[item], usage=agents.Usage(), response_id=None)

    def stream_response(self, *arguments, **keywords):
        raise NotImplementedError
