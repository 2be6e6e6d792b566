"""Resource files give their texts as a program shows them, and are matched by key."""

import json

import pytest
from hypothesis import given, settings, strategies as st

from shiftalign import ShiftalignError
from shiftalign.formats.records import InputFile
from shiftalign.formats.resources.file_names import langs_in_paths
from shiftalign.formats.resources.matching import match_keys
from shiftalign.formats.table import ResourceType, type_by_suffix


@pytest.fixture
def read(write):
    def texts(name, content):
        path = write(name, content)
        return list(type_by_suffix(ResourceType, path).read(InputFile(path)))

    return texts


@pytest.fixture
def match(read):
    """Gives the source's text, the target's text and any missing form, for each match."""

    def matches(suffix, source, target, language="de"):
        if suffix == "json":
            source, target = json.dumps(source), json.dumps(target)
        sides = read(f"source.{suffix}", source), read(f"target.{suffix}", target)
        return [
            (
                each.source and each.source.text,
                each.target.text if each.target else each.missing_category,
                *each.optional_placeholders,
            )
            for each in match_keys(*sides, language)
        ]

    return matches


def android(body):
    return (
        '<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2" '
        f'xmlns:tools="http://schemas.android.com/tools">{body}</resources>'
    )


def test_json_may_be_nested_and_have_arrays_and_notes(read):
    content = (
        '\ufeff{"@@locale": "en",\r\n "menu": {"open": "Say \\"hi\\"", "size": 3,\r\n'
        ' "days": ["Mon",\r\n "Tue"]},\r\n'
        ' "@menu": {"description": "A note"},\r\n"é":\r\n"\\u00e9"}'
    )
    assert [text[:3] for text in read("app.arb", content)] == [
        ("menu.open", 'Say "hi"', 2),
        ("menu.days[0]", "Mon", 3),
        ("menu.days[1]", "Tue", 4),
        ("é", "é", 7),
    ]


def test_a_description_is_a_note_only_if_every_text_is_in_such_an_object(read):
    described = {"a": {"message": "Hi", "description": "A greeting"}, "b": {"message": "Bye"}}
    assert [text.text for text in read("a.json", json.dumps(described))] == ["Hi", "Bye"]
    assert len(read("a.json", json.dumps(described | {"c": "Go"}))) == 4


def test_every_json_string_is_found_on_its_line(read):
    texts = st.text('ab"\\\n{', max_size=3)
    values = st.recursive(
        texts | st.none(),
        lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
        max_leaves=8,
    )

    @settings(max_examples=40)
    @given(st.dictionaries(texts, values))
    def check(value):
        content = json.dumps(value, indent=1)
        for text in read("a.json", content):
            assert content.split("\n")[text.line - 1].rstrip(",").endswith(json.dumps(text.text))

    check()


def test_android_texts_are_read_as_the_app_shows_them(read):
    body = r"""
        <!-- A note -->
        <string name="a">Don\'t   <b>stop</b>,
            <xliff:g id="name">%1$s</xliff:g>\n\uD83D\uDE00</string>
        <string name="b">"It's" <![CDATA[<i>\"here\"</i>]]> &amp; now</string>
        <string-array name="c"><item>One</item>
            <item>Two</item></string-array>
        <string name="d" product="tablet">Tablet</string><color name="e">#fff</color>"""
    assert [text[:3] for text in read("strings.xml", android(body))] == [
        ("a", "Don't <b>stop</b>, %1$s\n😀", 3),
        ("b", 'It\'s <i>"here"</i> & now', 5),
        ("c[0]", "One", 6),
        ("c[1]", "Two", 7),
        ("d[product=tablet]", "Tablet", 8),
    ]


def test_android_expands_its_own_entities_but_reads_no_other_file(read, write):
    body = android('<string name="a">Open &app;</string>')
    assert read("a.xml", f'<!DOCTYPE resources [<!ENTITY app "Notes">]>{body}')[0].text == (
        "Open Notes"
    )
    outside = f'<!DOCTYPE resources [<!ENTITY app SYSTEM "{write("other.txt", "Notes")}">]>'
    with pytest.raises(ShiftalignError, match="not well-formed"):
        read("a.xml", outside + body)


