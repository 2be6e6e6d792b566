// The two views of a pair. Users' words only ever go in as text nodes.

export const MAX_GRID_CELLS = 20000;
const SVG = "http://www.w3.org/2000/svg";
const RIGHT_TO_LEFT = /^\P{L}*[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const press = (button, on) => button.setAttribute("aria-pressed", on);

// Each view fills `root` and gives a function that draws a list of links on it.

export function textView(root, { source, target }, toggle) {
  let links = [];
  let picked = null;
  let lit = null;
  const lines = document.createElementNS(SVG, "svg");
  const sides = [source, target].map((words, side) =>
    words.map((word, index) => {
      const button = element("button", { className: "word" }, word);
      const here = { side, index };
      button.onpointerenter = button.onfocus = () => ((lit = here), draw(links));
      button.onpointerleave = button.onblur = () => ((lit = null), draw(links));
      button.onclick = () => pick(here);
      return button;
    }),
  );

  function pick(word) {
    if (picked && picked.side !== word.side) {
      const [first, second] = picked.side ? [word, picked] : [picked, word];
      picked = null;
      toggle(first.index, second.index);
    } else {
      picked = picked?.index === word.index ? null : word;
    }
    draw(links);
  }

  function draw(now) {
    links = now;
    const shown = picked ?? lit;
    const isLit = (link) => Boolean(shown) && link[shown.side] === shown.index;
    sides.forEach((buttons, side) => {
      const linked = new Set(links.map((link) => link[side]));
      const bright = new Set(links.filter(isLit).map((link) => link[side]));
      buttons.forEach((button, index) => {
        button.classList.toggle("alone", !linked.has(index));
        button.classList.toggle("lit", bright.has(index));
        press(button, picked?.side === side && picked.index === index);
      });
    });
    lines.replaceChildren(
      ...links.map((link) => {
        const [a, b] = sides.map((buttons, side) => buttons[link[side]]);
        const line = document.createElementNS(SVG, "line");
        line.setAttribute("x1", a.offsetLeft + a.offsetWidth / 2);
        line.setAttribute("y1", a.offsetTop + a.offsetHeight);
        line.setAttribute("x2", b.offsetLeft + b.offsetWidth / 2);
        line.setAttribute("y2", b.offsetTop);
        line.classList.toggle("lit", isLit(link));
        return line;
      }),
    );
  }

  const sentences = [source, target].map((words, side) => {
    const dir = RIGHT_TO_LEFT.test(words.join(" ")) ? "rtl" : "ltr";
    return element("p", { className: `sentence ${side ? "target" : "source"}`, dir }, ...sides[side]);
  });
  root.replaceChildren(lines, ...sentences);
  return draw;
}

export function gridView(root, { source, target }, toggle) {
  const [rows, columns] = [source, target].map((words, side) =>
    words.map((word) => element("th", { scope: side ? "col" : "row" }, element("bdi", {}, word))),
  );
  const light = (i, j, on) => [rows[i], columns[j]].forEach((th) => th.classList.toggle("lit", on));
  const cells = source.map((a, i) =>
    target.map((b, j) => {
      const button = element("button", { ariaLabel: `${a} – ${b}`, onclick: () => toggle(i, j) });
      button.onpointerenter = button.onfocus = () => light(i, j, true);
      button.onpointerleave = button.onblur = () => light(i, j, false);
      return button;
    }),
  );
  const head = element("thead", {}, element("tr", {}, element("th"), ...columns));
  const body = cells.map((row, i) =>
    element("tr", {}, rows[i], ...row.map((button) => element("td", {}, button))),
  );
  root.replaceChildren(element("table", {}, head, element("tbody", {}, ...body)));
  return (links) => {
    cells.flat().forEach((button) => press(button, false));
    links.forEach(([i, j]) => press(cells[i][j], true));
  };
}
