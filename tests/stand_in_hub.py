"""As much of the Hub as pushing and downloading need, on the loopback address."""

import base64
import hashlib
import json
import os
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_API = re.compile(r"/api/(?P<kind>model|dataset)s/(?P<name>[^/]+/[^/]+)(?:/(?P<action>\w+).*)?")
_FILE = re.compile(r"/(?:datasets/)?(?P<name>[^/]+/[^/]+)/resolve/[^/]+/(?P<path>.+)")


class Repository:
    def __init__(self, private):
        self.private, self.files = private, {}

    @property
    def commit(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        body, repositories = self.rfile.read(int(self.headers["Content-Length"])), self.server.repositories
        self.server.requests.append(self.path)
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            name, prefix = f"{asked['organization']}/{asked['name']}", "datasets/" * (asked.get("type") == "dataset")
            status = 409 if name in repositories else 200
            repositories.setdefault(name, Repository(asked.get("private") or asked.get("visibility") == "private"))
            return self.reply({"url": f"{self.server.address}/{prefix}{name}"}, status)
        found = _API.fullmatch(urlsplit(self.path).path)
        if not found:
            return self.reply({})
        if found["action"] == "preupload":
            files = json.loads(body)["files"]
            return self.reply({"files": [f | {"uploadMode": "regular", "shouldIgnore": False} for f in files]})
        repository = repositories[found["name"]]
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                repository.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del repository.files[line["value"]["path"]]
        self.reply({"commitUrl": f"{self.server.address}/{found['name']}/commit/1", "commitOid": repository.commit})

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        found = _API.fullmatch(path) or _FILE.fullmatch(path)
        repository = found and self.server.repositories.get(found["name"])
        if not repository:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        commit, files = repository.commit, repository.files
        if found.re is _FILE and found["path"] in files:
            data = files[found["path"]]
            return self.reply(data, ETag=hashlib.sha1(data).hexdigest(), X_Repo_Commit=commit)
        if found.re is _FILE or "additional_chat_templates" in path:
            return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        if found["action"] == "tree":
            entries = ((name, len(data), hashlib.sha1(data).hexdigest()) for name, data in files.items())
            return self.reply([{"type": "file", "path": name, "size": size, "oid": oid} for name, size, oid in entries])
        siblings = [{"rfilename": name} for name in files]
        self.reply({"id": found["name"], "sha": commit, "private": repository.private, "siblings": siblings})

    do_HEAD = do_GET


@contextmanager
def stand_in_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.repositories, server.requests, server.address = {}, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def environment(hub, home):
    """For a process that knows only this Hub, and has an empty cache."""
    others = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    return others | {"HF_ENDPOINT": hub.address, "HF_HOME": str(home), "HF_TOKEN": "hf_none", "HF_HUB_DISABLE_XET": "1"}