def test_properties_may_have_escapes_and_continued_lines(read):
    content = "# A note\r\na = caf\\u00e9 \\\r\n    noir\r\n\r\nb\\ c:{0} é\r\n"
    assert [text[:3] for text in read("a.properties", content)] == [
        ("a", "café noir", 2),
        ("b c", "{0} é", 5),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"a": "b",\n}', "line 2, column 1: not valid JSON"),
        ("a.json", "3", "not a JSON object"),
        ("a.json", "[" * 200 + "]" * 200, "nested over"),
        ("a.xml", "<resources>\n<string></resources>", "not well-formed XML.*line 2"),
        ("a.xml", "<html/>", "no <resources>"),
        ("a.properties", "a=b\nc=\\u12", "line 2"),
        ("a.properties", b"a=b\nc=caf\xe9", "line 2: not valid utf-8.*cp1252"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(name, content, message, read):
    with pytest.raises(ShiftalignError, match=message):
        read(name, content)


def test_keys_match_in_any_order_and_however_they_are_nested(match):
    source = {"en": {"a": {"b": "Open"}, "c": "Close", "d": "Save"}}
    target = {"de": {"x": "Alt", "c": "Zu", "a.b": "Auf"}}
    expected = [("Open", "Auf"), ("Close", "Zu"), ("Save", None), (None, "Alt")]
    assert match("json", source, target) == expected


def test_a_key_that_is_also_a_language_is_not_taken_for_a_root(match):
    assert match("json", {"to": {"a": "To"}}, {"to": {"a": "An"}, "b": "Alt"}) == [
        ("To", "An"),
        (None, "Alt"),
    ]


def test_what_android_does_not_translate_is_not_missed(match):
    source = android(
        '<string name="a" translatable="false">Notes</string><string name="b">@string/a</string>'
        '<string name="c" tools:ignore="MissingTranslation">Beta</string>'
        '<string-array name="d" translatable="false"><item>x</item></string-array>'
        '<string name="e">Open</string>'
    )
    assert match("xml", source, android('<string name="a">Notes</string>')) == [("Open", None)]


def test_a_plural_has_the_forms_of_the_targets_language(match):
    source = {"file_one": "One file", "file_other": "{{count}} files"}
    russian = {"file_one": "{{count}} файл", "file_few": "{{count}} файла"}
    assert match("json", source, russian | {"file_other": "{{count}} файла"}, "ru") == [
        ("{{count}} files", "{{count}} файл"),
        ("{{count}} files", "{{count}} файла"),
        ("{{count}} files", "{{count}} файла"),
        ("{{count}} files", "many"),
    ]
    assert match("json", source, {"file_other": "{{count}}個"}, "ja") == [
        ("{{count}} files", "{{count}}個")
    ]


def test_a_form_for_one_number_need_not_show_it(match):
    plural = (
        '<plurals name="a"><item quantity="one">{}</item><item quantity="other">{}</item></plurals>'
    )
    source, target = plural.format("%d day", "%d days"), plural.format("Un jour", "%d jours")
    assert match("xml", android(source), android(target), "fr") == [
        ("%d day", "Un jour", "%d"),
        ("%d days", "%d jours"),
    ]


@pytest.mark.parametrize(
    ("language", "source"),
    [("ru", ("%d songs",)), ("sl", ("%d songs",)), ("pl", ("One song", "%d"))],
)
def test_a_form_that_is_also_for_larger_numbers_must_show_its_number(match, language, source):
    english = {"a_one": "One song", "a_other": "%d songs"}
    text, _, *optional = match("json", english, {"a_one": "A"}, language)[0]
    assert (text, *optional) == source


def test_keys_that_only_look_like_plural_forms_are_ordinary(match):
    source = {"step_one": "Mix", "step_two": "Bake", "gender_other": "Other"}
    assert match("json", source, {"step_one": "Смешать", "gender_other": "Другой"}, "ru") == [
        ("Mix", "Смешать"),
        ("Bake", None),
        ("Other", "Другой"),
    ]


@pytest.mark.parametrize(
    ("source", "target", "langs"),
    [
        ("en.json", "pt-BR.json", ("en", "pt-BR")),
        ("locales/en/app.json", "locales/zh-cn/app.json", ("en", "zh-cn")),
        ("values/strings.xml", "values-zh-rTW/strings.xml", (None, "zh-TW")),
        ("values/strings.xml", "values-b+sr+Latn/strings.xml", (None, "sr-Latn")),
        ("messages.properties", "messages_de_CH.properties", (None, "de-CH")),
        ("app_en.arb", "app_zh_Hant.arb", ("en", "zh-Hant")),
        ("src/how_to.json", "new/how_to.json", (None, None)),
    ],
)
def test_languages_are_read_from_what_differs_in_the_paths(source, target, langs):
    assert langs_in_paths(source, target) == langs
