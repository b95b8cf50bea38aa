"""SQL tests on categories of text, of booleans, or of several types, which are all compared as text."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace
from functools import cached_property

from nearwood import _core
from nearwood._display import Category
from nearwood.export.spellings import ascii_lower, spellings
from nearwood.export.sql.columns import Column, Gaps
from nearwood.export.sql.layout import among, case

# What the core takes for a boolean, besides `true` and `false`.
_BOOLEAN_WORDS = {flag: _core.BOOLEAN_WORDS[flag] for flag in (True, False)}
# Latin, Greek and Cyrillic capitals that have the same small letter in Python and in every version of Unicode.
_PLAIN_CAPITALS = re.compile("[A-Z\xc0-\u012f\u0132-\u017e\u0386-\u03a1\u03a4-\u03ab\u0400-\u042f]")


def _folded(text: str) -> str:
    """Return what is equal for all the texts that some LOWER makes equal. They differ on İ and on a final Σ."""
    return text.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


class Words(Column):
    """The tests list keys. A cell's key is its cleaned text in lower case, and '' for a gap.

    *Twins*, which are categories that differ only by letter case, keep theirs.
    """

    @cached_property
    def _words(self) -> list[str]:
        return [category for category in self.feature.categories if isinstance(category, str)]

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(_folded(spellings(category)[0]) for category in self.feature.categories)

    def _is_twin(self, category: Category) -> bool:
        return self._counts[_folded(spellings(category)[0])] > 1

    def _forms(self, texts: list[str]) -> list[str]:
        """Add the decomposed forms, if the model composes text and the database cannot."""
        if self.dialect.composer or not self.reading.cleans_text:
            return texts
        return list(dict.fromkeys(form for text in texts for form in (text, unicodedata.normalize("NFD", text))))

    def _lower(self, text: str) -> str:
        return self.dialect.lower(text, beyond_ascii=self._has_other_letters)

    @cached_property
    def _has_other_letters(self) -> bool:
        return any(not letter.isascii() and letter.lower() != letter.upper() for letter in set("".join(self._words)))

    @cached_property
    def _cleaned(self) -> str:
        """The cell as the core cleans it, without the steps that could lead to no category and no mark."""
        text = self.dialect.trimmed(self.dialect.as_exact_text(self.cell))
        known = "".join([*self._words, *self.marks.words]) if self.reading.cleans_text else ""
        if " " in known:
            text = self.dialect.plainly_spaced(text)
        return f"{self.dialect.composer}({text})" if self.dialect.composer and not known.isascii() else text

    @cached_property
    def _key(self) -> str:
        lowered, exceptions = self._lower(self._cleaned), []
        if marks := self._own_marks:
            exceptions.append((among(self._cleaned, marks), "''"))
        if twins := [text for twin in filter(self._is_twin, self.feature.categories) for text in self._texts(twin)]:
            exceptions.append((among(lowered, (key for text in twins for key in self._lowered(text))), self._cleaned))
        return self.scope.column_value(self.feature.title, f"COALESCE({case(exceptions, lowered)}, '')")

    @property
    def _own_marks(self) -> list[str]:
        if self._words:
            return list(map(self.dialect.string, self._forms(self.marks.texts())))
        # Some databases hold booleans as digits, so among booleans a digit is marked only if its boolean is.
        flags = [category for category in self.feature.categories if isinstance(category, bool)]
        numbers = [number for number in self.marks.numbers if number not in flags]
        texts = replace(self.marks, numbers=[*numbers, *map(int, self.marks.booleans)]).texts()
        return [*map(self.dialect.string, self._forms(texts)), *self._bits(self.marks.booleans)]

    def _bits(self, flags: list[bool]) -> list[str]:
        return [self.dialect.bits[flag] for flag in flags] if self.dialect.bits else []

    @cached_property
    def _gap_keys(self) -> list[str]:
        has_usual_marks = not self._words and (self.reading.cleans_text or self.feature.is_ordered)
        return list(map(self.dialect.string, self.marks.usual() if has_usual_marks else [""]))

    def _texts(self, category: Category) -> list[str]:
        """Return the texts of a category, with those of a boolean that spell no other."""
        texts, others = spellings(category), []
        if isinstance(category, bool):
            texts, others = texts[:1], [] if self._counts[f"{category:d}"] else spellings(int(category))
            others += _BOOLEAN_WORDS[category] if self.reading.cleans_text else []
        elif isinstance(category, str) and self.reading.cleans_text:
            # Some readers of CSV make booleans of yes and no.
            for flag, words in _BOOLEAN_WORDS.items():
                if category.lower() in words and sum(self._counts[word] for word in words) == 1:
                    others.append(spellings(flag)[0])
        return self._forms([*texts, *(text for text in others if not self._counts[text])])

    def _lowered(self, text: str) -> list[str]:
        """Return the keys of a text in any letter case, or in the usual ones if the database folds only ASCII."""
        cases = [] if self.dialect.lowers_unicode else [text, text.upper(), text.title(), text.capitalize()]
        texts = [text.lower(), *(ascii_lower(other) for other in cases if other.lower() == text.lower())]
        keys = list(map(self.dialect.string, dict.fromkeys(texts)))
        if (others := _PLAIN_CAPITALS.sub("", text)) != others.lower():
            keys.append(self._lower(self.dialect.as_exact_text(self.dialect.string(text))))
        return keys

    def _keys(self, category: Category) -> list[str]:
        if self._is_twin(category):
            return list(map(self.dialect.string, self._texts(category)))
        keys = [key for text in self._texts(category) for key in self._lowered(text)]
        return keys + self._bits([category]) if isinstance(category, bool) else keys

    def _is_gap(self, *, is_negated: bool) -> str:
        return among(self._key, self._gap_keys, is_negated=is_negated)

    def _among(self, categories: list[Category], gaps: Gaps, *, is_negated: bool) -> str:
        keys = [key for category in categories for key in self._keys(category)]
        lists_gaps = gaps.occur and gaps.do_pass != is_negated
        return among(self._key, keys + self._gap_keys if lists_gaps else keys, is_negated=is_negated)
