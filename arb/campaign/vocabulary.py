"""What the words in a column of labels mean. A word that is not known is never guessed at."""

import difflib
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from arb.campaign.entries import NEGATIVE, POSITIVE, SKIPPED
from arb.campaign.ledger import UNANSWERED
from arb.errors import InputError
from arb.maths.arrays import Array
from arb.reading.columns import Typist
from arb.reading.labels import NO, YES, Positive, are_answers, class_name, positive_classes
from arb.reading.names import listed
from arb.reading.numerals import is_numeral
from arb.reading.values import GAPS, Values

SKIP = "skip"

# How programs write an empty cell. A person's ? or - may mean more, so it is asked about.
_BLANKS = frozenset({"", "na", "n/a", "nan", "null", "<na>"})
_ALIKE = 0.6  # by difflib's ratio; "bda" is 0.67 like "bad", and "ham" 0.57 like "spam"
_MOST_NAMED = 6  # unknown labels, in one complaint


@dataclass(frozen=True)
class Vocabulary:
    """The words for each class, each in its one spelling. With a threshold there are none."""

    positives: frozenset[str] = frozenset()
    negatives: frozenset[str] = frozenset()
    threshold: float | None = None

    def with_negatives(self, negative: Positive) -> "Vocabulary":
        words = positive_classes(negative, [])
        if words and self.threshold is not None:
            raise InputError("the labels are numbers with a threshold, so drop --negative")
        if both := sorted(words & self.positives):
            raise InputError(f"{both[0]!r} counts as positive; take it out of --negative")
        return replace(self, negatives=self.negatives | words)

    def meanings(self) -> dict[str, int]:
        return (
            {SKIP: SKIPPED}
            | dict.fromkeys(self.negatives, NEGATIVE)
            | dict.fromkeys(self.positives, POSITIVE)
        )


@dataclass(frozen=True)
class Reading:
    """For each row its label and the text of it; and the vocabulary, with any word it gained."""

    labels: Array
    written: Array
    vocabulary: Vocabulary


def read_first_labels(
    column: pd.Series,
    typist: Typist,
    positive: Positive,
    negative: Positive,
    threshold: float | None,
) -> Reading:
    """The labels that the source table has, which are read as the problem `pool` reads them."""
    if threshold is not None:
        if positive is not None:
            raise InputError("give --positive for classes or --threshold for numbers, not both")
        return _read_numbers(
            column, typist, Vocabulary(threshold=threshold).with_negatives(negative)
        )
    values = Values.of(column)
    named = positive_classes(positive, []) | positive_classes(negative, [])
    words = _words(values, typist.gaps(values), named | (NO - GAPS))
    seen = [word for word in words if word not in ("", SKIP)]
    positives = frozenset(positive_classes(positive, seen))
    if are_answers(seen) and (positives <= YES or positives <= NO):
        vocabulary = Vocabulary(YES, NO) if positives <= YES else Vocabulary(NO, YES)
    elif positives:
        vocabulary = Vocabulary(positives)
    else:
        rarest = min(seen, key=_counts(values, words).__getitem__)
        raise InputError(
            f"the label {values.name!r} has {listed(list(dict.fromkeys(seen)))} "
            f"({values.at(values.first(words == rarest))}); "
            "say which is positive with --positive VALUE, or give --threshold NUMBER"
        )
    # Beside the positive class, a table may have any number of others.
    most_new = len(seen) if positives.intersection(seen) else 1
    return _read_words(values, words, vocabulary.with_negatives(negative), most_new, typist.notes)


def read_returned_labels(
    column: pd.Series, typist: Typist, vocabulary: Vocabulary, earlier: Collection[str]
) -> Reading:
    """The labels of a file that has come back. `earlier` holds the campaign's labels, as typed."""
    if vocabulary.threshold is not None:
        return _read_numbers(column, typist, vocabulary)
    values = Values.of(column)
    words = _words(values, values.gaps(typist.options.missing, _BLANKS), vocabulary.meanings())
    if vocabulary.meanings().keys() >= YES | NO:
        _check_minus_signs(values, words, {*words, *map(class_name, earlier)})
    return _read_words(values, words, vocabulary, 1, typist.notes)


def _words(values: Values, is_gap: Array, known: Collection[str]) -> Array:
    """Each value in its one spelling, or "" for a gap. A CSV of ours has an apostrophe before +."""
    words = [class_name(text.removeprefix("'")) for text in values.text]
    pairs = zip(words, is_gap, strict=True)
    return np.array(["" if gap and word not in known else word for word, gap in pairs], object)


