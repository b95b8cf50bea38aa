"""SQL tests on categories of text, of booleans, or of several types, which are all compared as text."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

from nearwood._display import Category
from nearwood.export.sql.columns import Column, any_of, is_mark, one_of
from nearwood.export.sql.literals import quoted
from nearwood.export.sql.spellings import spellings

# Within text the core takes every space character for a plain one, but SQLite's parser has room for few REPLACEs.
_NO_BREAK_SPACES = "\xa0\u2007\u202f"


class Words(Column):
    @cached_property
    def _cleaned(self) -> str:
        text = self.trimmed
        words = [*self.feature.categories, *self.marks.words] if self.cleans_text else []
        if any(isinstance(word, str) and " " in word for word in words):
            for space in _NO_BREAK_SPACES:
                text = f"REPLACE({text}, '{space}', ' ')"
        return text

    @cached_property
    def _folded_counts(self) -> Counter[str]:
        return Counter(spellings(category)[0].lower() for category in self.feature.categories)

    @cached_property
    def _is_gap(self) -> str:
        text = f"COALESCE({self._cleaned}, '')"
        if any(isinstance(category, str) for category in self.feature.categories):
            return any_of(one_of(text, map(quoted, ["", *self.marks.texts()])))
        # SQLite holds booleans as digits, so among booleans a digit is marked only if its boolean is.
        flags = [category for category in self.feature.categories if isinstance(category, bool)]
        numbers = [number for number in self.marks.numbers if number not in flags]
        return any_of([is_mark(text, replace(self.marks, numbers=[*numbers, *map(int, self.marks.booleans)]))])

    def _among(self, categories: list[Category], *, has_gaps: bool) -> str:
        folded: list[str] = []
        exact: list[str] = []
        for category in categories:
            texts = [category] if isinstance(category, str) and not self.cleans_text else spellings(category)
            if isinstance(category, bool):
                is_free = not self._folded_counts[f"{category:d}"]
                texts = [texts[0], *(spellings(int(category)) if is_free else [])]
            if self._folded_counts[texts[0].lower()] == 1:
                folded += [quoted(text) if text == text.lower() else f"LOWER({quoted(text)})" for text in texts]
            else:
                exact += map(quoted, texts)
        return any_of([*one_of(f"LOWER({self._cleaned})", folded), *one_of(self._cleaned, exact)])
