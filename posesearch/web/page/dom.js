// Building elements. Text only ever becomes text nodes and attribute values, never markup.

function build(element, classes, attributes, children) {
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** `h("button.quiet", {onclick}, "Text")` */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, attributes, children);
}

export function svg(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, attributes, children);
}

/** Replace an element's children. Lists are flattened, and false, null and "" left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Set CSS properties; the page's security policy forbids style attributes. */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}

export const isTyping = (event) =>
  event.ctrlKey ||
  event.metaKey ||
  event.altKey ||
  event.target.matches("input:not([type=checkbox]), select");

/** Run the action that a key names, if it names one. */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.defaultPrevented || isTyping(event)) return;
    event.preventDefault();
    action(event);
  });
  return element;
}

/** Call back whenever an element comes near the window. */
export function whenNear(element, callback, margin = "600px") {
  const observer = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && callback(), {
    rootMargin: margin,
  });
  observer.observe(element);
  return () => (observer.unobserve(element), observer.observe(element));
}
