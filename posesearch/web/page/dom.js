// Building elements. Text only ever becomes text nodes and attribute values, never markup.

function build(element, classes, attributes, children) {
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Make an HTML element: `h("button.quiet", { onclick }, "Text")`. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, attributes, children);
}

/** Make an SVG element, in the same way. */
export function svg(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, attributes, children);
}

/**
 * Set an element's children. Lists are flattened, and false, null and "" left out. Children that are there
 * already are not touched, so a click or the focus is not lost when the page is drawn again.
 */
export function fill(element, ...children) {
  const wanted = children.flat(Infinity).filter(Boolean);
  const nodes = wanted.map((child, index) => {
    if (child instanceof Node) return child;
    const present = element.childNodes[index];
    return present instanceof Text && present.data === String(child) ? present : new Text(child);
  });
  const kept = new Set(nodes);
  for (const node of [...element.childNodes]) if (!kept.has(node)) node.remove();
  let next = element.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else element.insertBefore(node, next);
  }
  return element;
}

/** Set CSS properties; the page's security policy forbids style attributes. */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}

/** Whether a key belongs to the browser or to the field that has the focus. */
function isKeyTaken({ ctrlKey, metaKey, altKey, key, target }) {
  if (ctrlKey || metaKey || altKey) return true;
  if (target.matches?.("input[type=range]")) return key.startsWith("Arrow");
  return target.matches?.("input:not([type=checkbox]), select, textarea");
}

/** Run `actions[key]` when a key is pressed in an element. `options` are those of `addEventListener`. */
export function onKeys(element, actions, options) {
  function onkeydown(event) {
    const action = actions[event.key?.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.defaultPrevented || isKeyTaken(event)) return;
    event.preventDefault();
    action(event);
  }
  element.addEventListener("keydown", onkeydown, options);
  return element;
}

/**
 * Make a double click act as one click. Its second half would repeat the action, or land on whatever the first
 * has brought up. Fields and controls marked `data-repeats`, such as "next frame", take every click.
 */
export function ignoreDoubleClicks() {
  function ignore(event) {
    const { detail, target } = event;
    const isControl = target.closest("button, [role=button], video") || target.matches("dialog");
    if (detail < 2 || !isControl || target.closest("[data-repeats]")) return;
    event.preventDefault();
    event.stopPropagation();
  }
  for (const type of ["mousedown", "mouseup", "click"]) addEventListener(type, ignore, { capture: true });
}

/** Call back whenever an element comes near the window. Returns a function that checks again at once. */
export function whenNear(element, callback, margin = "600px") {
  const observer = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && callback(), {
    rootMargin: margin,
  });
  observer.observe(element);
  return () => {
    observer.unobserve(element);
    observer.observe(element);
  };
}
