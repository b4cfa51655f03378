"""The web app. It answers on 127.0.0.1 alone, reports to nobody, and keeps no upload."""

import os
import signal
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from signscribe.app.examples import synthetic_examples
from signscribe.errors import SignscribeError

_MAX_UPLOAD = "4gb"


def serve(pipeline: Any, port: int = 7860, examples: Sequence[Path] = ()) -> None:
    """Run until interrupted. All of the app's files lie in one private folder, which goes with it."""
    with tempfile.TemporaryDirectory(prefix="signscribe-") as name:
        os.environ.update(GRADIO_TEMP_DIR=name, GRADIO_ANALYTICS_ENABLED="False")  # read when Gradio is imported
        from signscribe.app.page import page

        folder = Path(name)
        app = page(pipeline, folder, {path.name: path for path in examples} or synthetic_examples(pipeline, folder))
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            app.launch(
                server_name="127.0.0.1",
                server_port=port,
                share=False,
                quiet=True,
                prevent_thread_lock=True,
                max_file_size=_MAX_UPLOAD,
                run_history=False,
                ssr_mode=False,
                mcp_server=False,
                enable_monitoring=False,
                footer_links=[],
            )
        except OSError:
            raise SignscribeError(f"Port {port} is taken. Choose another with --port.") from None
        print(f"Open http://127.0.0.1:{port} in a browser. Ctrl+C stops the app.", flush=True)
        app.block_thread()
