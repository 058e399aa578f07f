// The one way in which the console makes elements. A string is always text.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | (() => void)>} Attributes */

/**
 * An attribute like "onclick" adds a listener, and one like "--width" sets a CSS variable.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} name one of the symbols in index.html */
export function icon(name) {
  return svg("svg", { class: `icon ${name}`, "aria-hidden": true }, svg("use", { href: `#i-${name}` }));
}

/** @param {string} id of an element in index.html */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id of an input or textarea in index.html */
export function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * Shows a message in an element, or hides the element if there is none.
 * @param {HTMLElement} element
 * @param {string} message
 */
export function tell(element, message) {
  if (element.textContent !== message) element.textContent = message; // a screen reader would say it again
  element.hidden = !message;
}

/**
 * Replaces only the nodes that differ, so that a live view loses no selection and
 * no click. Focus moves to the element with the same id.
 * @param {Element} parent
 * @param {Element[]} children whose listeners must follow from their attributes
 */
export function update(parent, children) {
  const focused = document.activeElement;
  patch(parent, children);
  if (focused?.id && !focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

/**
 * @param {Node} parent
 * @param {Node[]} children
 */
function patch(parent, children) {
  children.forEach((child, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.appendChild(child);
    else if (old.cloneNode().isEqualNode(child.cloneNode())) patch(old, [...child.childNodes]);
    else old.replaceWith(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/**
 * @param {string} title
 * @param {string} advice
 */
export function emptyState(title, advice) {
  return h("div", { class: "empty" }, h("strong", {}, title), h("p", {}, advice));
}
