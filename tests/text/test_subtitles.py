import html
import re

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pympi import Eaf

from signscribe import SignscribeError, format_subtitles, write_subtitles

AWKWARD = [
    "<b>bold</b> & <i>",
    "a --> b",
    "{\\an8}top\\Nline",
    "two\n\n2\n00:00:09,000 --> 00:00:10,000\nlines",
    "불 &amp;",
]
CHUNKS = [
    {"text": text, "timestamp": (3600 * index + 0.5, 3600 * index + 61.0015)} for index, text in enumerate(AWKWARD)
]
FLAT = [" ".join(text.split()) for text in AWKWARD]


def test_the_formats_worked_by_hand():
    chunks = [{"text": "Help.", "timestamp": (0.5, 3661.25)}, {"text": " ", "timestamp": (4000, 4001)}]
    assert format_subtitles(chunks, "srt") == "1\n00:00:00,500 --> 01:01:01,250\nHelp.\n\n"
    assert format_subtitles(chunks, "vtt") == "WEBVTT\n\n00:00:00.500 --> 01:01:01.250\nHelp.\n"


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_ffmpeg_reads_each_sentence_as_one_cue_of_plain_text(tmp_path, format):
    write_subtitles(CHUNKS, tmp_path / f"a.{format}")
    with av.open(str(tmp_path / f"a.{format}")) as container:
        packets = [packet for packet in container.demux() if packet.size]
        assert [float(packet.pts * packet.time_base) for packet in packets] == [c["timestamp"][0] for c in CHUNKS]
        cues = [bytes(packet).decode().strip() for packet in packets]
    assert not any(re.search(r"</?\w+>|-->", cue) for cue in cues)
    assert [html.unescape(cue).replace("\u2060", "") for cue in cues] == FLAT


def test_an_elan_file_opens_with_its_sentences_and_its_video(tmp_path):
    write_subtitles(CHUNKS, tmp_path / "a.eaf", media=tmp_path / "my clip.mp4")
    document = Eaf(str(tmp_path / "a.eaf"))
    assert [text for *_, text in document.get_annotation_data_for_tier("Translation")] == FLAT
    assert document.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "./my%20clip.mp4"
    with pytest.raises(SignscribeError, match="already exists"):
        write_subtitles([], tmp_path / "a.eaf")


@given(st.text(min_size=1))
def test_any_text_leaves_a_file_well_formed(text):
    from xml.etree import ElementTree

    chunks = [{"text": f"a{text}", "timestamp": (0, 0)}]
    assert len(format_subtitles(chunks, "srt").splitlines()) == len(format_subtitles(chunks, "vtt").splitlines()) == 4
    assert len(list(ElementTree.fromstring(format_subtitles(chunks, "eaf").encode()).iter("ANNOTATION"))) == 1
