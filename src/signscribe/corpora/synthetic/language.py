"""The invented language: emergency sentences, and the form of each sign."""

from dataclasses import dataclass
from itertools import product

import numpy as np


@dataclass(frozen=True)
class Sentence:
    glosses: str
    english: str
    korean: str


@dataclass(frozen=True)
class Sign:
    """What the dominant hand does, and whether the other hand rests, mirrors it or lies still beneath it."""

    handshapes: tuple[str, str]
    place: str
    movement: str
    direction: float
    other_hand: str


# How far each finger is curled, from the thumb to the little finger, and how far they are spread.
HANDSHAPES = {
    "flat": (0.3, 0, 0, 0, 0, 0),
    "open": (0, 0, 0, 0, 0, 1),
    "fist": (0.9, 1, 1, 1, 1, 0),
    "point": (0.9, 0, 1, 1, 1, 0.2),
    "two": (0.9, 0, 0, 1, 1, 1),
    "thumb": (0, 1, 1, 1, 1, 0.6),
    "horns": (0, 1, 1, 1, 0, 1),
    "claw": (0.4, 0.5, 0.5, 0.5, 0.5, 0.9),
}
# In shoulder widths from the neck: x towards the dominant side, y down.
PLACES = {
    "forehead": (0.2, -0.6),
    "chin": (0.1, -0.1),
    "chest": (0.12, 0.45),
    "side": (0.75, 0.15),
    "waist": (0.3, 0.85),
}
MOVEMENTS = ("hold", "across", "down", "circle", "tap", "wave")

_PLACES = {
    "HOUSE": ("the house", "집에"),
    "SCHOOL": ("the school", "학교에"),
    "FACTORY": ("the factory", "공장에"),
    "MARKET": ("the market", "시장에"),
    "STATION": ("the station", "역에"),
    "KITCHEN": ("the kitchen", "부엌에"),
}
_EVENTS = {
    "FIRE": ("There is a fire in {}.", "불이 났어요."),
    "THIEF": ("A thief broke into {}.", "도둑이 들어왔어요."),
    "ACCIDENT": ("There was an accident at {}.", "사고가 났어요."),
    "SMOKE": ("There is smoke in {}.", "연기가 나요."),
    "FLOOD": ("Water has flooded {}.", "물이 찼어요."),
}
_PEOPLE = {
    "MOTHER": ("My mother", "어머니가"),
    "FATHER": ("My father", "아버지가"),
    "CHILD": ("A child", "아이가"),
    "FRIEND": ("My friend", "친구가"),
    "GRANDMOTHER": ("My grandmother", "할머니가"),
    "BABY": ("The baby", "아기가"),
}
_STATES = {
    "COLLAPSE": ("has collapsed.", "쓰러졌어요."),
    "DISAPPEAR": ("is missing.", "사라졌어요."),
    "BURN": ("has been burned.", "화상을 입었어요."),
}
_LIMBS = {"HEAD": ("head", "머리를"), "ARM": ("arm", "팔을"), "LEG": ("leg", "다리를"), "HAND": ("hand", "손을")}
_INJURIES = {"HURT": ("has an injured", "다쳤어요."), "CUT": ("has a cut on the", "베였어요.")}
_SERVICES = {
    "AMBULANCE": ("an ambulance", "구급차를"),
    "POLICE": ("the police", "경찰을"),
    "DOCTOR": ("a doctor", "의사를"),
    "FIRE-ENGINE": ("a fire engine", "소방차를"),
}
_REQUESTS = {"CALL": ("call", "불러 주세요."), "SEND": ("send", "보내 주세요.")}


def _sentences() -> list[Sentence]:
    sentences = [
        Sentence("HELP", "Please help me.", "도와주세요."),
        Sentence("QUICK HELP", "Please help me quickly.", "빨리 도와주세요."),
    ]
    for (place, (en, ko)), (event, (event_en, event_ko)) in product(_PLACES.items(), _EVENTS.items()):
        sentences.append(Sentence(f"{place} {event}", event_en.format(en), f"{ko} {event_ko}"))
    for person, (en, ko) in _PEOPLE.items():
        for state, (state_en, state_ko) in _STATES.items():
            sentences.append(Sentence(f"{person} {state}", f"{en} {state_en}", f"{ko} {state_ko}"))
        for (limb, (limb_en, limb_ko)), (injury, (verb_en, verb_ko)) in product(_LIMBS.items(), _INJURIES.items()):
            sentences.append(
                Sentence(f"{person} {limb} {injury}", f"{en} {verb_en} {limb_en}.", f"{ko} {limb_ko} {verb_ko}")
            )
    for (service, (en, ko)), (request, (verb_en, verb_ko)) in product(_SERVICES.items(), _REQUESTS.items()):
        sentences.append(Sentence(f"{service} {request}", f"Please {verb_en} {en}.", f"{ko} {verb_ko}"))
        sentences.append(
            Sentence(f"{service} QUICK {request}", f"Please {verb_en} {en} quickly.", f"{ko} 빨리 {verb_ko}")
        )
    return sentences


def _invent_signs(glosses: list[str]) -> dict[str, Sign]:
    """No two signs share both their first handshape and their place. The seed is fixed: there is one language."""
    rng = np.random.default_rng(2018)
    beginnings = list(product(HANDSHAPES, PLACES))
    signs = {}
    for gloss, index in zip(glosses, rng.permutation(len(beginnings)), strict=False):
        shape, place = beginnings[index]
        final_shape = str(rng.choice(list(HANDSHAPES))) if rng.random() < 0.4 else shape
        other_hand = str(rng.choice(["rest", "rest", "mirror", "base"]))
        signs[gloss] = Sign((shape, final_shape), place, str(rng.choice(MOVEMENTS)), rng.uniform(-1.1, 0.5), other_hand)
    return signs


SENTENCES = _sentences()
SIGNS = _invent_signs(sorted({gloss for sentence in SENTENCES for gloss in sentence.glosses.split()}))
