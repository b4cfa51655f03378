import json
import os
import shutil

import datasets
import numpy as np
import pytest

import signscribe
from helpers import frame_numbers, numbered_frames, random_clip, rows_of, snapshot, write_frames, write_video
from signscribe import Corpus, Keypoints, SignscribeError
from signscribe.corpora import corpus as corpus_module
from signscribe.corpora import writing
from signscribe.corpora.clips import ClipReader
from signscribe.video import Video


def manifest(folder, count=6, signers=0):
    lines = ["path,text,signer"]
    for index in range(count):
        np.save(folder / f"{index}.npy", random_clip("hands", 5, index).xy)
        lines.append(f"{index}.npy,word{index % 3},{f's{index % signers}' if signers else ''}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


def prepare(source, output, **options):
    return signscribe.prepare("manifest", source, output, **{"layout": "hands"} | options)


def test_plain_load_dataset_opens_and_streams_a_corpus(corpus, tmp_path):
    loaded = datasets.load_dataset(str(corpus), cache_dir=str(tmp_path))
    assert loaded.num_rows == {"train": 320, "validation": 60, "test": 100}
    row = loaded["test"][0]
    assert list(row) == ["id", "signer", "text", "references", "gloss", "keypoints"]
    assert (row["keypoints"]["layout"], row["keypoints"]["fps"]) == ("openpose137", 25)
    assert (
        next(iter(datasets.load_dataset(str(corpus), split="test", streaming=True)))
        == row
        == rows_of(corpus, "test")[0]
    )
    assert not set(loaded["test"]["signer"]) & {*loaded["train"]["signer"], *loaded["validation"]["signer"]}


def test_the_synthetic_corpus_follows_its_seed_and_says_what_it_is(tmp_path, corpus):
    for name, options in {"a": {}, "b": {}, "c": {"seed": 1, "language": "ko"}}.items():
        signscribe.prepare("synthetic", None, tmp_path / name, clips=24, workers=1, **options)
    first, same, other = (rows_of(tmp_path / name) for name in "abc")
    assert first == same
    assert other[0]["keypoints"] != first[0]["keypoints"] and other[0]["text"].endswith("요.")
    assert "synthetic" in (corpus / "README.md").read_text()
    assert len({gloss for row in rows_of(corpus) for gloss in row["gloss"].split()}) >= 30


def test_videos_folders_and_stretches_are_stored_in_the_corpus(tmp_path):
    raw, noise = tmp_path / "raw", list(np.random.default_rng(0).integers(0, 255, (4, 21, 33, 3), np.uint8))
    original = write_video(raw / "a.mp4", numbered_frames(50), options={"crf": "8"}).read_bytes()
    write_frames(raw / "b", noise)
    (raw / "m.csv").write_text("path,text,start,end\na.mp4,x,,\nb,y,,\na.mp4,z,1,1.2\n")
    prepare(raw / "m.csv", tmp_path / "corpus")
    shutil.rmtree(raw)
    loaded = datasets.load_dataset(str(tmp_path / "corpus"), split="train", cache_dir=str(tmp_path / "cache"))
    assert loaded.features["video"] == datasets.Video(decode=False)
    whole, folder, stretch = (row["video"]["bytes"] for row in loaded)
    assert whole == original
    np.testing.assert_array_equal(list(Video(folder).frames(25)), noise)
    assert frame_numbers(Video(stretch).frames(25)) == pytest.approx([25, 26, 27, 28, 29], abs=1)
    assert not any(str(tmp_path).encode() in content for content in snapshot(tmp_path / "corpus").values())


def test_unusable_clips_are_all_listed_and_stop_the_run(cli, tmp_path):
    source, output = manifest(tmp_path), tmp_path / "corpus"
    (tmp_path / "1.npy").unlink()
    np.save(tmp_path / "2.npy", np.ones((5, 75, 2)))
    np.save(tmp_path / "3.npy", np.zeros((5, 42, 2)))
    source.write_text(source.read_text().replace("4.npy,word1", "4.npy,"))
    command = ("prepare", "manifest", source, output, "--layout", "hands")
    lines = cli.fails(*command).splitlines()
    for index, reason in enumerate(["no such file", "75 points", "nobody", "neither text"], 1):
        [line] = [line for line in lines if line.startswith(f"  {index} (")]
        assert f"row {index + 2}" in line and str(tmp_path / f"{index}.npy") in line and reason in line
    assert not output.exists()
    assert [clip["id"] for clip in cli.json(*command, "--skip-bad")["skipped"]] == list("1234")
    assert [row["id"] for row in rows_of(output)] == ["0", "5"]
    assert not (tmp_path / "corpus.partial").exists()
    assert not any(str(tmp_path).encode() in content for content in snapshot(output).values())


def test_earlier_output_survives_failures_and_is_replaced_only_when_asked(tmp_path):
    source, output = manifest(tmp_path), tmp_path / "corpus"
    prepare(source, output)
    before = snapshot(output)
    with pytest.raises(SignscribeError, match="--overwrite"):
        prepare(source, output)
    with pytest.raises(SignscribeError, match="openpose137"):
        prepare(source, output, layout="openpose137", overwrite=True)
    with pytest.raises(SignscribeError, match="not an earlier output"):
        prepare(source, tmp_path, overwrite=True)
    assert snapshot(output) == before


def test_a_users_folder_with_the_name_of_our_work_folder_is_left_alone(tmp_path):
    (tmp_path / "corpus.partial").mkdir()
    (tmp_path / "corpus.partial" / "notes.txt").write_text("mine")
    with pytest.raises(SignscribeError, match="in the way"):
        prepare(manifest(tmp_path), tmp_path / "corpus")
    assert (tmp_path / "corpus.partial" / "notes.txt").read_text() == "mine"


def test_an_interrupted_run_resumes_but_never_serves_a_changed_file(tmp_path, monkeypatch):
    source, output, read = manifest(tmp_path, 200), tmp_path / "corpus", []
    original = ClipReader.read

    def counting(self, record):
        read.append(record.id)
        if len(read) == 150:
            raise KeyboardInterrupt
        return original(self, record)

    monkeypatch.setattr(ClipReader, "read", counting)
    with pytest.raises(KeyboardInterrupt):
        prepare(source, output, workers=1)
    assert not output.exists()
    stat, changed = (tmp_path / "0.npy").stat(), random_clip("hands", 5, 999).xy
    np.save(tmp_path / "0.npy", changed)
    os.utime(tmp_path / "0.npy", ns=(stat.st_atime_ns, stat.st_mtime_ns))
    prepare(source, output, workers=1)
    assert read[150:] == [*map(str, range(64)), *map(str, range(128, 200))]
    rows = rows_of(output)
    assert len(rows) == 200
    np.testing.assert_array_equal(Keypoints.from_row(rows[0]["keypoints"]).xy, changed)


@pytest.mark.parametrize("in_memory_bytes", [0, 1 << 30])
def test_a_corpus_prepared_again_is_not_served_from_a_cache(tmp_path, monkeypatch, in_memory_bytes):
    monkeypatch.setattr(corpus_module, "_IN_MEMORY_BYTES", in_memory_bytes)
    source, output = manifest(tmp_path), tmp_path / "corpus"
    for word in ("before", "after"):
        source.write_text(f"path,text\n0.npy,{word}\n")
        prepare(source, output, overwrite=True)
        assert datasets.load_dataset(str(output), split="train")[0]["text"] == rows_of(output)[0]["text"] == word


@pytest.mark.parametrize("shards", [("1/3", "3/3", "2/3"), ("0/2", "1/2")])
def test_shards_and_workers_give_the_corpus_of_one_process(tmp_path, monkeypatch, shards):
    source = manifest(tmp_path, 300, signers=10)
    expected = prepare(source, tmp_path / "single", workers=1)
    monkeypatch.setattr(writing, "_is_quick", lambda parts: False)
    for shard in shards[:-1]:
        assert prepare(source, tmp_path / "shared", shard=shard, workers=2) is None
        assert not (tmp_path / "shared").exists()
    assert prepare(source, tmp_path / "shared", shard=shards[-1], workers=2) == expected
    assert snapshot(tmp_path / "shared") == snapshot(tmp_path / "single")


def test_more_shards_than_work(tmp_path):
    source = manifest(tmp_path)
    results = [prepare(source, tmp_path / "corpus", shard=f"{index}/4") for index in (1, 0, 2, 3)]
    assert [result is not None for result in results] == [False, True, False, False]
    assert len(rows_of(tmp_path / "corpus")) == 6
    assert not (tmp_path / "corpus.partial").exists()


@pytest.mark.parametrize(("signers", "expected"), [(10, [48, 6, 6]), (3, [20, 20, 20]), (2, [60]), (0, [60])])
def test_a_manifest_without_splits_is_split_by_signer_where_it_can_be(tmp_path, signers, expected):
    summary = prepare(manifest(tmp_path, 60, signers), tmp_path / "corpus")
    assert [facts["clips"] for facts in summary["splits"].values()] == expected
    assert summary["leaked_signers"] == []
    assert ("split by signer" if signers >= 3 else "every clip is in train") in summary["notes"][0]


def test_splitting_by_clip_on_request(tmp_path):
    summary = prepare(manifest(tmp_path, 60), tmp_path / "corpus", split_by="clip")
    assert [facts["clips"] for facts in summary["splits"].values()] == [48, 6, 6]


def test_the_summary_finds_leaks_duplicates_unseen_words_and_missing_hands(cli, tmp_path):
    source = manifest(tmp_path)
    shutil.copy(tmp_path / "0.npy", tmp_path / "copy.npy")
    xy = np.load(tmp_path / "1.npy")
    xy[:, :21] = np.nan
    np.save(tmp_path / "1.npy", xy)
    source.write_text(
        "id,path,text,signer,split\na,0.npy,x y,[p],train\na,1.npy,x,q,train\nb,copy.npy,x z z,[p],test\n"
    )
    printed = cli("prepare", "manifest", source, tmp_path / "corpus", "--layout", "hands")
    assert all(text in printed for text in ("Duplicate ids", "1 ([p])", "a (train) = b (test)"))
    train, test = json.loads((tmp_path / "corpus" / "corpus.json").read_text())["summary"]["splits"].values()
    assert (train["hours"], train["signers"], train["distinct_words"]) == (pytest.approx(0.4 / 3600), 2, 2)
    assert (train["left_hand_missing_percent"], train["right_hand_missing_percent"], test["unseen_words"]) == (50, 0, 2)
    assert [row["id"] for row in rows_of(tmp_path / "corpus")] == ["a", "a#2"]


def test_a_corpus_that_is_incomplete_or_newer_is_refused(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "copy")
    next(copy.glob("data/train-00001*")).unlink()
    with pytest.raises(SignscribeError, match="256 of 320 clips"):
        Corpus(copy).split("train")
    (copy / "corpus.json").write_text('{"format_version": 99}')
    with pytest.raises(SignscribeError, match="Upgrade"):
        Corpus(copy)
