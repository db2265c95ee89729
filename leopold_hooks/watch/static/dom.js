// Builds elements. Strings only ever become text nodes, so nothing that is shown can be markup.

const present = (children) => children.flat(Infinity).filter(Boolean);

export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...present(children));
  return made;
}

/** A message of ours, whose commands stand in backticks. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? code(part) : part));
}

export const code = (text) => element("code", {}, text);
export const faint = (...words) => element("p", { class: "faint" }, words);
export const badge = (state, text = state) =>
  element("span", { class: "badge", "data-state": state }, text);

export function list(entries) {
  const rows = entries.filter(Boolean).map((entry) => element("li", {}, entry));
  return rows.length > 0 && element("ul", {}, rows);
}

/** A section with nothing in it is left out. */
export function section(title, ...children) {
  const content = present(children);
  return content.length > 0 && element("section", {}, element("h3", {}, title), content);
}

/** Keeps the children that are unchanged, and with them focus, scrolling and selected text. */
export function show(parent, ...children) {
  const wanted = present(children);
  wanted.forEach((child, place) => {
    const old = parent.children[place];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > wanted.length) parent.lastElementChild.remove();
}
