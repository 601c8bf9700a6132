import cv2
import numpy as np
import pytest

from algorithms.features.frame import FrameFeatures
from algorithms.features.image import encode_picture, unit
from algorithms.features.names import GENERAL, SHAPE
from algorithms.otp.paper.gas import GasRecogniser
from algorithms.otp.recogniser import CueRecogniser
from algorithms.otp.still.spaces import SPACES
from algorithms.otp.store import MOST_CUES
from daemon.state.codec import flatten
from tests.rig.classroom import Classroom

PICTURE = np.zeros((40, 40, 3), np.uint8)


@pytest.fixture
def stored():
    return Classroom().observe_cards(["star", "ring"]).learner.recogniser.snapshot()


def first(stored):
    return stored["prototypes"]["1"][0]


def vector(size, value=0.1):
    return np.full(size, value, np.float16)


def random_cards(count):
    rng = np.random.default_rng(0)
    return [FrameFeatures(PICTURE, {SHAPE: unit(rng.normal(size=255))}, plain=True) for _ in range(count)]


DAMAGE = {
    "short vector": lambda s: first(s)["vectors"].update(shape=vector(254)),
    "NaN vector": lambda s: first(s)["vectors"].update(shape=vector(255, np.nan)),
    "huge vector": lambda s: first(s)["vectors"].update(shape=np.full(255, 1e30)),
    "vector with no direction": lambda s: first(s)["vectors"].update(general=vector(2898, 0)),
    "list for a vector": lambda s: first(s)["vectors"].update(shape=[0.1] * 255),
    "short variants": lambda s: first(s)["variants"].update(shape=vector((2, 9))),
    "NaN variants": lambda s: first(s)["variants"].update(shape=vector((2, 255), np.nan)),
    "flat variants": lambda s: first(s)["variants"].update(shape=vector(255)),
    "variants alone": lambda s: first(s)["variants"].update(hand=vector((2, 1258))),
    "unknown space": lambda s: first(s)["vectors"].update(smell=vector(255)),
    "no picture": lambda s: first(s).update(picture=b""),
    "text for a picture": lambda s: first(s).update(picture="star"),
    "cut picture": lambda s: first(s).update(picture=first(s)["picture"][:700]),
    "hollow picture": lambda s: first(s).update(picture=b"\xff\xd8junk\xff\xd9"),
    "PNG": lambda s: first(s).update(picture=cv2.imencode(".png", PICTURE)[1].tobytes()),
    "huge picture": lambda s: first(s).update(picture=encode_picture(np.zeros((900, 900, 3), np.uint8), 900)),
    "grey backdrop": lambda s: s.update(backdrops=[PICTURE[..., :1]]),
    "float backdrop": lambda s: s.update(backdrops=[PICTURE / 2]),
    "empty backdrop": lambda s: s.update(backdrops=[PICTURE[:0]]),
    "low counter": lambda s: s.update(last_number=1),
    "one number twice": lambda s: s["prototypes"].update({"01": s["prototypes"]["2"]}),
    "negative number": lambda s: s["prototypes"].update({"-1": s["prototypes"]["2"]}),
    "cue with no prototype": lambda s: s["prototypes"].update({"1": []}),
    "NaN seconds": lambda s: s["seconds"].update({"1": np.nan}),
    "too many cues": lambda s: s.update(last_number=999, prototypes={str(n): [first(s)] for n in range(1, 300)}),
    "number for a kind": lambda s: s["kinds"].update({"1": 7}),
    "NaN evidence": lambda s: s["evidence"].update({"1": {"still": np.nan}}),
    "bad counter-example": lambda s: s["counter_examples"].update({"1": [first(s) | {"picture": b""}]}),
    "vector of an older layout": lambda s: first(s)["vectors"].update(hand=vector(1258)),
    "short motion": lambda s: first(s).update(vectors={"motion": vector(5)}, variants={}),
    "motion and card in one": lambda s: first(s)["vectors"].update(motion=vector(140)),
    "missing key": lambda s: s.pop("layout"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_cues_are_refused(stored, damage):
    DAMAGE[damage](stored)
    with pytest.raises(ValueError):
        CueRecogniser("shape/1").restore(stored)


def test_cues_are_restored_as_they_were_and_extra_keys_ignored(stored):
    before, recogniser = {name: bytes(leaf) for name, leaf in flatten(stored).items()}, CueRecogniser("")
    assert stored.keys() >= {"layout", "last_number", "seconds", "backdrops", "prototypes"}
    first(stored)["later"] = stored["later"] = 1
    recogniser.restore(stored)
    assert {name: bytes(leaf) for name, leaf in flatten(recogniser.snapshot()).items()} == before


def test_a_chosen_kind_that_no_longer_fits_is_ignored(stored):
    stored["kinds"]["1"] = "pose"
    (recogniser := CueRecogniser("")).restore(stored)
    assert recogniser.cues()[1].kind == "card"


def test_one_odd_photo_does_not_change_a_cues_kind():
    shape, general = (unit(np.ones(SPACES[space].size)) for space in (SHAPE, GENERAL))
    card = FrameFeatures(PICTURE, {SHAPE: shape, GENERAL: general}, space=SHAPE)
    (recogniser := CueRecogniser("")).teach([[*[card] * 4, FrameFeatures(PICTURE, {GENERAL: general}, space=GENERAL)]])
    assert recogniser.cues()[1].kind == "card"


def test_a_gas_for_another_frame_size_is_refused():
    snapshot = GasRecogniser().snapshot()
    with pytest.raises(ValueError, match="3072 pixels"):
        GasRecogniser().restore(snapshot | {"weights": snapshot["weights"][:, :100]})


def test_the_limit_on_cues_holds_however_they_come():
    recogniser, cards = CueRecogniser("shape/1"), random_cards(MOST_CUES + 3)
    recogniser.teach([[card] for card in cards[: MOST_CUES - 1]])
    assert not recogniser.full
    for index, card in enumerate(cards[MOST_CUES - 1 :]):
        for frame, features in enumerate(
            [FrameFeatures(PICTURE, {})] * 5 + [card] * 15 + [FrameFeatures(PICTURE, {})] * 5
        ):
            recogniser.observe(features, 3 * index + frame / 10, None, ())
    assert recogniser.full and len(recogniser.cues()) == MOST_CUES
    assert recogniser.split(1, [cards[0]] * 2, [cards[-1]] * 2) is None and recogniser.teach([[cards[-1]]]) == {}
    recogniser.forget(2)
    assert not recogniser.full and recogniser.split(1, [cards[0]] * 2, [cards[-1]] * 2)
