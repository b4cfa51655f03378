"""AI Hub's Korean sign language corpus of keypoints."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from signscribe.corpora.paths import walk
from signscribe.corpora.records import AI_HUB, Annotations, Record
from signscribe.errors import SignscribeError, unknown_name
from signscribe.text.files import read_text, tidy

_CLIP_NAME = re.compile(r"NIA_SL_(?:WORD|SEN|FS)\d+_(?P<signer>(?:REAL|SYN|CROWD)\d+)_(?P<view>[FUDLR])")
_VIEWS = {"front": "F", "up": "U", "down": "D", "left": "L", "right": "R"}
_LABEL_SUFFIX = "_morpheme.json"


def read_aihub(source: Path, *, text_only: bool = False, views: Sequence[str] = ()) -> Annotations:
    """Pair each keypoint folder under `source` with its `<clip>_morpheme.json`, wherever under `source` that lies."""
    if not source.is_dir():
        raise SignscribeError(f"{source}: no such folder.")
    names = [name.strip().lower() for name in (views if isinstance(views, str) else ",".join(views)).split(",") if name]
    for name in names:
        if name not in _VIEWS:
            raise unknown_name("view", name, _VIEWS)
    folders: dict[str, Path] = {}
    labels: dict[str, Path] = {}
    for folder, files in walk(source.absolute()):
        if _CLIP_NAME.fullmatch(folder.name):
            folders[folder.name] = folder
        labels |= {name.removesuffix(_LABEL_SUFFIX): folder / name for name in files if name.endswith(_LABEL_SUFFIX)}
    records = []
    for name in sorted(labels if text_only else folders):
        match = _CLIP_NAME.fullmatch(name)
        if match is None or (names and match["view"] not in map(_VIEWS.get, names)):
            continue
        # The five views show one performance, so any view's labels serve.
        label_file = next(
            (labels[other] for view in (name[-1], *"FUDLR") if (other := name[:-1] + view) in labels), None
        )
        gloss, problem = _glosses(label_file) if label_file else (None, f"no {name}{_LABEL_SUFFIX} is under {source}")
        clip = None if text_only else folders[name]
        records.append(Record(name, signer=match["signer"], gloss=gloss, source=clip, problem=problem))
    if not records:
        raise SignscribeError(f"{source}: no clip with a name such as NIA_SL_WORD1506_REAL01_F is there.")
    return Annotations(
        records, credit="AI Hub's Korean sign language corpus, under AI Hub's terms.", about=AI_HUB, fps=30.0
    )


def _glosses(path: Path) -> tuple[str | None, str | None]:
    """The glosses in order of time, or the problem."""
    try:
        signs = sorted(json.loads(read_text(path))["data"], key=lambda sign: float(sign["start"]))
        names = [tidy(str(attribute["name"])).replace(" ", "-") for sign in signs for attribute in sign["attributes"]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        return None, f"{path} is not a label file with data, start, attributes and name ({error!r})"
    return " ".join(filter(None, names)) or None, None
