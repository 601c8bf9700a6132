"""Recent answers by their callers' ids, so that a repeated command is answered again and not applied again."""

from itertools import islice

from algorithms.snapshot import Snapshot
from daemon.commands import Answer
from daemon.requests import RequestId

ANSWERS = "answers"
_REMEMBERED, _STORED = 4096, 24  # the stored ones are written with every command


class RecentAnswers(dict[tuple[str, RequestId], Answer]):
    def __init__(self, stored: Snapshot) -> None:
        super().__init__(((entry["to"], entry["id"]), entry["answer"]) for entry in stored.get("recent", ()))

    def remember(self, verb: str, answer: Answer) -> None:
        if answer["id"] is not None:
            self[verb, answer["id"]] = answer
        if len(self) > _REMEMBERED:
            del self[next(iter(self))]

    def snapshot(self) -> Snapshot:
        newest = list(islice(reversed(self.items()), _STORED))
        return {"recent": [{"to": verb, "id": id_, "answer": answer} for (verb, id_), answer in reversed(newest)]}
