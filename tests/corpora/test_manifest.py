import json
import unicodedata

import numpy as np
import openpyxl
import pytest

import signscribe
from helpers import random_clip, rows_of
from signscribe import SignscribeError
from signscribe.corpora.manifest import read_manifest

HEADER = ["path", "text", "signer", "split"]
ROWS = [
    ["clips/불.npy", "집에 불이 났어요.", "01", "train"],
    ["clips/b.npy", "007", "01", "train"],
    ["clips/c.npy", "NA", "NA", "validation"],
    ["clips/d.npy", "null", "03", "test"],
    ["clips/e.npy", 'Help, "now"; please', "03", "test"],
]


def table(rows, separator=",", end="\n"):
    def cell(text):
        return '"' + text.replace('"', '""') + '"' if separator in text or '"' in text else text

    return "".join(separator.join(map(cell, row)) + end for row in rows)


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


CLEAN = table([HEADER, *ROWS])
VARIANTS = {
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": table([HEADER, *ROWS], "\t", "\r\n").encode("utf-16"),
    "cp949": CLEAN.encode("cp949"),
    "semicolons": table([HEADER, *ROWS], ";"),
    "separator hint": "sep=;\n" + table([HEADER, *ROWS], ";"),
    "tabs": table([HEADER, *ROWS], "\t"),
    "crlf": table([HEADER, *ROWS], end="\r\n"),
    "cr": table([HEADER, *ROWS], end="\r"),
    "headers": table([[" Path", "TEXT ", "Signer", "Split"], *ROWS]),
    "title": 'My "best" clips, 2026\n\n' + CLEAN,
    "blank rows": table([HEADER, [], *ROWS[:2], [""] * 4, *ROWS[2:], [" "]]),
    "other columns": table([["", "note", *HEADER, "note"], *(["1", "x", *row, "y"] for row in ROWS)]),
    "windows paths": CLEAN.replace("clips/", ".\\Clips\\"),
    "another machine": CLEAN.replace("clips/", "C:\\Users\\me\\clips\\"),
    "nfd": unicodedata.normalize("NFD", CLEAN),
    "split names": CLEAN.replace("validation", "Dev").replace(",train", ", TRAIN"),
    "json lines": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS),
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "clips").mkdir()
    for seed, row in enumerate(ROWS):
        np.save(tmp_path / row[0], random_clip("hands", 50, seed).xy)
    return tmp_path


def prepared(manifest, content=None, **options):
    if content is not None:
        manifest.write_bytes(content if isinstance(content, bytes) else content.encode())
    output = manifest.with_suffix(".corpus")
    signscribe.prepare("manifest", manifest, output, layout="hands", **options)
    return {split: rows_of(output, split) for split in signscribe.Corpus(output).files}


def test_labels_stay_text(folder):
    rows = [row for split in prepared(folder / "clean.csv", CLEAN).values() for row in split]
    assert [[row["text"], row["signer"]] for row in rows] == [row[1:3] for row in ROWS]
    assert [row["id"] for row in rows] == list("불bcde")


@pytest.mark.parametrize("name", [*VARIANTS, "xlsx"])
def test_a_manifest_as_people_save_it_gives_the_same_corpus(folder, name):
    if name == "xlsx":
        workbook(folder / "saved.xlsx", [["My clips"], [], HEADER, *ROWS])
        found = prepared(folder / "saved.xlsx")
    else:
        found = prepared(folder / "saved.csv", VARIANTS[name])
    assert found == prepared(folder / "clean.csv", CLEAN)


def test_file_names_in_nfd_are_found(folder):
    expected = prepared(folder / "clean.csv", CLEAN)
    (folder / ROWS[0][0]).rename(folder / unicodedata.normalize("NFD", ROWS[0][0]))
    assert prepared(folder / "again.csv", CLEAN) == expected


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("불", "cp949"),
        ("집 불", "cp949"),
        ("똠방각하", "cp949"),
        ("It’s hot", "cp1252"),
        ("Grüße für dich", "cp1252"),
        ("café", "cp1252"),
        ("é", "utf-8"),
        ("привет", "utf-8"),
    ],
)
def test_a_few_characters_in_a_legacy_encoding(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(f"path,text\r\na.npy,book\r\nb.npy,{text}\r\n".encode(encoding))
    assert read_manifest(tmp_path / "a.csv").records[1].text == text


def test_an_encoding_can_be_named(tmp_path):
    (tmp_path / "a.csv").write_bytes("path,text\na.npy,привет\n".encode("cp1251"))
    assert read_manifest(tmp_path / "a.csv", encoding="cp1251").records[0].text == "привет"


def test_number_cells_of_a_workbook_are_labels(folder):
    workbook(folder / "a.xlsx", [["path", "text", "signer"], ["clips/b.npy", 0, 7], ["clips/c.npy", 1.5, 7]])
    assert [(row["text"], row["signer"]) for row in prepared(folder / "a.xlsx")["train"]] == [("0", "7"), ("1.5", "7")]


def test_several_references_and_glosses(folder):
    content = (
        'path,text,text_2,references,gloss\nclips/b.npy,one,two,three|one,A  B\nclips/c.npy,,,"[""x|y"", ""z""]",\n'
    )
    first, second = prepared(folder / "a.csv", content)["train"]
    assert (first["references"], first["gloss"]) == (["one", "three", "two"], "A B")
    assert (second["text"], second["references"]) == ("x|y", ["x|y", "z"])


def test_quotation_marks_that_are_part_of_the_text(folder):
    rows = prepared(folder / "a.tsv", 'path\ttext\nclips/b.npy\t"Help" she said\nclips/c.npy\ta 5" nail\n')["train"]
    assert [row["text"] for row in rows] == ['"Help" she said', 'a 5" nail']


def test_start_and_end_cut_the_recording(folder):
    content = "path;text;start;end\nclips/b.npy;a;0,4;0,8\nclips/b.npy;b;0:00:01.0;\nclips/b.npy;c;;0.2\n"
    rows, whole = prepared(folder / "a.csv", content)["train"], np.load(folder / "clips/b.npy")
    assert [row["id"] for row in rows] == ["b@0.4-0.8", "b@1-", "b@0-0.2"]
    for row, frames in zip(rows, (slice(10, 20), slice(25, 50), slice(5)), strict=True):
        np.testing.assert_array_equal(signscribe.Keypoints.from_row(row["keypoints"]).xy, whole[frames])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,label\nclips/b.npy,a\n", "no header row names the columns path and text or gloss"),
        ("path,text\nclips/b.npy,Help, please\n", "row 2: it has 3 cells"),
        ('path,text\nclips/b.npy,"Help\nclips/c.npy,me\n', "row 2: a quotation mark is not closed"),
        ("path,text,Text\nclips/b.npy,a,b\n", "text occurs twice"),
        ("path,text,split\nclips/b.npy,a,train\nclips/c.npy,a,\n", "row 3: the split ''"),
        ("path,text,start\nclips/b.npy,a,soon\n", "row 2: start is 'soon'"),
        ("path,text,start,end\nclips/b.npy,a,400,900\n", "Times are in seconds"),
        ("path,text,start,end\nclips/b.npy,a,1,0.5\n", "before it has begun"),
        ('{"path": "clips/b.npy", "text": "a"}\n{broken\n', "row 2: not valid JSON"),
        ("path,text\n", "no clips"),
        ("", "empty"),
    ],
)
def test_an_ambiguous_or_broken_manifest_gets_a_message(folder, content, message):
    with pytest.raises(SignscribeError, match=message):
        prepared(folder / "a.csv", content)
    assert not (folder / "a.corpus").exists()
