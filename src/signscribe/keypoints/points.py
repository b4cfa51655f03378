"""The names of points. Left and right are always the signer's own."""


def _both_sides(*names: str) -> tuple[str, ...]:
    return tuple(f"{side}_{name}" for name in names for side in ("left", "right"))


def _pairs(*pairs: tuple[int, int]) -> dict[int, int]:
    return dict(pairs) | {second: first for first, second in pairs}


HAND_JOINTS = (
    "wrist",
    *(f"thumb_{joint}" for joint in ("cmc", "mcp", "ip", "tip")),
    *(f"{finger}_{joint}" for finger in ("index", "middle", "ring", "pinky") for joint in ("mcp", "pip", "dip", "tip")),
)
HAND_PARENTS = tuple(0 if joint % 4 == 1 else joint - 1 for joint in range(1, 21))
"""For joints 1 to 20, the joint at the other end of its bone."""

LEFT_HAND = tuple(f"left_hand_{joint}" for joint in HAND_JOINTS)
RIGHT_HAND = tuple(f"right_hand_{joint}" for joint in HAND_JOINTS)
FACE = tuple(f"face_{index}" for index in range(70))
MESH = tuple(f"mesh_{index}" for index in range(468))

_ARMS = tuple(f"{side}_{joint}" for side in ("right", "left") for joint in ("shoulder", "elbow", "wrist"))
_LEGS = tuple(f"{side}_{joint}" for side in ("right", "left") for joint in ("hip", "knee", "ankle"))
_HEAD = ("right_eye", "left_eye", "right_ear", "left_ear")
FEET = tuple(f"{side}_{point}" for side in ("left", "right") for point in ("big_toe", "small_toe", "heel"))

UPPER_BODY = ("nose", "neck", *_ARMS, *_HEAD)
"""The 12 body points of Ko et al., section 4.1."""
BODY_25 = ("nose", "neck", *_ARMS, "mid_hip", *_LEGS, *_HEAD, *FEET)
COCO_18 = ("nose", "neck", *_ARMS, *_LEGS, *_HEAD)
COCO_17 = ("nose", *_both_sides("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"))
MEDIAPIPE_BODY = (
    "nose",
    *(f"{side}_{point}" for side in ("left", "right") for point in ("eye_inner", "eye", "eye_outer")),
    *_both_sides("ear", "mouth", "shoulder", "elbow", "wrist", "pinky", "index", "thumb"),
    *_both_sides("hip", "knee", "ankle", "heel", "big_toe"),
)

# fmt: off
_MESH_POINT_OF_FACE_POINT = (
    127, 234, 93, 132, 58, 172, 150, 176, 152, 400, 379, 397, 288, 361, 323, 454, 356,  # jaw
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300,  # brows
    168, 197, 5, 4, 75, 97, 2, 326, 305,  # nose
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,  # eyes
    61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87,  # lips
)
_MESH_MIDLINE = {0, 1, 2, 4, 5, 6, *range(8, 20), 94, 151, 152, 164, 168, 175, 195, 197, 199, 200}
_FACE_TWINS = _pairs(
    *((index, 16 - index) for index in range(8)), *((index, 43 - index) for index in range(17, 22)),
    (31, 35), (32, 34), (36, 45), (37, 44), (38, 43), (39, 42), (40, 47), (41, 46),
    (48, 54), (49, 53), (50, 52), (55, 59), (56, 58), (60, 64), (61, 63), (65, 67), (68, 69),
)
# fmt: on
# The mesh lists its left half, from 248 on, in the order of its right half.
_MESH_TWINS = _pairs(*zip((i for i in range(248) if i not in _MESH_MIDLINE), range(248, 468), strict=True))
_TWINS = {FACE[a]: FACE[b] for a, b in _FACE_TWINS.items()} | {MESH[a]: MESH[b] for a, b in _MESH_TWINS.items()}

DERIVED: dict[str, tuple[str, ...]] = {
    "neck": _both_sides("shoulder"),
    "mid_hip": _both_sides("hip"),
    **{FACE[index]: (MESH[point],) for index, point in enumerate(_MESH_POINT_OF_FACE_POINT)},
    "face_68": ("face_37", "face_38", "face_40", "face_41"),
    "face_69": ("face_43", "face_44", "face_46", "face_47"),
}
"""Points that a layout without them gets as the mean of others."""

_LIMBS = ("shoulder", "elbow"), ("elbow", "wrist"), ("shoulder", "hip"), ("hip", "knee"), ("knee", "ankle")
BONES = (
    ("left_shoulder", "right_shoulder"),
    ("left_hip", "right_hip"),
    ("neck", "nose"),
    *((f"{side}_{a}", f"{side}_{b}") for side in ("left", "right") for a, b in _LIMBS),
    *((hand[parent], hand[joint]) for hand in (LEFT_HAND, RIGHT_HAND) for joint, parent in enumerate(HAND_PARENTS, 1)),
)

_PARTS = {
    **dict.fromkeys(LEFT_HAND, "left_hand"),
    **dict.fromkeys(RIGHT_HAND, "right_hand"),
    **dict.fromkeys(FACE + MESH, "face"),
}


def part_of(point: str) -> str:
    """`left_hand`, `right_hand`, `face` or `body`, which takes in every point that a user names."""
    return _PARTS.get(point, "body")


def twin_of(point: str) -> str:
    """The point that takes this one's place in a mirror."""
    other_side = {"left": "right", "right": "left"}
    return _TWINS.get(point) or "_".join(other_side.get(word, word) for word in point.split("_"))
