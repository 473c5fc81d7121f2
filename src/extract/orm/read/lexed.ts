import { newUnit, type Token, type Unit } from './units.js';

const ELIXIR =
  /(?<comment>#.*)|(?<string>(?:~[a-zA-Z]+)?(?:"""[^]*?"""|'''[^]*?'''|"(?:\\[^]|#\{[^}\n]*\}|[^"\\])*"|'(?:\\.|[^'\\\n])*')|~[a-zA-Z](?:\/(?:\\.|[^/\\])*\/|\((?:\\.|[^)\\])*\)|\[[^\]]*\]|\{[^}]*\}|\|[^|]*\|)|\?\\?\S)|\w+[?!]?(?::(?=\s))?|:\w+[?!]?|\|>|<-|->|=>|[=!<>]=+|&&|\|\||\S/g;
const PRISMA = /(?<comment>\/\/.*|\/\*[^]*?\*\/)|(?<string>"(?:\\.|[^"\\\n])*")|\w+|\S/g;
const XML = /(?<comment><!--[^]*?-->|<[?!](?!\[)[^>]*>)|<\/?[\w:-]+|\/>|(?<string>"[^"<]*")|\w+|\S/g;
const ENDS_OPEN = /^(,|=|\|>|<-|->|=>|[=!]=+|&&|\|\||[+|\\.]|and|or|in|when|\w+:)$/;
const BEGINS_OPEN = /^(\|>|\||&&|\|\||\.|when|and|or)$/;

function lex(text: string, pattern: RegExp): Token[] {
  return [...text.matchAll(pattern)].flatMap(({ 0: word, index: start, groups }) =>
    groups?.comment ? [] : { text: word, start, end: start + word.length, isString: groups?.string !== undefined },
  );
}

/** A line break ends a statement, unless a bracket is open or an operator joins the lines. `do … end` is a block. */
function splitLines(text: string, tokens: Token[]): Unit[] {
  let at = 0;
  function readBlock(parent: Unit | null): Unit[] {
    const units: Unit[] = [];
    let depth = 0;
    for (let token = tokens[at]; token; token = tokens[at]) {
      const previous = tokens[at++ - 1];
      if (token.text === 'end' && depth === 0 && parent) break;
      const isJoined =
        depth > 0 ||
        !text.slice(previous?.end, token.start).includes('\n') ||
        ENDS_OPEN.test(previous?.text ?? '') ||
        BEGINS_OPEN.test(token.text);
      const unit = (isJoined && units.at(-1)) || newUnit(parent);
      if (unit !== units.at(-1)) units.push(unit);
      if (token.text === 'do' || token.text === 'fn') {
        const block = readBlock(unit);
        const end = tokens[at - 1]?.end ?? token.end;
        unit.tokens.push({ text: '{}', start: token.start, end, block, isCallback: token.text === 'fn' });
        continue;
      }
      if (/^[([{]$/.test(token.text)) depth++;
      else if (/^[)\]}]$/.test(token.text)) depth = Math.max(0, depth - 1);
      const keyword = unit.tokens.length === 1 ? (unit.tokens[0]?.text ?? '') : '';
      if (/^(def(p|macrop?|module)?|model|view|enum)$/.test(keyword))
        Object.assign(unit, { name: token.text, isFunction: /^def(?!module)/.test(keyword) });
      unit.tokens.push(token);
    }
    return units;
  }
  return readBlock(null);
}

export function readElixir(text: string): Unit[] {
  return splitLines(text, lex(text, ELIXIR));
}

export function readPrisma(text: string): Unit[] {
  return splitLines(text, lex(text, PRISMA));
}

/** Each element right under the root is a unit, named by its first attribute. */
export function readXml(text: string): Unit[] {
  const units: Unit[] = [];
  let depth = 0;
  for (const token of lex(text, XML)) {
    if (/^<[a-z]/i.test(token.text) && ++depth === 2) units.push(newUnit(null));
    const unit = depth >= 2 ? units.at(-1) : undefined;
    unit?.tokens.push(token);
    if (unit && token.isString) unit.name ??= token.text;
    if (/^(<\/|\/>)/.test(token.text)) depth--;
  }
  return units;
}
