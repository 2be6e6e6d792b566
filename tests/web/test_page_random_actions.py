"""Random actions in two tabs, with reloads, lose no sentence and no checked pair."""

import json
import random
import re

from browsing import (
    address as address,
    browser as browser,
    button,
    choose,
    expect,
    pair_documents,
    press,
    reloaded,
    saved,
    visit as visit,
)

SEED, N_STEPS = 4, 70
TALL = {"viewport": {"width": 1200, "height": 2400}}  # Every row is then drawn.
MENDING_KEYS = ["m", "s", "q", "a", "e", "d", "j", "x", "Enter", "i", "ArrowDown", "ArrowUp"]
READ_DATABASE = """async () => {
  const { loadDescriptions, loadDocument } = await import("./page/storage/documents.js");
  const { read } = await import("./page/storage/store.js");
  const documents = await Promise.all((await loadDescriptions()).map(({ id }) => loadDocument(id)));
  const corrections = await read((transaction) => transaction.entries("corrections"));
  return JSON.stringify({ documents, checked: corrections.map(([key]) => key) });
}"""


def stored_work(page):
    """Return the rows of the paired documents, source first, and each checked pair's two texts."""
    work = json.loads(page.evaluate(READ_DATABASE))
    [paired] = [found for found in work["documents"] if found["description"]["kind"] == "paired"]
    changes = dict(paired["changes"])
    originals = enumerate(json.loads(paired["contents"]["rows"]))
    rows = [row for slot, original in originals for row in changes.get(slot, [original])]
    step = 1 if paired["description"]["langs"][0] == "en" else -1
    sides = [[[sentence["text"] for sentence in side] for side in row["sides"]] for row in rows]
    checked = {frozenset(key.split(" ||| ")) for key in work["checked"]}
    return [row_sides[::step] for row_sides in sides], checked


def letters_of(rows):
    """Return each side's whole text, without its spaces or the marks that the test types."""
    return [re.sub(r"[\s①-⒛]", "", "".join("".join(row[side]) for row in rows)) for side in (0, 1)]


def marks_of(rows):
    return set(re.findall("[①-⒛]", json.dumps(rows, ensure_ascii=False)))


class RandomUser:
    """A user who acts at random. The only thing they do that may remove work is to undo."""

    def __init__(self, seed, files):
        self.random, self.files = random.Random(seed), files
        self.marks = map(chr, range(ord("①"), ord("⒛")))

    def show(self, page, name, view):
        menu = page.get_by_label("Open documents")
        label = next(text for text in menu.locator("option").all_inner_texts() if name in text)
        if menu.locator(":checked").inner_text() != label:
            menu.select_option(label=label)
            page.wait_for_selector(f"body[data-kind={'paired' if name == 'guide' else 'file'}]")
        page.locator(f"#show-{view}").click()

    def mend(self, page):
        self.show(page, "guide", "sentences")
        press(page, *self.random.choices(MENDING_KEYS, k=4))

    def cut(self, page):
        self.show(page, "guide", "sentences")
        press(page, self.random.choice("to"), *["ArrowLeft"] * self.random.randrange(9))
        press(page, "Control+Enter")

    def type_a_mark(self, page):
        self.show(page, "guide", "sentences")
        press(page, self.random.choice("to"))
        page.keyboard.insert_text(next(self.marks))
        press(page, "Enter")

    def check_a_pair(self, page):
        self.show(page, "a.en", "words")
        page.wait_for_selector("#accept:enabled")
        press(page, "Enter")

    def swap(self, page):
        self.show(page, self.random.choice(["guide", "a.en"]), "sentences")
        button(page, "Swap the two").click()

    def open_again(self, page):
        page.locator("#file").set_input_files(self.files)

    def reload(self, page):
        reloaded(page)

    def undo(self, page):
        press(page, "Control+z")

    def redo(self, page):
        press(page, "Control+y")


def test_no_work_is_lost(visit, write):
    files = [
        write("a.en", "".join(f"cat {k}\n" for k in range(30))),
        write("a.fr", "".join(f"chat {k}\n" for k in range(30))),
        write("a.links", "0-1\n" * 30),
    ]
    first = visit(**TALL)
    choose(first, *files)
    pair_documents(first)
    tabs = [reloaded(first), visit(first)]
    user = RandomUser(SEED, files)
    weights = {user.mend: 6, user.cut: 2, user.type_a_mark: 3, user.check_a_pair: 3, user.swap: 1}
    weights |= {user.open_again: 0.3, user.reload: 1, user.undo: 3, user.redo: 1}
    rows, checked = stored_work(first)
    letters = letters_of(rows)
    undoable = {tab: set() for tab in tabs}  # Each tab may undo only the work that it has added.

    for step in range(N_STEPS):
        tab = user.random.choice(tabs)
        [action] = user.random.choices(list(weights), list(weights.values()))
        work_before = checked | marks_of(rows)
        action(tab)
        expect(tab.locator("#open-busy")).to_be_hidden()
        rows, checked = stored_work(saved(tab))
        work_after = checked | marks_of(rows)
        assert letters_of(rows) == letters, (step, action)
        removable = undoable[tab] if action == user.undo else set()
        assert work_before - work_after <= removable, (step, action)
        undoable[tab] |= work_after - work_before

    assert len(checked) > 2 and len(marks_of(rows)) > 2
    for tab in tabs:
        user.show(tab, "guide", "sentences")
        expect(tab.locator(".pair-row")).to_have_count(len(rows))
        on_screen = tab.locator(".sentence-text").all_text_contents()
        assert sorted(filter(None, on_screen)) == sorted(
            text for row in rows for side in row for text in side
        )
