"""The KETI Korean sign language corpus, with KETI's GKSL glosses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from signscribe.corpora.paths import find_files, fold, walk
from signscribe.corpora.records import AI_HUB, Annotations, Record
from signscribe.corpora.splitting import shuffled
from signscribe.errors import SignscribeError, unknown_name
from signscribe.keypoints.readers import KEYPOINT_SUFFIXES
from signscribe.text.files import tidy
from signscribe.text.tables import Columns, MissingColumnsError, Row, column_name, read_sheets, read_table
from signscribe.video import IMAGE_SUFFIXES, VIDEO_SUFFIXES

_SIGNER, _VIEW, _TYPE, _FILE, _TEXT = map(
    column_name, ("언어 제공자 ID", "방향", "타입(단어/문장)", "파일명", "한국어")
)
_COLUMNS = Columns(*((name,) for name in (_SIGNER, _VIEW, _TYPE, _FILE, _TEXT)))
_GKSL_GLOSS = column_name("Gloss level Korean Sign Language (GKSL) sentence")
_GKSL_TEXT = column_name("Word level Korean Language (WKL) sentence")
_VIEWS = {"front": "정면", "side": "측면", "left": "좌측면", "right": "우측면"}
_TYPES = {"words": ["단어"], "sentences": ["문장"], "both": ["단어", "문장"]}
_CLIP_NAME = re.compile(r"keti_sl_(?:res_)?\d+")
_CREDIT = "The KETI sign language dataset (Ko et al. 2018), under AI Hub's terms."


def read_keti(
    source: Path,
    *,
    text_only: bool = False,
    items: str = "both",
    views: Sequence[str] = (),
    responders: bool = False,
    test_signers: Sequence[str] = (),
    gksl: Path | None = None,
    media: Path | None = None,
) -> Annotations:
    """Read the workbooks and CSV files under `source`.

    Args:
        items: `words`, `sentences` or `both`.
        views: of `front`, `side`, `left` and `right`; by default all.
        responders: also take the 387 clips of emergency responders' phrases.
        test_signers: their IDs; by default the one with the highest number.
        gksl: GKSL3k_original.csv, for glosses and paraphrases.
        media: where the videos or OpenPose folders are; by default under `source`.
    """
    if items not in _TYPES:
        raise unknown_name("choice of items", items, _TYPES)
    wanted_views = {_view(view) for view in _listed(views)}
    clips: dict[str, Record] = {}
    words = set()
    for where, row in _annotation_rows(source):
        name = Path(row[_FILE]).stem
        responder = "_RES_" in name.upper()
        if not name or tidy(row[_TYPE]) not in _TYPES[items] or (responder and not responders):
            continue
        if wanted_views and tidy(row[_VIEW]) not in wanted_views:
            continue
        # The responders' numbers restart at 1, and would collide with the signers of 2017.
        signer = f"responder-{row[_SIGNER]}" if responder else row[_SIGNER]
        record = Record(name, signer=signer if signer.strip(".") else None, text=tidy(row[_TEXT]) or None, where=where)
        earlier = clips.setdefault(name, record)
        if (earlier.text, earlier.signer) != (record.text, record.signer):
            raise SignscribeError(
                f"{earlier.where} and {where} disagree about {name}. Name the one file that you mean."
            )
        if tidy(row[_TYPE]) == "단어":
            words.add(name)
    if not clips:
        raise SignscribeError(f"{source}: no clip is of the chosen items and views.")
    records, note = _split([clips[name] for name in sorted(clips)], _listed(test_signers))
    annotations = Annotations(records, [note], _CREDIT, AI_HUB, fps=30.0)
    if gksl is not None:
        _add_glosses(annotations, Path(gksl), words)
    if not text_only:
        _add_media(annotations, Path(media) if media else source if source.is_dir() else source.parent)
    return annotations


def _listed(values: str | Sequence[object]) -> list[str]:
    joined = values if isinstance(values, str) else ",".join(map(str, values))
    return [value.strip() for value in joined.split(",") if value.strip()]


def _view(name: str) -> str:
    if name.lower() not in _VIEWS and tidy(name) not in _VIEWS.values():
        raise unknown_name("view", name, _VIEWS)
    return _VIEWS.get(name.lower(), tidy(name))


def _annotation_rows(source: Path) -> Iterator[tuple[str, dict[str, str]]]:
    tables: dict[str, list[Row]] = {}
    for path in find_files(source, [".xlsx", ".csv"]):
        try:
            if path.suffix.lower() == ".csv":
                tables[str(path)] = read_table(path, _COLUMNS)
            else:  # the sheet ID holds the signers' real names
                sheets = read_sheets(path, _COLUMNS, skip=lambda name: name.strip().upper() == "ID")
                tables |= {f"{path}, sheet {name}": rows for name, rows in sheets.items()}
        except MissingColumnsError:
            if source.is_file() or "annotation" in path.name.lower():
                raise
    if not tables:
        raise SignscribeError(f"{source}: none of KETI's annotation workbooks or CSV files is there.")
    return ((f"{where}, row {number}", row) for where, rows in tables.items() for number, row in rows)


def _split(records: list[Record], test_signers: list[str]) -> tuple[list[Record], str]:
    signers = {record.signer for record in records if record.signer}
    for signer in test_signers:
        if signer not in signers:
            raise unknown_name("test signer", signer, signers)
    numbered = [signer for signer in signers if signer.isdigit()]
    test_signers = test_signers or ([max(numbered, key=int)] if numbered and len(signers) > 1 else [])
    others = [record for record in records if record.signer not in test_signers]
    # The views of one performance stay together, or validation would show the training clips from the side.
    takes = shuffled(list({f"{record.signer}|{record.text}" for record in others}))
    validation = set(takes[: round(len(takes) / 10)])

    def split_of(record: Record) -> str:
        if record.signer in test_signers:
            return "test"
        return "validation" if f"{record.signer}|{record.text}" in validation else "train"

    note = (
        "KETI has no published split. This is the paper's scheme: unseen test signers "
        f"({', '.join(test_signers) or 'none'}), and a tenth of the others' performances for validation, "
        "whose signers are thus seen in training."
    )
    return [replace(record, split=split_of(record)) for record in records], note


def _letters(text: str) -> str:
    return re.sub(r"\W", "", tidy(text))


def _add_glosses(annotations: Annotations, gksl: Path, words: set[str]) -> None:
    """Sentences with the same glosses are paraphrases. A word is its own gloss."""
    path = next((file for file in find_files(gksl, [".csv"]) if gksl.is_file() or "gksl" in file.name.lower()), gksl)
    glosses, paraphrases = {}, defaultdict(list)
    for _, row in read_table(path, Columns(("dataset",), (_GKSL_GLOSS,), (_GKSL_TEXT,))):
        if row["dataset"] == "KETI-Emergency":
            glosses[_letters(row[_GKSL_TEXT])] = tidy(row[_GKSL_GLOSS])
            paraphrases[tidy(row[_GKSL_GLOSS])].append(tidy(row[_GKSL_TEXT]))
    unmatched = set()
    for index, record in enumerate(annotations.records):
        text = record.text or ""
        if record.id in words:
            annotations.records[index] = replace(record, gloss=text.replace(" ", "-") or None)
        elif gloss := glosses.get(_letters(text)):
            others = tuple(dict.fromkeys(other for other in paraphrases[gloss] if _letters(other) != _letters(text)))
            annotations.records[index] = replace(record, gloss=gloss, references=others)
        else:
            unmatched.add(text)
    annotations.credit += " Glosses and paraphrases: KETI's GKSL dataset, CC BY-NC-SA 4.0."
    if unmatched:
        annotations.notes.append(
            f"GKSL has no glosses for {len(unmatched)} of the sentences, such as: {min(unmatched)}"
        )


def _add_media(annotations: Annotations, root: Path) -> None:
    """Match by the clip's name alone, since files are often converted and their folders renamed."""
    if not root.is_dir():
        raise SignscribeError(f"{root}: no such folder.")
    keypoints: dict[str, Path] = {}
    videos: dict[str, Path] = {}
    for folder, names in walk(root):
        if clip := _CLIP_NAME.match(fold(folder.name)):
            if any(name.endswith(".json") for name in names):
                keypoints.setdefault(clip[0], folder)
            elif any(Path(name).suffix.lower() in IMAGE_SUFFIXES for name in names):
                videos.setdefault(clip[0], folder)
        for path in (folder / name for name in sorted(names) if not name.endswith(".json")):
            if _CLIP_NAME.fullmatch(fold(path.stem)) and path.suffix.lower() in KEYPOINT_SUFFIXES | VIDEO_SUFFIXES:
                (videos if path.suffix.lower() in VIDEO_SUFFIXES else keypoints).setdefault(fold(path.stem), path)
    if not keypoints and not videos:
        raise SignscribeError(f"{root}: no KETI video or OpenPose folder is there. Pass --media or --text-only.")
    for index, record in enumerate(annotations.records):
        found = keypoints.get(fold(record.id)) or videos.get(fold(record.id))
        problem = None if found else f"no video or OpenPose folder of that name is under {root}"
        annotations.records[index] = replace(record, source=found and found.absolute(), problem=problem)
