const SVG_TAGS = ['svg', 'line', 'circle', 'text', 'title'];

export const part = (id) => document.getElementById(id);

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

export const paragraph = (text, tone) => element('p', { class: tone }, prose(text));

export const tag = (tone, text) => element('span', { class: `tag ${tone}` }, text);

export const counted = (count, noun) => `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export function grid(caption, headings, rows) {
  const cell = (value) => element('td', {}, value === null ? element('em', { class: 'quiet' }, 'NULL') : value);
  const head = headings.map((name) => element('th', { scope: 'col' }, name));
  const body = rows.map((row) => element('tr', {}, row.map(cell)));
  const table = element('table', {}, element('tr', {}, head), body);
  return element(
    'figure',
    {},
    element('figcaption', {}, caption),
    element('div', { class: 'scroll', tabindex: 0 }, table),
  );
}

export function card(title, ...children) {
  return element('section', { class: 'card' }, element('h3', {}, title), children);
}
