import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from datasets import load_dataset
from huggingface_hub import HfApi

import signscribe
from helpers import rows_of


def stand_in_for_the_hub(folder):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, reply = self.rfile.read(int(self.headers["Content-Length"])), {}
            if "/preupload/" in self.path:
                files = json.loads(body)["files"]
                reply = {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]}
            elif "/commit/" in self.path:
                for file in (line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"):
                    (folder / file["path"]).parent.mkdir(parents=True, exist_ok=True)
                    (folder / file["path"]).write_bytes(base64.b64decode(file["content"]))
                reply = {"commitUrl": f"http://{self.headers['Host']}/datasets/me/signs/commit/1", "commitOid": "1"}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    return HTTPServer(("127.0.0.1", 0), Handler)


def test_what_is_pushed_to_the_hub_opens_as_the_same_corpus(tmp_path):
    signscribe.prepare("synthetic", None, tmp_path / "corpus", clips=24, workers=1)
    with stand_in_for_the_hub(tmp_path / "hub") as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        api = HfApi(endpoint=f"http://127.0.0.1:{server.server_port}", token="none")
        api.upload_folder(repo_id="me/signs", repo_type="dataset", folder_path=tmp_path / "corpus")
        server.shutdown()
    received = load_dataset(str(tmp_path / "hub"), split="test", cache_dir=str(tmp_path / "cache"))
    assert received.to_list() == rows_of(tmp_path / "corpus", "test")
