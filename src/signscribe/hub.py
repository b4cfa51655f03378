"""How saved objects name their classes, and who may see them on the Hub."""

import os
from pathlib import Path
from typing import Any

_MODULE = "signscribe_classes"
_SOURCE = '''"""Lets `trust_remote_code=True` find the classes in the installed signscribe package."""

import signscribe


def __getattr__(name):
    return getattr(signscribe, name)
'''


def class_reference(instance: object) -> str:
    """An entry of an `auto_map`. For a user's subclass it names our class, which is the one that others have."""
    ours = next(cls for cls in type(instance).__mro__ if cls.__module__.startswith("signscribe."))
    return f"{_MODULE}.{ours.__name__}"


class Shareable:
    """For models, tokenizers and processors. It comes before the class of transformers among the bases."""

    def save_pretrained(self, save_directory: str | os.PathLike, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("push_to_hub"):
            kwargs.setdefault("private", True)
        saved = super().save_pretrained(os.fspath(save_directory), *args, **kwargs)  # type: ignore[misc]
        Path(save_directory, f"{_MODULE}.py").write_text(_SOURCE)
        return saved

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, **kwargs: Any) -> Any:
        """A new repository is private unless `private=False`."""
        return super().push_to_hub(repo_id, private=private is not False, **kwargs)  # type: ignore[misc]

    def _upload_modified_files(self, working_dir: str | os.PathLike, *args: Any, **kwargs: Any) -> Any:
        Path(working_dir, f"{_MODULE}.py").write_text(_SOURCE)
        return super()._upload_modified_files(working_dir, *args, **kwargs)  # type: ignore[misc]

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Loading with `trust_remote_code` calls this, after which saving would copy our source into checkpoints."""
