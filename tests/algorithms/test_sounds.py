"""Words, whistles and claps, from the stream to the learner's decisions."""

from itertools import cycle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from algorithms.features.sound.ear import Ear
from algorithms.features.sound.spectrum import RATE
from algorithms.features.sound.warping import alignment, warped_costs
from algorithms.otp.playback import Heard, Player
from algorithms.otp.sounds import SoundSource
from algorithms.otp.store import Prototype, PrototypeStore
from daemon.learners.parts import restored_learner, sections_for
from hw.sensors.cards import CARDS
from tests.rig import sounds
from tests.rig.classroom import Classroom
from tests.rig.sounds import RHYTHMS, TUNES, claps, echoed, in_a_room, motor, noisy, read, silence, whistle


class Listener(Classroom):
    def __init__(self, network):
        super().__init__()
        self.ear = Ear(network)

    def heard(self, *played):
        """On the classroom's clock."""
        audio, found = in_a_room(played, self.rng, pause=1.3), []
        for chunk in np.split(audio, range(RATE // 10, len(audio), RATE // 10)):
            self.now += 0.1
            found += self.ear.hear(chunk, self.now)
        return found

    def observe(self, *played, name=None):
        self.learner.name_showing(name)
        for sound in self.heard(*played):
            self.learner.observe_sound(sound, self.now)
        self.learner.interrupt()
        return [(cue["name"], cue["kind"], cue["pictures"]) for cue in self.learner.summary()]

    def cues_in(self, *played, moving=False):
        cues = [self.learner.hear(sound, self.now, moving=moving) for sound in self.heard(*played)]
        return [self.learner.names[cue] for cue in cues if cue]


@pytest.fixture
def room(speech):
    return Listener(speech)


@pytest.fixture
def say(recordings):
    files = sounds.takes(recordings / "digits")
    return lambda word, count=5, speaker="jackson", first=0: list(
        map(read, files[word][speaker][first : first + count])
    )


@given(st.integers(1, 6), st.lists(st.integers(1, 6), min_size=1, max_size=3), st.integers(0, 999))
def test_tables_side_by_side_cost_what_each_best_path_does(rows, lengths, seed):
    costs = np.random.default_rng(seed).random((rows, sum(lengths)), np.float32)
    for table, found in zip(
        np.split(costs, np.cumsum(lengths)[:-1], 1), warped_costs(costs, lengths, 0.2), strict=True
    ):
        path = alignment(table, 0.2)
        diagonal = np.diff(path, axis=0, prepend=[[-1, -1]]).all(axis=1)
        along = table[tuple(path.T)]
        assert found == pytest.approx(np.where(diagonal, 2 * along, along + 0.2).sum() / sum(table.shape), abs=1e-4)


def test_one_word_is_enough_and_other_voices_say_it(room, say):
    assert room.observe(*say("7", 3), name="sit") == [("sit", "word", 3)]
    assert room.learner.summary()[0]["seen_enough"]
    others = [*say("7", 1, "theo"), *say("3", 1), *say("7", 1, "nicolas"), *say("0", 1, "theo")]
    assert room.cues_in(*others) == ["sit", "sit"]
    assert room.cues_in(noisy(echoed(say("7", 1, first=6)[0], room.rng), motor(3, room.rng), room.rng)) == ["sit"]


def test_only_what_is_repeated_becomes_a_cue(room, say):
    assert room.observe(*say("1", 2), *say("2", 1), *say("4", 1)) == []
    assert room.observe(*say("0", 1), *say("7", 2), *say("2", 1), *say("7", 2, first=2)) == [("cue-1", "word", 4)]
    assert room.observe(*say("8", 1), *say("5", 3), *say("2", 1), name="down")[1:] == [("down", "word", 3)]


def test_dogs_and_motors_neither_act_nor_become_cues(room, say, recordings):
    before = room.observe(*say("4"), name="sit")
    dogs = [read(file) for file in sorted(recordings.glob("noise/dog-*"))]
    din = [*dogs, *[motor(0.5, room.rng)] * 3]
    assert (room.cues_in(*din), room.observe(*din)) == ([], before)


def test_the_network_rests_in_a_quiet_room(room, speech, say):
    room.heard(silence(1))
    runs = speech.encoder.runs
    assert (room.heard(silence(10)), speech.encoder.runs) == ([], runs)
    room.heard(*say("1", 1))
    assert 0 < speech.encoder.runs - runs < 10


def test_only_a_word_to_halt_counts_at_the_end_of_talk(room, say):
    room.observe(*say("7"), name="whoa")
    talk = np.concatenate([say(word, 1)[0] for word in "21430"] + say("7", 1, first=5))
    assert room.cues_in(talk, moving=True) == []
    room.observe(*say("5"), name="other")
    cue, nearest = Player(room.learner, room.front_end).recognise_sounds(Heard(room.heard(talk)))
    assert (cue, room.learner.names[nearest.nearest]) == (None, "whoa")
    room.learner.set_halting(1, True)
    assert (room.cues_in(talk), room.cues_in(talk, moving=True)) == ([], ["whoa"])


def test_whistles_and_claps_are_told_apart_with_echo(room):
    made = {name: lambda name=name: whistle(TUNES[name], room.rng) for name in ("up", "cuckoo")}
    made |= {name: lambda name=name: claps(RHYTHMS[name], room.rng) for name in ("three", "late")}
    for name, make in made.items():
        kinds = [kind for _, kind, _ in room.observe(*(echoed(make(), room.rng) for _ in range(4)), name=name)]
    assert kinds == ["whistle", "whistle", "claps", "claps"]
    untaught = whistle(TUNES["dip"], room.rng), claps(RHYTHMS["early"], room.rng), claps([], room.rng)
    assert room.cues_in(*(echoed(make(), room.rng) for make in made.values()), *untaught) == list(made)


def test_a_word_of_two_clipped_syllables_is_not_also_claps(room, recordings):
    said = (
        read(file) for speaker in ("19", "21", "22") for file in sounds.takes(recordings / "arabic")["six"][speaker][:5]
    )
    assert {sound.kind for word in said for sound in room.ear.hear_all([word])} == {"word"}


def test_a_recording_keeps_one_word_of_several(room, say):
    room.learner.record("sit", None)
    for sound in room.heard(*say("1", 1), *say("7", 3), *say("4", 1), *say("7", 2, first=3)):
        room.learner.observe_sound(sound, room.now)
    assert (room.learner.examples.filer.recording.progress, room.learner.end_recording(keep=True)) == (1, 5)
    assert room.cues_in(*say("1", 1), *say("7", 1, first=6), *say("4", 1)) == ["sit"]


def test_a_cue_may_be_both_shown_and_said_and_is_saved_whole(room, say):
    room.observe_cards(CARDS[:1], "sit").observe(*say("3"), name="sit")
    room.learner.trainer.assign(1, "wag")
    room.learner.set_halting(1, True)
    room.learner = restored_learner("default", room.front_end.layout, sections_for("default", room.learner))
    room.learner.trainer.actions = ["wag"]
    assert [decision.cue for _, decision in room.play("perform", room.card(CARDS[0], 1))] == ["sit"]
    assert (room.cues_in(*say("3", 1, first=5)), room.learner.halting) == (["sit"], [1])


def test_the_room_in_view_does_not_become_the_word_that_is_named(room, say):
    scene = np.random.default_rng(0).integers(0, 255, (12, 16, 3), np.uint8).repeat(40, 0).repeat(40, 1)
    room.learner.name_showing("sit")
    room.play("observe", [scene] * 30)
    assert room.observe(*say("3", 3), name="sit") == [("sit", "word", 3)]


def test_a_sound_that_was_not_the_cue_stops_acting_and_is_not_kept(room, say):
    room.observe(*say("9"), name="sit")
    room.learner.trainer.assign(1, "wag")
    (false,) = say("9", 1, "theo")
    assert room.cues_in(false) == ["sit"]
    assert room.learner.obey(room.now, training=False, busy=True) is None
    assert room.learner.obey(room.now + 1, training=False, busy=False).action == "wag"
    assert room.learner.reject(room.now + 2) == 1
    assert room.cues_in(false, *say("9", 1, first=6)) == ["sit"]
    ((kept,),) = room.learner.recogniser.snapshot()["counter_examples"].values()
    assert len(kept["picture"]) == 44  # a header


def test_one_recording_of_several_repeats_gives_several_examples(room, say):
    strays = cycle(say("1", 1) + say("4", 1))
    files = [Heard(room.heard(next(strays), *say("6", 3))), Heard(room.heard(*say("6", 1, first=3), next(strays)))]
    assert Player(room.learner, room.front_end).teach("sit", files) is None
    assert room.learner.summary()[0]["pictures"] == 4


@pytest.mark.parametrize("spoil", [{"picture": b"<script>"}, {"vectors": {"tune": np.ones(6, np.float16)}}])
def test_a_damaged_example_is_refused(room, spoil):
    room.observe(*(whistle(TUNES["up"], room.rng) for _ in range(2)), name="up")
    sections = sections_for("default", room.learner)
    sections["otp/default/cues"]["prototypes"]["1"][0] |= spoil
    with pytest.raises(ValueError, match=r"WAV|wrong length"):
        restored_learner("default", "", sections)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from([0, 1e-9, 0.01, 2]), st.floats(0, 8000), st.integers(1, 9000)), max_size=8))
def test_any_signal_gives_only_sounds_that_can_be_stored(speech, parts):
    audio = [
        (level * np.sign(np.cos(np.arange(n) * hertz * 2 * np.pi / RATE))).astype(np.float32)
        for level, hertz, n in parts
    ]
    source = SoundSource(PrototypeStore(""))
    found = list(Ear(speech).hear_all(audio))
    for sound in found:
        source.check(Prototype.of(sound))
    assert all(sound.start < sound.end for sound in found)
