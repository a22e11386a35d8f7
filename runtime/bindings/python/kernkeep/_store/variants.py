"""Several immutable variants of one lookup, each with the conditions under which it holds.

A compile *asks questions*, such as which overloads `len` has, that no one can list before it has
run. Its entry holds those questions and a digest of their answers, and suits a process that gives
the same answers. Most questions have no answer, and then the entry lies under the plain identity.
Otherwise it lies under the identity and the answers, and a small entry beside it lists the
questions.

Every entry is checked on its own, so losing one part costs a compile and nothing else. No two
variants compete for an identity when bundles are merged, unless their compiles asked different
questions and the merged list lacks one that has an answer. That is a miss.
"""

from __future__ import annotations

import collections
import dataclasses
import hashlib
import json
import pickle
import time
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from .entries import Entries, utf8

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from .. import _core

_Loaded = TypeVar("_Loaded")

# Bounds the reads of one lookup, in a process that no variant suits.
_MOST_VARIANTS = 32
_LIST = "list of questions\n"


class UnloadableError(Exception):
    """Raised by a loader for bytes that no process could load. They are discarded."""


def unpickled(data: bytes) -> Any:
    try:
        return pickle.loads(data)
    except Exception as error:
        raise UnloadableError from error


class _Variant(NamedTuple):
    questions: frozenset[str]
    answers: str
    data: bytes

    def encode(self) -> bytes:
        header = json.dumps({"questions": sorted(self.questions), "answers": self.answers})
        return header.encode() + b"\n" + self.data

    @classmethod
    def decode(cls, entry: bytes) -> _Variant:
        line, _, data = entry.partition(b"\n")
        header = json.loads(line)
        return cls(frozenset(header["questions"]), header["answers"], data)


def _digest(answers: str) -> str:
    return hashlib.sha256(utf8(answers)).hexdigest()


class Variants:
    """One lookup, and the claim that a miss leaves it with. A `with` block ends that claim.

    `answer` gives lines of text for those of some questions that have an answer in this process.
    Leave it out if none has.
    """

    def __init__(
        self, entries: Entries, identity: str, answer: Callable[[frozenset[str]], str] | None = None
    ) -> None:
        self._entries = entries
        self._identity = identity
        self._has_answers = answer is not None
        self._answer = answer or (lambda _: "")
        self._claim: _core.Claim | None = None
        self._list_claimed_at: float | None = None
        self._hit: tuple[str, bytes] | None = None

    def __enter__(self) -> Variants:
        return self

    def __exit__(self, *_: object) -> None:
        if self._claim is not None:
            self._claim.release()

    def get_or_claim(
        self, load: Callable[[bytes, frozenset[str]], _Loaded | None]
    ) -> _Loaded | None:
        """What `load` makes of the first variant that holds, or None if the caller must compile.

        `load` gets its data and its questions, and returns None to pass on to the next. This waits
        for another's compile, and raises NotCachedError on a miss when compiling is off.
        """
        questions = self._first_questions()
        if questions is None:
            return None
        tried: collections.Counter[str] = collections.Counter()
        for _ in range(_MOST_VARIANTS):
            answers = self._answer(questions)
            number = f"variant {tried[answers] + 1}\n" if tried[answers] else ""
            identity = self._identity + answers + number
            found = self._entries.get_or_claim(identity)
            if not isinstance(found, bytes):
                self._claim = found
                return None
            variant = _Variant.decode(found)
            if variant.answers == _digest(self._answer(variant.questions)):
                try:
                    loaded = load(variant.data, variant.questions)
                except UnloadableError:
                    self._entries.discard(identity, found)
                    continue
                if loaded is not None:
                    self._hit = identity, found
                    return loaded
            tried[answers] += 1
            questions |= variant.questions
        return None

    def put(self, data: bytes, questions: Iterable[str] = ()) -> bool:
        """Stores what was compiled after a miss. Returns whether this is what others will get."""
        if self._claim is None:
            self._entries.note_uncached("too many variants")
            return False
        asked = frozenset(questions)
        answers = self._answer(asked)
        variant = _Variant(asked, _digest(answers), data)
        if self._list_claimed_at is None:
            return self._claim.put(variant.encode()) is None
        seconds = time.monotonic() - self._list_claimed_at
        place = self._entries.get_or_claim(self._identity + answers)
        is_first = not isinstance(place, bytes) and place.put(variant.encode(), seconds) is None
        self._claim.put(variant._replace(data=b"").encode())
        return is_first

    def give_up(self, reason: str, detail: str = "") -> None:
        """Counts the compile as one that is not kept, and lets the next waiter try."""
        if self._claim is None or self._list_claimed_at is not None:
            self._entries.note_uncached(reason, detail)
        else:
            self._claim.give_up(reason.encode(), detail.encode(errors="backslashreplace"))

    def discard(self) -> None:
        """Has the variant that was loaded never served again."""
        if self._hit is not None:
            self._entries.discard(*self._hit)

    def _first_questions(self) -> frozenset[str] | None:
        """What an earlier compile asked, or None with the claim on being the first."""
        if not self._has_answers:
            return frozenset()
        plain = dataclasses.replace(self._entries, counted=False)
        lists = dataclasses.replace(plain, name=f"{plain.name}.questions")
        found = plain.find(self._identity) or lists.get_or_claim(self._identity + _LIST)
        if isinstance(found, bytes):
            return _Variant.decode(found).questions
        self._claim, self._list_claimed_at = found, time.monotonic()
        return None
