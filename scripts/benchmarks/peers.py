"""What signscribe is timed beside."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

BATCH, FRAMES, FEATURES, TOKENS, VOCABULARY, WIDTH = 32, 116, 1024, 14, 2892, 512
Decoder = Callable[[np.ndarray], list[int]]


def yardstick() -> Callable[[], None]:
    """A training step of a plain Transformer in 32 bits, at the paper's size and PHOENIX-2014T's mean lengths."""
    body = nn.Transformer(WIDTH, 8, 2, 2, 2048, dropout=0.2, batch_first=True)
    reader, words, writer = nn.Linear(FEATURES, WIDTH), nn.Embedding(VOCABULARY, WIDTH), nn.Linear(WIDTH, VOCABULARY)
    optimizer = torch.optim.Adam(nn.ModuleList([reader, words, body, writer]).parameters())
    features, labels = torch.randn(BATCH, FRAMES, FEATURES), torch.randint(VOCABULARY, (BATCH, TOKENS))
    mask = nn.Transformer.generate_square_subsequent_mask(TOKENS)

    def step() -> None:
        logits = writer(body(reader(features), words(labels), tgt_mask=mask))
        nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten()).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def holistic_on_every_frame(job: tuple[Path, Path]) -> tuple[int, int]:
    """The hands that it finds, and the frames. It too runs in a guarded worker, so that it sends no usage report."""
    import av
    import mediapipe

    vision, (video, model), hands, frames = mediapipe.tasks.vision, job, 0, 0
    base = mediapipe.tasks.BaseOptions(model_asset_path=str(model))
    options = vision.HolisticLandmarkerOptions(base, running_mode=vision.RunningMode.VIDEO)
    with vision.HolisticLandmarker.create_from_options(options) as landmarker, av.open(str(video)) as container:
        for frame in container.decode(video=0):
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, np.ascontiguousarray(frame.to_ndarray(format="rgb24")))
            found = landmarker.detect_for_video(image, round(1000 * frame.time))
            hands, frames = hands + bool(found.left_hand_landmarks) + bool(found.right_hand_landmarks), frames + 1
    return hands, frames


def ctc_decoders(classes: int, beams: int) -> dict[str, Decoder]:
    """Each prunes at about the margin that ours does, and pyctcdecode by its defaults."""
    from flashlight.lib.text import decoder
    from pyctcdecode import build_ctcdecoder

    options = decoder.LexiconFreeDecoderOptions(beams, beams, 5.3, 0, 0, True, decoder.CriterionType.CTC)
    search = decoder.LexiconFreeDecoder(options, decoder.ZeroLM(), 0, 0, [])
    characters = build_ctcdecoder(["", *(chr(0x4E00 + index) for index in range(1, classes))])

    def flashlight(table: np.ndarray) -> list[int]:
        path = search.decode(table.ctypes.data, *table.shape)[0].tokens
        return [token for index, token in enumerate(path) if token > 0 and (not index or path[index - 1] != token)]

    def pyctcdecode(table: np.ndarray) -> list[int]:
        return [ord(character) - 0x4E00 for character in characters.decode(table, beam_width=beams)]

    return {"flashlight-text": flashlight, "pyctcdecode": pyctcdecode}
