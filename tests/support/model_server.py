"""An OpenAI-compatible server on the loopback, with the faults that the real ones have.

It answers chat, embeddings, images, files and batches. Its models are functions that tests replace.
"""

import base64
import hashlib
import io
import json
import random
import threading
import time
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit

KEY = "test-key-of-the-local-server"
PRICED = ("/v1/chat/completions", "/v1/embeddings", "/v1/images/generations")


def error(status, code, message, kind="invalid_request_error", **headers):
    content = {"error": {"message": message, "type": kind, "param": None, "code": code}}
    return status, content, {name.replace("_", "-"): value for name, value in headers.items()}


FAULTS = {
    "rate_limit": error(429, "rate_limit_exceeded", "Slow down.", "requests", retry_after_ms="5"),
    "daily_limit": error(429, "rate_limit_exceeded", "Tomorrow.", "requests", retry_after="7200"),
    "overloaded": error(503, "server_is_overloaded", "Busy.", "server_error", retry_after_ms="5"),
    "quota": error(429, "credit_balance_exhausted", "No credit is left.", "insufficient_quota"),
    "blocked": error(400, "moderation_blocked", "The safety system rejected the request."),
    "too_long": error(400, 400, "The request exceeds the context.", "exceed_context_size_error"),
    "unsupported": error(400, "unsupported_value", "'temperature' is not supported."),
    "detail": (400, {"detail": f"No such model for {KEY}."}, {}),
    "html": (200, b"<html>Sign in to the network</html>", {}),
    "redirect": (307, {}, {"Location": "/v1/elsewhere"}),
}
"""Also "dropped": the work is done and billed, and the connection closes without an answer."""


