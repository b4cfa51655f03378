"""Errors that the user can cure. The command line prints them without a traceback."""

import difflib
import importlib.util
from collections.abc import Iterable


class SignscribeError(ValueError):
    """Bad input or a bad setting. The message names the cause and the cure."""


class SetupError(SignscribeError):
    """The fault lies with the installation or the command, not with one clip, so skipping clips would not help."""


class MissingExtraError(SetupError, ImportError):
    """A feature needs an optional dependency."""


def require_extra(module: str, extra: str, purpose: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise MissingExtraError(f"{purpose} needs {module}. In signscribe's folder, run: pip install '.[{extra}]'")


def unknown_name(kind: str, name: str, known: Iterable[str]) -> SignscribeError:
    """The error for a name that is not among `known`, with the nearest match."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(name, choices, n=3)
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    listing = f" Choose from: {', '.join(choices)}." if len(choices) <= 40 else ""
    return SignscribeError(f"Unknown {kind} {name!r}.{hint}{listing}")
