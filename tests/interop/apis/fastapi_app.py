"""An ordinary FastAPI application, on a free port of loopback."""

import base64
import socket
from typing import Annotated

import uvicorn
from fastapi import FastAPI, Form, Header, HTTPException, Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

app = FastAPI(title="Tasks")


class Task(BaseModel):
    title: str
    due: str | None = None
    subtasks: list["Task"] = []


tasks: dict[str, Task] = {}


@app.put("/tasks/{key}", status_code=201)
def save_task(key: str, task: Task) -> Task:
    tasks[key] = task
    return task


@app.get("/tasks/")
def list_tasks(key: Annotated[list[str], Query()], x_trace: Annotated[str | None, Header()] = None) -> list[str]:
    if missing := [each for each in key if each not in tasks]:
        raise HTTPException(404, f"no {missing[0]}")
    return [f"{x_trace}: {tasks[each].title}" for each in key]


@app.post("/greeting", response_class=PlainTextResponse)
def greet(name: Annotated[str, Form()]) -> str:
    return f"Hello, {name}"


@app.get("/logo", response_class=Response, responses={200: {"content": {"image/png": {}}}})
def get_logo() -> Response:
    return Response(base64.b64decode(PIXEL), media_type="image/png")


listener = socket.create_server(("127.0.0.1", 0))
print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
