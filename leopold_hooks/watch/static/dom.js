// Builds elements. Strings only ever become text nodes, so nothing that is shown can be markup.

const present = (children) => children.flat(Infinity).filter(Boolean);

export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...present(children));
  return made;
}

/** Text in which code stands in backticks, and bold between double stars. */
export function prose(text) {
  const marked = (part) => (part[0] === "`" ? code(part.slice(1, -1)) : prose(part.slice(2, -2)));
  const parts = text.split(/(`[^`]+`|\*\*[^*\s](?:[^*]*[^*\s])?\*\*)/);
  return parts.map((part, place) => (place % 2 ? marked(part) : part));
}

export const code = (text) => element("code", {}, text);
export const faint = (...words) => element("p", { class: "faint" }, words);
export const badge = (state, text = state) =>
  element("span", { class: "badge", "data-state": state }, text);

export const goTo = (index) => element("button", { class: "go", "data-go": index }, `item ${index}`);
export const card = (heading, ...content) =>
  element("article", {}, element("div", { class: "heading" }, heading), content);

export function block(...content) {
  return present(content).length > 0 && element("pre", { tabindex: 0 }, content);
}

/** A block that opens at its end, and stays there as it grows unless the person scrolls up. */
export function log(...content) {
  const made = block(content);
  if (made) made.classList.add("log");
  return made;
}

export function folded(summary, ...content) {
  return element("details", {}, element("summary", {}, summary), content);
}

export function list(entries) {
  const rows = entries.filter(Boolean).map((entry) => element("li", {}, entry));
  return rows.length > 0 && element("ul", {}, rows);
}

/** A section with nothing in it is left out. */
export function section(title, ...children) {
  const content = present(children);
  const name = { "data-name": title.replace(/ \(.*/, "") };
  return content.length > 0 && element("section", name, element("h3", {}, title), content);
}

const nameOf = (node) => `${node.nodeName} ${node.dataset?.name ?? ""} ${node.className ?? ""}`;
const isAtEnd = (box) => box.scrollHeight - box.scrollTop - box.clientHeight < 4;

function update(old, wanted) {
  if (old.isEqualNode(wanted)) return;
  if (old instanceof Text) {
    if (wanted.data.startsWith(old.data)) old.appendData(wanted.data.slice(old.length));
    else old.data = wanted.data;
    return;
  }
  for (const { name } of [...old.attributes]) {
    if (!wanted.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) old.setAttribute(name, value);
  updateChildren(old, [...wanted.childNodes]);
}

/** No node that stays is moved, since moving one takes its focus and its scrolling. */
function updateChildren(parent, wanted) {
  const unused = [...parent.childNodes];
  for (const child of wanted) {
    const place = unused.findIndex((old) => nameOf(old) === nameOf(child));
    if (place >= 0) {
      for (const old of unused.splice(0, place)) old.remove();
      update(unused.shift(), child);
    } else {
      parent.insertBefore(child, unused[0] ?? null);
    }
  }
  for (const old of unused) old.remove();
}

/** Changes only what differs, so that focus, scrolling and selected text stay as they are. */
export function show(parent, ...children) {
  const scrolledUp = [...parent.querySelectorAll(".log")].filter((box) => !isAtEnd(box));
  updateChildren(parent, [...element("div", {}, children).childNodes]);
  for (const box of parent.querySelectorAll(".log")) {
    if (!scrolledUp.includes(box)) box.scrollTop = box.scrollHeight;
  }
}
