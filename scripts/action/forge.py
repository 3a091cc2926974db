"""A stand-in for GitHub's comments on one pull request. It writes its address and them to a folder."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

FOLDER = Path(sys.argv[1])
ISSUES = "/repos/shed/tools/issues"
# A full page of other people's comments, each of which copies the marker.
COMMENTS: list[dict[str, object]] = [
    {"id": number, "user": {"type": "User"}, "body": "<!-- specrev review --> mine"}
    for number in range(100)
]


def save() -> None:
    (FOLDER / "comments.json").write_text(json.dumps(COMMENTS))


class Forge(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        address = urlsplit(self.path)
        if address.path != f"{ISSUES}/7/comments":
            self.reply(403, {})
            return
        page = int(parse_qs(address.query)["page"][0])
        self.reply(200, COMMENTS[(page - 1) * 100 : page * 100])

    def do_POST(self) -> None:
        self.store(len(COMMENTS), f"{ISSUES}/7/comments")

    def do_PATCH(self) -> None:
        number = int(self.path.rsplit("/", 1)[1])
        self.store(number, f"{ISSUES}/comments/{number}")

    def store(self, number: int, path: str) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if self.path != path or self.headers["Authorization"] != "Bearer token":
            self.reply(403, {})
            return
        COMMENTS[number : number + 1] = [{"id": number, "user": {"type": "Bot"}, "body": body}]
        save()
        self.reply(200, COMMENTS[number])

    def reply(self, status: int, value: object) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    save()
    server = HTTPServer(("127.0.0.1", 0), Forge)
    (FOLDER / "address").write_text(f"http://127.0.0.1:{server.server_port}")
    server.serve_forever()
