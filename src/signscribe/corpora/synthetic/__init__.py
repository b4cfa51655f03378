"""The built-in synthetic corpus: an invented sign language, signed by simulated people.

`language` says what is signed, `motion` how a body moves for it, `camera` what a pose estimator would see,
and `painting` what a video would show.
"""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np

from signscribe.corpora.records import Annotations, Record
from signscribe.corpora.synthetic import painting
from signscribe.corpora.synthetic.camera import observe
from signscribe.corpora.synthetic.language import SENTENCES
from signscribe.corpora.synthetic.motion import Signer, perform
from signscribe.errors import SignscribeError, unknown_name
from signscribe.video import Video, encode_video

_SIGNERS = {"train": 16, "validation": 3, "test": 5}
_CREDIT = (
    "This corpus is synthetic. Its signs are invented and its signers are simulated, so it is no real sign language, "
    "and scores on it say nothing about real signing."
)


@dataclass(frozen=True)
class Take:
    """One performance of a sentence, which is the same whenever it is made."""

    seed: int
    signer: int
    number: int
    glosses: str
    video: bool = False

    def __call__(self) -> dict[str, Any]:
        signer = Signer.create(self.seed, self.signer)
        rng = np.random.default_rng([self.seed, self.signer, self.number + 1])
        body = perform(self.glosses.split(), signer, rng)
        if not self.video:
            return {"keypoints": observe(body, signer, rng)}
        file = io.BytesIO()
        encode_video(painting.paint(body, signer), painting.FPS, file)
        return {"video": Video(file.getvalue(), name="take.mp4")}


def generate_annotations(*, seed: int = 0, language: str = "en", clips: int = 1200, video: bool = False) -> Annotations:
    """`clips` clips by 24 signers, none of whom is in two splits, with text in English (`en`) or Korean (`ko`)."""
    if language not in ("en", "ko"):
        raise unknown_name("language", language, ["en", "ko"])
    if seed < 0 or clips < sum(_SIGNERS.values()):
        raise SignscribeError(
            f"The synthetic corpus needs a seed from 0 up, and {sum(_SIGNERS.values())} clips or more."
        )
    rng = np.random.default_rng(seed)
    records, first_signer, all_signers = [], 0, sum(_SIGNERS.values())
    for split, count in _SIGNERS.items():
        takes = [
            (n % all_signers, n // all_signers) for n in range(clips) if 0 <= n % all_signers - first_signer < count
        ]
        # Every sentence comes up once before any is repeated.
        order = np.concatenate([rng.permutation(len(SENTENCES)) for _ in range(len(takes) // len(SENTENCES) + 1)])
        for (signer, number), index in zip(takes, order, strict=False):
            sentence = SENTENCES[index]
            records.append(
                Record(
                    id=f"synthetic-{signer:02d}-{number:04d}",
                    split=split,
                    signer=f"synthetic-{signer:02d}",
                    text=sentence.english if language == "en" else sentence.korean,
                    gloss=sentence.glosses,
                    source=Take(seed, signer, number, sentence.glosses, video),
                )
            )
        first_signer += count
    about = {"sign_language": "none (invented signs)", "spoken_language": language, "data_terms": "Apache-2.0"}
    return Annotations(records, [_CREDIT], _CREDIT, about, synthetic=True, generates_video=video)
