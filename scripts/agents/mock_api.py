"""A loopback server that speaks as much of each vendor's API as the vendor's coding CLI needs."""

import json
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Request:
    """One call to the model."""

    path: str
    body: Json
    authorization: str

    @property
    def text(self) -> str:
        """Every string that the call holds."""
        return "\n".join(strings(self.body))

    @property
    def effort(self) -> str:
        """The reasoning effort that it asks for, if any."""
        body = self.body
        thinking = body.get("generationConfig", {}).get("thinkingConfig", {})
        settings = {**body.get("output_config", {}), **body.get("reasoning", {}), **thinking}
        return str(settings.get("effort") or settings.get("thinkingLevel", "")).lower()

    @property
    def tool_result(self) -> str:
        """What the CLI's last tool gave the model."""
        body = self.body
        turns = body.get("messages", []) + body.get("contents", [])
        blocks = [block for turn in turns for block in turn.get("content") or turn.get("parts", [])]
        for block in reversed(blocks + body.get("input", [])):
            kind = block.get("type", "") if isinstance(block, dict) else ""
            if kind.endswith(("tool_result", "call_output")) or "functionResponse" in block:
                return "\n".join(strings(block))
        return ""


@dataclass
class Say:
    text: str
    # Whether the stream breaks off, without its stop reason.
    is_dropped: bool = False
    is_cut_off: bool = False


@dataclass
class Use:
    tool: str
    arguments: Json | str


@dataclass
class Reject:
    status: int
    message: str


Move = Say | Use | Reject


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def anthropic_events(move: Say | Use, call_id: str) -> list[Json]:
    block: Json
    if isinstance(move, Say):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": move.text}
    else:
        block = {"type": "tool_use", "id": f"toolu_{call_id}", "name": move.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
    usage = {"input_tokens": 900, "output_tokens": 40}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "mock"}
    stop = {"stop_reason": "end_turn" if isinstance(move, Say) else "tool_use"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_events(move: Say | Use, call_id: str) -> list[Json]:
    item: Json
    if isinstance(move, Say):
        content = [{"type": "output_text", "text": move.text}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        call = {"call_id": f"call_{call_id}", "name": move.tool, "input": move.arguments}
        item = {"type": "custom_tool_call", **call}
    usage = {"input_tokens": 900, "output_tokens": 40, "total_tokens": 940}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id, "usage": usage}},
    ]


def gemini_events(move: Say | Use) -> list[Json]:
    part: Json
    end = {"finishReason": "STOP"}
    if isinstance(move, Say):
        part = {"text": move.text}
        end = {} if move.is_dropped else {"finishReason": "MAX_TOKENS"} if move.is_cut_off else end
    else:
        part = {"functionCall": {"name": move.tool, "args": move.arguments}}
    usage = {"promptTokenCount": 900, "candidatesTokenCount": 40, "totalTokenCount": 940}
    candidate = {"content": {"role": "model", "parts": [part]}, **end}
    return [{"candidates": [candidate], "usageMetadata": usage}]


class MockApi(ThreadingHTTPServer):
    """Records each call to the model, and answers it as `play` says."""

    def __init__(self, play: Callable[[Request], Move]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.play = play
        self.requests: list[Request] = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: MockApi

    def do_GET(self) -> None:
        self.send(404, "application/json", "{}")

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        if not path.endswith(("/messages", "/responses", "enerateContent")):
            return self.do_GET()
        request = Request(path, json.loads(body), self.headers.get("authorization", ""))
        self.server.requests.append(request)
        call_id = str(len(self.server.requests))
        try:
            move = self.server.play(request)
        except (AssertionError, LookupError, StopIteration, ValueError) as error:
            # Any other answer would have the CLI try again for minutes.
            traceback.print_exc()
            move = Reject(400, f"the mock failed: {error!r}")
        if isinstance(move, Reject):
            error_body = {"error": {"code": move.status, "message": move.message}}
            return self.send(move.status, "application/json", json.dumps(error_body))
        if path.endswith("/messages"):
            events = anthropic_events(move, call_id)
        elif path.endswith("/responses"):
            events = openai_events(move, call_id)
        else:
            events = gemini_events(move)
        if path.endswith(":generateContent"):
            return self.send(200, "application/json", json.dumps(events[0]))
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        frames = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events)]
        self.send(200, "text/event-stream", "".join(frames))

    def send(self, status: int, content_type: str, text: str) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
