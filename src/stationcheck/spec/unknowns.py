"""Judges a value under a schema whose references lead nowhere, where the answer needs none of them.

Each such reference asks this class. Both of its answers are tried, for each value that meets it.
"""

from collections.abc import Callable
from typing import Any

from stationcheck.jsondata import show_json

UNKNOWN = "x-stationcheck-unknown"

_MOST_TRIES = 200

Question = tuple[str, str]
"""A missing target, and a value."""
IsValid = Callable[[Any], bool]


class Unknowns:
    def __init__(self) -> None:
        self._accepted: set[Question] = set()
        self._assumed: dict[Question, bool] = {}
        self._asked: dict[Question, None] = {}

    def keyword(self) -> type:
        """For the validator. Outside a search, a missing schema accepts everything."""
        accepts = self._accepts

        class Unknown:
            def __init__(self, _schema: object, target: str, _path: object) -> None:
                self._target = target

            def validate(self, instance: Any) -> None:
                if not accepts((self._target, show_json(instance))):
                    raise ValueError(f"{self._target} is taken to refuse it")

        return Unknown

    def may_be(self, is_valid: IsValid, value: Any, *, valid: bool) -> bool:
        return self._search(is_valid, value, valid, {})

    def learn_from_valid(self, is_valid: IsValid, value: Any) -> None:
        """What must be accepted for a valid value to pass is accepted in its neighbours too."""
        questions = self.questions(is_valid, value)
        if is_valid(value):
            needed = [q for q in questions if not self._search(is_valid, value, True, {q: False})]
            self._accepted.update(needed)

    def questions(self, is_valid: IsValid, value: Any) -> list[Question]:
        self._asked = {}
        is_valid(value)
        return list(self._asked)

    def _search(
        self, is_valid: IsValid, value: Any, wanted: bool, given: dict[Question, bool]
    ) -> bool:
        waiting = [given]
        try:
            for _ in range(_MOST_TRIES):
                if not waiting:
                    return False
                self._assumed, self._asked = waiting.pop(), {}
                if is_valid(value) == wanted:
                    return True
                asked = list(self._asked)
                waiting += [
                    self._assumed | dict.fromkeys(asked[:index], True) | {question: False}
                    for index, question in enumerate(asked)
                ]
            return True
        finally:
            self._assumed = {}

    def _accepts(self, question: Question) -> bool:
        if question not in self._assumed and question not in self._accepted:
            self._asked[question] = None
        return self._assumed.get(question, True)