def small_picture(body):
    from PIL import Image

    file = io.BytesIO()
    Image.frombytes("RGB", (16, 16), random.randbytes(768)).resize((96, 96)).save(file, "PNG")
    return file.getvalue()


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, *, remember=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.chat = lambda body: "50"
        """Gives the text, or a dict with any of content, refusal and finish_reason."""
        self.embed = lambda text: [byte - 128 for byte in hashlib.sha256(text.encode()).digest()]
        self.draw = small_picture
        """Gives an image's bytes, or None to block the prompt."""
        self.faults = []
        """Served to the next priced calls, in order. None lets one through."""
        self.faults_at = {}
        """The same for other calls, by "POST /v1/batches" and the like."""
        self.received, self.remember = [], remember
        self.billed = self.running = self.most_running = 0
        self.tokens = [0, 0]
        self.delay = 0
        self.files, self.batches = {}, {}
        self.polls_a_batch = 1
        self.endings = []
        """How the next batches end: "expired" or "cancelled" (half done), or a failure's code."""
        self.batch_limits = (50_000, 200_000_000)
        self.lock, self.ids = threading.RLock(), count(1)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client that is killed leaves broken pipes."""

    def environment(self):
        return {"FACETALLY_SERVER_TEST": self.address, "FACETALLY_KEY_TEST": KEY}

    def configure(self, monkeypatch):
        for name, value in self.environment().items():
            monkeypatch.setenv(name, value)

    def priced(self, path, body):
        """Status, content and headers; None to hang up."""
        with self.lock:
            if self.remember:
                self.received.append((path, body))
            fault = self.faults.pop(0) if self.faults else None
            self.running += 1
            self.most_running = max(self.most_running, self.running)
        try:
            if self.delay:
                time.sleep(self.delay)
            if fault in FAULTS:
                return FAULTS[fault]
            if not body.get("model"):
                return error(400, "missing_required_parameter", "Name a model.")
            answer = (self._chat, self._embeddings, self._images)[PRICED.index(path)](body)
            return None if fault == "dropped" else answer
        finally:
            with self.lock:
                self.running -= 1

    def _bill(self, prompt, reply):
        with self.lock:
            self.billed += 1
            self.tokens = [self.tokens[0] + prompt, self.tokens[1] + reply]

    def _chat(self, body):
        said = self.chat(body)
        said = {"content": said} if isinstance(said, str) else said
        text, finish = said.get("content"), said.get("finish_reason", "stop")
        limit = body.get("max_completion_tokens", body.get("max_tokens"))
        if limit and text and len(text) > 4 * limit:
            text, finish = text[: 4 * limit], "length"
        tokens = len(body["messages"][-1]["content"]) // 4 + 7, max(1, len(text or "") // 4)
        self._bill(*tokens)
        message = {"role": "assistant", "content": text, "refusal": said.get("refusal")}
        content = {
            "id": f"chatcmpl-{next(self.ids)}",
            "object": "chat.completion",
            "model": f"{body['model']}-dated",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]},
        }
        return 200, content, {}

    def _embeddings(self, body):
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        tokens = sum(len(text) // 4 + 1 for text in texts)
        if not all(texts) or len(texts) > 2048 or tokens > 300_000:
            return error(400, None, "The input is empty or too large.")
        self._bill(tokens, 0)
        data = [
            {"index": at, "embedding": list(map(float, self.embed(text)))[: body.get("dimensions")]}
            for at, text in enumerate(texts)
        ]
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        return 200, {"data": data[::-1], "model": body["model"], "usage": usage}, {}

    def _images(self, body):
        if unknown := body.keys() & {"response_format", "style", "seed"}:
            return error(400, "unknown_parameter", f"Unknown parameter: '{min(unknown)}'.")
        if (picture := self.draw(body)) is None:
            return FAULTS["blocked"]
        self._bill(10, 270)
        data = [{"b64_json": base64.b64encode(picture).decode()}]
        return 200, {"data": data, "usage": {"input_tokens": 10, "output_tokens": 270}}, {}

    def other(self, method, url, content_type, raw):
        with self.lock:
            waiting = self.faults_at.get(f"{method} {url.path}")
            if (fault := waiting.pop(0) if waiting else None) in FAULTS:
                return FAULTS[fault]
            match method, url.path.split("/")[2:]:
                case "POST", ["files"]:
                    content = self._upload(content_type, raw)
                case "GET", ["files", name, "content"]:
                    content = self.files.get(name)
                case "DELETE", ["files", name]:
                    content = self.files.pop(name, None) and {"id": name, "deleted": True}
                case "POST", ["batches"]:
                    content = self._submit(json.loads(raw))
                case "GET", ["batches"]:
                    content = self._list(parse_qs(url.query))
                case "GET", ["batches", name] if name in self.batches:
                    content = self._poll(self.batches[name])
                case _:
                    content = None
            if fault == "dropped":
                return None
            return error(404, None, "Not found.") if content is None else (200, content, {})

    def _keep(self, content):
        self.files[name := f"file-{next(self.ids)}"] = content
        return name

    def _upload(self, content_type, raw):
        form = BytesParser().parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + raw)
        fields = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in form.get_payload()
        }
        return {"id": self._keep(fields["file"])} if fields["purpose"] == b"batch" else None

    def _submit(self, body):
        if body["input_file_id"] not in self.files or body["completion_window"] != "24h":
            return None
        name = f"batch_{next(self.ids)}"
        self.batches[name] = {**body, "id": name, "status": "validating", "polls": 0}
        return self.batches[name]

    def _list(self, query):
        names = list(self.batches)[::-1]
        names = names[names.index(query["after"][0]) + 1 :] if "after" in query else names
        page = [self.batches[name] for name in names[:2]]  # Short, so that clients must page.
        return {"data": page, "has_more": len(names) > 2, "last_id": page and page[-1]["id"]}

    def _poll(self, batch):
        batch["polls"] += 1
        if batch["status"] not in ("validating", "in_progress"):
            return batch
        if batch["polls"] <= self.polls_a_batch:
            return batch.update(status="in_progress") or batch
        return self._end(batch, self.endings.pop(0) if self.endings else "completed")

    def _end(self, batch, ending):
        raw = self.files[batch["input_file_id"]]
        lines = [json.loads(line) for line in raw.splitlines()]
        if len(lines) > self.batch_limits[0] or len(raw) > self.batch_limits[1]:
            ending = "too_large"
        if len({line["custom_id"] for line in lines}) < len(lines):
            ending = "duplicate_custom_id"
        if {line["url"] for line in lines} != {batch["endpoint"]}:
            ending = "mismatched_url"
        if ending not in ("completed", "expired", "cancelled"):
            errors = {"data": [{"code": ending, "message": f"The batch failed: {ending}."}]}
            return batch.update(status="failed", errors=errors) or batch
        random.shuffle(lines)
        files = {"output_file_id": [], "error_file_id": []}
        for at, line in enumerate(lines):
            result = {"custom_id": line["custom_id"], "response": None, "error": None}
            if ending != "completed" and at % 2:
                status, result["error"] = 0, {"code": f"batch_{ending}", "message": "Not run."}
            else:
                status, content, _ = self.priced(line["url"], line["body"])
                result["response"] = {"status_code": status, "body": content}
            files["output_file_id" if status == 200 else "error_file_id"].append(json.dumps(result))
        for field, results in files.items():
            batch[field] = self._keep("\n".join(results).encode() + b"\n") if results else None
        return batch.update(status=ending) or batch


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != f"Bearer {KEY}":
            answer = error(401, "invalid_api_key", f"Incorrect: {self.headers['Authorization']}")
        elif self.path in PRICED:
            answer = self.server.priced(self.path, json.loads(raw))
        else:
            url = urlsplit(self.path)
            answer = self.server.other(self.command, url, self.headers["Content-Type"], raw)
        if answer is None:
            self.close_connection = True
            return
        status, content, headers = answer
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_DELETE = do_POST
