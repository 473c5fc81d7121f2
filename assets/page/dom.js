const SVG_TAGS = ['svg', 'line', 'circle', 'text', 'title'];

/** Builds an element. Strings become text nodes, so SQL and row values can never become markup. */
export function element(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.includes(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** A message whose names stand in backticks. */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? element('code', {}, part) : part));
}

export function codeBlock(text) {
  return element('pre', { tabindex: 0 }, text);
}

export function card(title, ...children) {
  return element('section', { class: 'card' }, element('h3', {}, title), children);
}
