import { readFileSync } from 'node:fs';

export interface Case {
  title: string;
  /** Each `--- heading` of the case with the text below it, in order. */
  sections: [heading: string, text: string][];
}

/** Reads a fixture file of cases, each opened by `=== title`. */
export function readCases(name: string): Case[] {
  const text = readFileSync(new URL(`./fixtures/${name}.txt`, import.meta.url), 'utf8');
  return text
    .split(/^=== /m)
    .slice(1)
    .map((block) => {
      const [title = '', ...sections] = block.split(/^--- /m);
      return {
        title: title.trim(),
        sections: sections.map((section) => {
          const [heading = '', ...lines] = section.split('\n');
          return [heading, lines.join('\n').trimEnd()];
        }),
      };
    });
}

export const oneLine = (sql: string) => sql.replace(/\s+/g, ' ').replace(/\( /g, '(').replace(/ \)/g, ')').trim();
