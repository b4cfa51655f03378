"""`publish`: models and corpora to the Hub, private unless asked, and with nothing that does not belong to them."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from signscribe.corpora import Corpus
from signscribe.corpora.storage import METADATA_FILE
from signscribe.errors import SignscribeError
from signscribe.pipelines import load_pipeline
from signscribe.pipelines.frontend import FRONTEND_FOLDER
from signscribe.training.cards import CARD_FILE, MODEL_LINE, write_card

_ALREADY_EXISTS = 409


def publish(
    folder: str | os.PathLike, repository: str, public: bool = False, overwrite: bool = False, token: str | None = None
) -> str:
    """Upload a checkpoint or a corpus, and return its address. An existing repository needs `overwrite`."""
    folder = Path(folder)
    if not folder.is_dir():
        raise SignscribeError(f"{folder}: no such folder. Name a model or a corpus.")
    if (folder / METADATA_FILE).exists():
        return _publish_corpus(Corpus(folder), repository, public, overwrite, token)
    # Saving the model afresh is what keeps out logs, optimiser state and whatever else lies in its folder.
    pipeline = load_pipeline(folder, device="cpu")
    with tempfile.TemporaryDirectory() as clean, _hub_errors(repository):
        pipeline.save_pretrained(clean)
        if (folder / CARD_FILE).exists():
            Path(clean, CARD_FILE).write_bytes((folder / CARD_FILE).read_bytes())
        else:
            write_card(Path(clean), pipeline.model, pipeline.processor)
        address = _claim(repository, "model", public, overwrite, token)
        upload_model(Path(clean), address.repo_id, token=token, commit_message="Upload the model")
    return str(address)


def upload_model(folder: Path, repository: str, **options: Any) -> Any:
    """One commit of the whole folder, whose card then names the repository."""
    card = folder / CARD_FILE
    card.write_text(card.read_text("utf-8").replace(MODEL_LINE, f'model = "{repository}"'), "utf-8")
    return _commit(repository, {file.relative_to(folder): file for file in folder.rglob("*")}, **options)


def _publish_corpus(corpus: Corpus, repository: str, public: bool, overwrite: bool, token: str | None) -> str:
    for split in corpus.files:
        corpus.split(split, [])  # refuses one that is not whole
    files = [*(file for files in corpus.files.values() for file in files), corpus.folder / CARD_FILE]
    files += (corpus.folder / FRONTEND_FOLDER).glob("*")
    contents: dict[Path, Any] = {file.relative_to(corpus.folder): file for file in files}
    # The notes of `prepare` may quote the paths that it was given.
    summary = {key: corpus.metadata["summary"][key] for key in ("splits", "signers", "layouts")}
    contents[Path(METADATA_FILE)] = json.dumps(corpus.metadata | {"summary": summary}, indent=1).encode()
    with _hub_errors(repository):
        address = _claim(repository, "dataset", public, overwrite, token)
        stale = _stale_shards(address.repo_id, contents, token) if overwrite else []
        _commit(address.repo_id, contents, stale, repo_type="dataset", token=token, commit_message="Upload the corpus")
    return str(address)


def _stale_shards(repository: str, contents: dict[Path, Any], token: str | None) -> list[str]:
    """Those of an earlier version, which a reader would take for more of the same split."""
    from huggingface_hub import list_repo_files

    there = map(Path, list_repo_files(repository, repo_type="dataset", token=token))
    return [path.as_posix() for path in there if path.match("data/*.parquet") and path not in contents]


def _claim(repository: str, kind: str, public: bool, overwrite: bool, token: str | None) -> Any:
    from huggingface_hub import create_repo, repo_info
    from huggingface_hub.errors import HfHubHTTPError

    try:
        return create_repo(repository, repo_type=kind, private=not public, token=token)
    except HfHubHTTPError as error:
        if error.response.status_code != _ALREADY_EXISTS:
            raise
    if not overwrite:
        raise SignscribeError(f"{repository} already exists on the Hub. Choose another name, or pass --overwrite.")
    address = create_repo(repository, repo_type=kind, private=not public, token=token, exist_ok=True)
    if not public and not repo_info(address.repo_id, repo_type=kind, token=token).private:
        raise SignscribeError(f"{repository} is public. Pass --public to upload there, or choose another name.")
    return address


def _commit(repository: str, contents: dict[Path, Any], deleted: list[str] | None = None, **options: Any) -> Any:
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, create_commit

    added = {path: source for path, source in contents.items() if isinstance(source, bytes) or source.is_file()}
    operations: list[Any] = [CommitOperationAdd(path.as_posix(), source) for path, source in added.items()]
    return create_commit(repository, operations + [CommitOperationDelete(path) for path in deleted or []], **options)


@contextmanager
def _hub_errors(repository: str) -> Iterator[None]:
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError
    from huggingface_hub.utils import httpx

    try:
        yield
    except (HfHubHTTPError, HFValidationError, httpx.HTTPError) as error:
        reason = " ".join(str(error).split())[:300]
        cure = "Check the name, the connection, and that you are logged in: hf auth login"
        raise SignscribeError(f"{repository} could not be published ({reason}). {cure}") from None
