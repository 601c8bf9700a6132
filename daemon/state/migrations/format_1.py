"""From format 1, which 0.1.0 and 0.1.1 wrote, to format 2."""

from contextlib import suppress

from algorithms.snapshot import Snapshot


def upgrade(sections: dict[str, Snapshot]) -> None:
    sections.pop("answers", None)  # they do not say which command they answered
    for name, section in sections.items():
        with suppress(LookupError, TypeError, AttributeError):  # loading it says what is wrong
            if name.startswith("soda/"):
                _upgrade_soda(section)
            elif name.endswith("/training"):
                _upgrade_training(section)


def _upgrade_soda(section: Snapshot) -> None:
    learner, standing = section["learner"], section["standing"]
    courses = learner.get("courses", {})
    conditions = {name: course["recipe"]["condition"] for name, course in courses.items() if course["recipe"]}
    if learner["task"]["name"]:
        conditions.setdefault(learner["task"]["name"], learner["task"]["condition"])
    for name, course in courses.items():
        course["condition"] = conditions.get(name)
    # With no condition, the task called "world" may have been the world's or a person's: the config will say.
    standing["conditions"] = {name: text or "" for name, text in conditions.items() if text or name != "world"}
    if section["body"]["env"] and "world" in learner["progress"] and not conditions.get("world"):
        # Any ending counted as a success, so its success rate and its mastery may be false.
        learner["progress"]["world"]["by_return"] = True
        standing["mastered"] = [name for name in standing["mastered"] if name != "world"]


def _upgrade_training(training: Snapshot) -> None:
    trainer = training["trainer"]
    trainer["default_actions"] = ["rest", "bark", "wag", "bark+wag"]  # less those that the config turns out to have
    if nets := trainer["tutor"].get("nets"):
        trainer["tutor"]["nets"] = {cue: {"weights": weights, "actions": []} for cue, weights in nets.items()}
