"""Tell a table's header from a sentence pair, and find which columns the header names.

A row is a header if its cells say something that a sentence and its translation cannot: two
different languages, opposite roles such as source and target, or one name with two numbers.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import mean

from shiftalign.errors import ShiftalignError
from shiftalign.formats.records import InputFile
from shiftalign.formats.spreadsheets import SheetRow
from shiftalign.text.languages import (
    best_tags,
    is_identifiable,
    language_named,
    likeliest_language,
    main_language,
    same_base,
)

# These limits are judgements: ample for real tables, and cheap on a file that is no table.
_MAX_HEADINGS = 500
_MAX_HEADING_CHARACTERS = 60
# These are judgements on the scale of `likeliest_language`. On a few words, the right language
# was seen to trail by under 1, and a wrong one by 2.7 or more.
_LEAD_THAT_CONFIRMS, _LEAD_THAT_REFUTES = 1.0, 2.5

ID_HEADING = re.compile(r"(?:\w+[ _-])?(?:id|key)|tuid|index|idx|no\.?|nr\.?|#", re.IGNORECASE)
_DETAIL = (
    r"(?:[ _-]?(?:terms?|texts?|words?|phrases?|sent(?:ences?)?|seg(?:ments?)?|strings?))?"
    r"(?: ?[(\[].*[)\]])?"
)
# A side's later patterns are tried only if the earlier ones match no heading.
_SOURCE_HEADINGS = (
    rf"(?:source|src|original|terms?|text|sentence|from){_DETAIL}",
    rf"(?:source|src)[ _-]?lang(?:uage)?|msgid|inputs?{_DETAIL}",
    r"quelle|(?:quell|ausgangs)(?:text|sprache)|(?:texte|langue) source|(?:texto (?:de )?)?"
    r"(?:origen|origem|original)|originale|origine|bron|оригинал|исходный текст|原文|源文本?|원문",
)
_TARGET_HEADINGS = (
    rf"(?:target|tgt|trg|translations?|translated|to){_DETAIL}",
    rf"(?:target|tgt|trg)[ _-]?lang(?:uage)?|msgstr|outputs?{_DETAIL}",
    r"ziel(?:text|sprache)?|übersetzung|(?:texte |langue )?cible|traduction|(?:texto (?:de )?)?"
    r"destino|traducción|tradução|traduzione|doel|vertaling|перевод|[译訳譯]文|翻[译訳譯]|번역문?",
)
# Among more columns, a reference may be a file's name, so these count only as the second of two.
_SECOND_OF_TWO_HEADINGS = (rf"(?:reference|ref|mt|hypothesis){_DETAIL}",)
# A language may be named in any of these, or in the table's own languages.
_WIDESPREAD_LANGUAGES = ("de", "fr", "es", "pt", "it", "nl", "pl", "ru", "tr", "zh", "ja", "ko")
# This matches all but the language in headings such as 'Source (en)', 'text_fr' and 'German term'.
_AROUND_LANGUAGE = re.compile(
    r"^(?:term|text|source|target|translation|original)s?(?: te\w+)? ?[\[(](.+)[\])]$"
    r"|^(?:term|text|sentence)[ _-]|[ _-](?:term|text|sentence|translation)s?$",
    re.IGNORECASE,
)
_HEADING_PART = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_BARE_CODE = re.compile("[a-zA-Z]{2,3}")
# These match two cells with a tab between, such as 'text1' and 'text2', or 'q_orig' and 'q_new'.
_NUMBERED_NAMES = re.compile(r"(\D+)(?:0\t\1[1]|1\t\1[2])|0\t1|(\w+_)a\t\2b", re.IGNORECASE)
_TWO_FIELD_NAMES = re.compile(r"([a-z]+(?:_[a-z\d]+)+)\t(?!\1$)[a-z]+(?:_[a-z\d]+)+")


def could_be_heading(cell: str) -> bool:
    """Return True if a cell is short, and does not end as a sentence does."""
    text = cell.strip()
    is_short = len(text) <= _MAX_HEADING_CHARACTERS and len(text.split()) <= 4
    return is_short and not text.endswith((".", "!", "?"))


class Headings:
    """The roles and languages that a row's cells name, supposing that the row is a header.

    Args:
        row: The row that may be a header.
        file: Its file, with the `langs` that the user gave.
        sample: The table's first rows. The text under a heading shows whether it is a language.
    """

    def __init__(self, row: SheetRow, file: InputFile, sample: Sequence[SheetRow]) -> None:
        self.row, self._langs = row, file.langs or ()
        self._body = [other for other in sample if other.line > row.line]
        self._place = f"{file.name}, line {row.line}"
        self._texts = [cell.strip() for cell in row.cells]
        target_patterns = [
            *_TARGET_HEADINGS,
            *(_SECOND_OF_TWO_HEADINGS if row.n_filled == 2 else ()),
        ]
        self.roles = self._matching(_SOURCE_HEADINGS), self._matching(target_patterns)
        """The columns that are headed as a source, and those that are headed as a target."""
        self.languages = self._find_languages()
        """The language tag of each column that is headed by one."""

    def is_header(self, *, is_first_row: bool) -> bool:
        """Return True if the row is a header rather than a pair.

        A row that stands below others counts only if it clearly names both sides.
        """
        tags = {tag.lower() for tag in self.languages.values()}
        names_two_languages = len(tags) > 1
        if all(self.roles) or (names_two_languages and self._names_both_wanted_languages()):
            return True
        if not is_first_row:
            is_clear = names_two_languages and not self._langs and self._has_two_usual_names()
            return is_clear and self._are_languages_meant()
        if self._has_field_names():
            return True
        # An example of a role beside a language is 'Source, French'.
        role_columns = {*self.roles[0], *self.roles[1]} - self.languages.keys()
        return bool(names_two_languages or (tags and role_columns)) and self._are_languages_meant()

    def languages_of(self, source: int, target: int) -> tuple[str, str] | None:
        """Return the language tags of two columns, or None unless both headings name one."""
        if source not in self.languages or target not in self.languages:
            return None
        return usual_spelling(self.languages[source]), usual_spelling(self.languages[target])

    def sides(self) -> tuple[int, int] | None:
        """Return the source's and the target's columns, or None if the headings do not say."""
        if self._langs and self.languages:
            return self._sides_in_wanted_languages()
        if all(self.roles):
            return self.one_column_each(*self.roles)
        if len(self.languages) > 2:
            names = ", ".join(self._texts[column] for column in self.languages)
            raise ShiftalignError(
                f"{self._place}: the table has {names}. Pick two with `columns` or `langs`"
            )
        columns = list(self.languages)
        return (columns[0], columns[1]) if len(columns) == 2 else None

    def columns_named(self, name: str) -> list[int]:
        """Return the columns that have this heading, or else those in the language of this name."""
        columns = [k for k, text in enumerate(self._texts) if text.casefold() == name.casefold()]
        tag = language_named(name, self._langs)
        return columns or (self._columns_in(tag) if tag else [])

    def one_column_each(self, sources: list[int], targets: list[int]) -> tuple[int, int]:
        """Return the only candidate column for each side. Raise an error if there is a choice."""
        for columns in sources, targets:
            if len(columns) > 1 or sources == targets:
                names = " or ".join(self._texts[column] for column in columns)
                raise ShiftalignError(
                    f"{self._place}: the column to read may be {names}. Pick two with `columns`"
                )
        return sources[0], targets[0]

    def _sides_in_wanted_languages(self) -> tuple[int, int]:
        """Return the columns for `langs`. A role stands in for a language that is not named."""
        sides = [self._columns_in(code) for code in self._langs]
        if all(self.roles) and (not all(sides) or sides[0] == sides[1]):
            sides = [[], []]
        for side, code in enumerate(self._langs):
            columns = sides[side] or self.roles[side]
            tags = [self.languages[column] for column in columns if column in self.languages]
            if not columns or (tags and not best_tags(code, tags)):
                names = " and ".join(self._texts[column] for column in self.languages)
                raise ShiftalignError(
                    f"{self._place}: this header names {names}, and has no column for {code}. "
                    "Pick two with `columns`"
                )
            sides[side] = columns
        return self.one_column_each(*sides)

    def _columns_in(self, language: str) -> list[int]:
        """Return the columns whose language best matches this language tag."""
        tags = best_tags(language, list(self.languages.values()))
        return [column for column, tag in self.languages.items() if tag in tags]

    def _matching(self, patterns: Sequence[str]) -> list[int]:
        """Return the columns whose heading matches the first pattern that matches any."""
        for pattern in patterns:
            matches = [re.fullmatch(pattern, text, re.IGNORECASE) for text in self._texts]
            if any(matches):
                return [column for column, match in enumerate(matches) if match]
        return []

    def _find_languages(self) -> dict[int, str]:
        """Map each column whose heading names a language to that language's tag."""
        names = {
            column: _AROUND_LANGUAGE.sub(r"\1", text)
            for column, text in enumerate(self._texts[:_MAX_HEADINGS])
            if text and (could_be_heading(text) or "(" in text[:_MAX_HEADING_CHARACTERS])
        }
        tags = self._tags_of(names, self._langs)
        if len(tags) > 1 or all(self.roles) or len(names) < 2:
            return tags
        if len(tags_of_parts := self._tags_of(_differing_parts(names), self._langs)) > 1:
            return tags_of_parts
        name_languages = [*self._langs, *_WIDESPREAD_LANGUAGES]
        tags = self._tags_of(names, name_languages)
        if len(tags) == 1 and len(names) == 2:  # The other may be a language's own name: Suomi.
            own_languages = [main_language([self._column_text(column)]) for column in names]
            tags = self._tags_of(names, [*name_languages, *filter(None, own_languages)])
        return tags

    def _tags_of(self, names: dict[int, str], name_languages: Sequence[str]) -> dict[int, str]:
        """Map columns to the tags for their names, which may be in any of `name_languages`."""
        tags = {}
        for column, name in names.items():
            tag = language_named(name, name_languages)
            if tag and ID_HEADING.fullmatch(name) and self.row.n_filled > 2:
                # 'id' and 'no' are Indonesian and Norwegian only if `langs` asks for those.
                is_wanted = any(same_base(tag, code) for code in self._langs)
                tag = tag if is_wanted and column > 0 else None
            if tag:
                tags[column] = tag
        return tags

    def _names_both_wanted_languages(self) -> bool:
        """Return True if the user gave `langs`, and the headings name both of those."""
        tags = self.languages.values()
        return sum(any(same_base(tag, code) for tag in tags) for code in self._langs) == 2

    def _has_field_names(self) -> bool:
        """Return True if the cells are named as a program names fields, such as id or text1."""
        if self.row.n_filled > 2:
            return bool(ID_HEADING.fullmatch(self._texts[0]))
        cells = "\t".join(filter(None, self._texts))
        return bool(_NUMBERED_NAMES.fullmatch(cells) or _TWO_FIELD_NAMES.fullmatch(cells))

    def _has_two_usual_names(self) -> bool:
        """Return True if two languages are named by more than a code of three letters.

        Nearly any three letters are some language's code.
        """
        return sum(len(self._texts[column]) != 3 for column in self.languages) > 1

    def _are_languages_meant(self) -> bool:
        """Return False if the headings are probably words that happen to be language codes.

        'No, Ne' may be Norwegian and Nepali, or English and Czech words. The text below decides.
        """
        codes = {column: self._texts[column] for column in self.languages}
        if not all(_BARE_CODE.fullmatch(code) for code in codes.values()):
            return True
        is_cased_as_codes = all(code.islower() or code.isupper() for code in codes.values())
        # English is in most headers, and its codes are words in few languages.
        expected = [*self._langs, "en"] if len(codes) > 1 else self._langs
        has_expected = any(same_base(code, tag) for code in codes.values() for tag in expected)
        if is_cased_as_codes and has_expected:
            return True
        is_usual = is_cased_as_codes and self._has_two_usual_names()
        return self._is_text_in(codes, _LEAD_THAT_REFUTES if is_usual else _LEAD_THAT_CONFIRMS)

    def _is_text_in(self, codes: dict[int, str], max_lead: float) -> bool:
        """Return True if other languages lead the columns' own codes by less than `max_lead`."""
        leads = [
            likeliest_language(text, code)[1]
            for column, code in codes.items()
            if (text := self._column_text(column)) and is_identifiable(code)
        ]
        return bool(leads) and mean(leads) < max_lead

    def _column_text(self, column: int) -> str:
        """Return the text of a column in the sampled rows below this one."""
        return " ".join(row.cell(column) for row in self._body).strip()


def usual_spelling(tag: str) -> str:
    """Return a language tag as XML files spell it: 'fr-CA' for FR_CA."""
    import langcodes

    return langcodes.standardize_tag(tag)


def _differing_parts(names: dict[int, str]) -> dict[int, str]:
    """Find headings that are alike but for one part, as title_en and title_de are.

    Returns:
        That part of each such heading, by its column.
    """
    groups: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for column, name in names.items():
        for part in _HEADING_PART.finditer(name):
            is_short_word = len(part[0]) <= 3 and part[0] in name.split() and not part[0].isupper()
            if not (is_short_word or part[0] == name or ID_HEADING.fullmatch(part[0])):
                groups[name[: part.start()], name[part.end() :]][column] = part[0]
    return max(groups.values(), key=len, default={})