def _counts(values: Values, words: Array) -> Counter[str]:
    return Counter(words[values.codes])


def _read_words(
    values: Values, words: Array, vocabulary: Vocabulary, most_new: int, notes: list[str]
) -> Reading:
    """While no word for a negative is known, up to `most_new` may be learnt from these rows."""
    counts = _counts(values, words)
    unknown = [word for word in counts if word and word not in vocabulary.meanings()]
    if unknown:
        suspects = [word for word in unknown if _may_mean_positive(word, vocabulary, counts)]
        if vocabulary.negatives or suspects or len(unknown) > most_new:
            # Where a first word for negative may still be learnt, only the suspects are at fault.
            faults = unknown if vocabulary.negatives else suspects or unknown
            raise _unknown_labels(values, words, sorted(faults, key=counts.__getitem__), vocabulary)
        vocabulary = replace(vocabulary, negatives=frozenset(unknown))
        notes.append(f"from here on, a negative label is {listed(unknown)}")
    meanings = vocabulary.meanings()
    labels = np.array([meanings.get(word, UNANSWERED) for word in words], int)
    written = values.text.str.removeprefix("'").to_numpy(object)
    return Reading(labels[values.codes], written[values.codes], vocabulary)


def _read_numbers(column: pd.Series, typist: Typist, vocabulary: Vocabulary) -> Reading:
    values = Values.of(column)
    is_skipped = values.among({SKIP})[values.codes]
    numbers = np.full(len(column), np.nan)
    numbers[~is_skipped] = typist.numbers(column[~is_skipped], scale_matters=True)
    labels = np.select(
        [is_skipped, np.isnan(numbers), numbers >= vocabulary.threshold],
        [SKIPPED, UNANSWERED, POSITIVE],
        NEGATIVE,
    )
    # Fifteen digits survive a spreadsheet, so a file that is saved again corrects nothing.
    written = np.array([f"{number:.15g}" for number in numbers], object)
    return Reading(labels, np.where(is_skipped, SKIP, written), vocabulary)


def _may_mean_positive(word: str, vocabulary: Vocabulary, counts: Counter[str]) -> bool:
    """Whether a new word could be a yes, a doubt, or a slip of the hand."""
    are_codes = is_numeral(word) and all(map(is_numeral, vocabulary.positives))
    if are_codes:
        return False
    if word in YES or word in GAPS:
        return True
    alike = difflib.get_close_matches(word, [*vocabulary.positives, SKIP], cutoff=_ALIKE)
    return any(
        abs(len(word) - len(one)) <= 1 and counts[word] < max(counts[one], 2) for one in alike
    )


def _check_minus_signs(values: Values, words: Array, in_use: set[str]) -> None:
    """-1 beside 0, or a dash without a plus, may as well mean "do not know" as "no"."""
    for word, is_unclear in (("-1", "0" in in_use), ("-", "+" not in in_use)):
        if is_unclear and word in words:
            raise InputError(
                f"the label {values.at(values.first(words == word))} could mean no, or not known; "
                f"write 0 or {SKIP}, or leave it blank"
            )


def _unknown_labels(
    values: Values, words: Array, unknown: list[str], vocabulary: Vocabulary
) -> InputError:
    """It names several, so that one edit of the file can mend them all."""
    takes_answers = vocabulary.meanings().keys() >= YES | NO
    own = [*sorted(vocabulary.positives), *sorted(vocabulary.negatives)]
    first, *others = (values.at(values.first(words == word)) for word in unknown[:_MOST_NAMED])
    others += [f"{len(unknown) - _MOST_NAMED:,} more"] if unknown[_MOST_NAMED:] else []
    complaint = f"the label {first} is not known" + (
        f" (nor {', '.join(others)})" if others else ""
    )
    known = "1, 0, yes, no" if takes_answers else listed(own)
    complaint += f"; write {known} or {SKIP}, or leave it blank"
    alike = difflib.get_close_matches(unknown[0], [*own, SKIP], n=1, cutoff=_ALIKE)
    if alike and takes_answers:  # to offer --negative here would invite a yes to be taken for a no
        return InputError(f"{complaint}; did you mean {alike[0]!r}?")
    return InputError(
        f"{complaint}; if {unknown[0][:40]!r} is a word for negative, and no typo, "
        "list such words with --negative A+B"
    )
