import { paramCount } from '../sql/classify.js';
import { DEFAULT_DIALECT, type DialectName } from '../sql/dialect.js';
import { shortHash } from '../sql/fingerprint.js';
import { lineFinder } from '../sql/lines.js';

import { numberPlaceholders } from '../sql/placeholders.js';
import type { Span } from '../sql/text-edits.js';
import { findAll } from '../sql/walk.js';
import { directiveReader } from './directives.js';
import type { SourceFile } from './extractor.js';
import { MAX_NESTING } from './limits.js';
import type { Extraction, Statement } from './statement.js';
import { asWritten, textOf, type Part } from './text/parts.js';
import { prepareSql, type Prepared } from './text/prepare-sql.js';
import { nestingOf, plainLexemes } from '../sql/tokens.js';
import { OWN_SYNTAXES } from '../sql/dialects/syntaxes.js';
import { inSyntax } from '../sql/syntax.js';

/** One statement as an extractor found it. */
export interface Draft {
  name: string | null;
  span: Span;
  /** Where the code or the comments that lead up to it begin. */
  leadStart: number;
  /** Its text under each branch, the fullest first. */
  texts: Part[][];
  dialect: DialectName;
  call?: Statement['call'];
  /** The dialect was told from the statement's syntax and nothing else. */
  bySyntaxAlone?: boolean;
  /** It may never run like this, so a failure would say nothing about the author's code. */
  doubtful?: boolean;
  /** Why `texts` are not all that it can be. */
  partial?: string;
  /** Says why the text is no whole statement. */
  fragment?(prepared: Prepared): string | null;
  /** The whole file with this text in the statement's place, or null. */
  splice?(text: string, sql: string): string | null;
}

const MAX_CODE_SHOWN = 60;

function describeHoles(holes: string[]): string {
  const shown = [...new Set(holes)].map((code) => code.replace(/\s+/g, ' ').slice(0, MAX_CODE_SHOWN));
  const more = shown.length > 3 ? ` and ${shown.length - 3} more` : '';
  return `Part of it is known only at run time: ${shown.slice(0, 3).join(', ')}${more}.`;
}

/** A branch that uses `$3` without `$2` is one that the program never takes. */
function skipsParam({ tree }: Prepared): boolean {
  return tree !== null && new Set(findAll(tree, 'ParamRef').map(({ number }) => number)).size < paramCount(tree);
}

function fingerprintOf({ texts }: Pick<Draft, 'texts'>, render: (parts: Part[]) => string): string {
  return shortHash(...texts.map((parts) => plainLexemes(render(parts)).join(' ')).sort());
}

/** Collects the statements of one file, and what had to be skipped. */
export class StatementBuilder {
  readonly extraction: Extraction = { statements: [], skipped: [] };
  private readonly lineOf: (offset: number) => number;
  private readonly directives: ReturnType<typeof directiveReader>;

  constructor(private readonly file: SourceFile) {
    this.lineOf = lineFinder(file.text);
    this.directives = directiveReader(file.text);
  }

  add(draft: Draft): void {
    const [first = []] = draft.texts;
    if (nestingOf(textOf(first)) > MAX_NESTING)
      return this.skip(draft, 'too_large', `Its parentheses are nested more than ${MAX_NESTING} deep.`);
    if (draft.dialect === 'other') return this.skip(draft, 'other_dialect', 'It is not written for PostgreSQL.');
    const dialect = draft.dialect;
    const syntax = OWN_SYNTAXES[dialect];
    const all = inSyntax(syntax, () => draft.texts.map((parts) => prepareSql(parts, this.file.variables)));
    if (dialect === DEFAULT_DIALECT) return this.addParsed(draft, all, { dialect });
    if (!syntax) return this.addForeign(draft, all[0], dialect);
    const error = draft.bySyntaxAlone && prepareSql(first, this.file.variables);
    // The tree is only our reading of it. Whether it is valid is for the engine to say.
    this.addParsed(draft, all, {
      dialect,
      syntaxError: null,
      ...(error && { errorAsPostgres: this.syntaxError(error) }),
    });
  }

  private addForeign(draft: Draft, prepared: Prepared | undefined, dialect: Statement['dialect']): void {
    const isDynamic = draft.texts[0]?.some(({ kind }) => kind === 'hole') ?? false;
    if (!prepared) return;
    const text =
      prepared.holes.length > 0 && !prepared.tree ? numberPlaceholders(asWritten(draft.texts[0] ?? [])) : prepared;
    this.push(
      draft,
      { ...prepared, sql: text.sql, paramNames: text.paramNames },
      {
        dialect,
        guessed: isDynamic,
        ...((isDynamic || draft.texts.length > 1) && { template: fingerprintOf(draft, textOf) }),
        ...(draft.bySyntaxAlone && prepared.error && { errorAsPostgres: this.syntaxError(prepared) }),
      },
    );
  }

  private addParsed(draft: Draft, all: Prepared[], fields: Partial<Statement>): void {
    const holes = all.flatMap((prepared) => prepared.holes);
    const isBranched = all.length > 1;
    const usable = all.filter((one) => one.tree && !draft.fragment?.(one) && !(isBranched && skipsParam(one)));
    const [main, ...others] = usable;
    if (!main) {
      // A typo in the constant part breaks every branch at the same place.
      const [first] = all;
      const isBroken = first && all.every(({ error }) => error && error.offset === first.error?.offset);
      const excuse = holes.length > 0 ? describeHoles(holes) : (draft.partial ?? (first && draft.fragment?.(first)));
      if (isBroken && !excuse && !draft.doubtful)
        return this.push(draft, first, { syntaxError: this.syntaxError(first), ...fields });
      return this.skip(
        draft,
        'dynamic_sql',
        excuse ?? 'It does not parse as written, and may be changed before it runs.',
      );
    }
    const doubt = holes.length > 0 ? `${describeHoles(holes)} Only the rest was tried.` : draft.partial;
    const lost = all.length - usable.length;
    if (doubt) this.skip(draft, 'dynamic_sql', doubt);
    else if (lost > 0)
      this.skip(draft, 'dynamic_sql', `${lost} of its ${all.length} branches give no whole statement.`);
    this.push(draft, main, {
      ...fields,
      variants: others.map(({ sql, paramNames }) => ({ sql, paramNames })),
      guessed: doubt !== undefined || draft.doubtful === true,
      ...(holes.length > 0 && { template: fingerprintOf(draft, textOf) }),
      ...(!doubt && !draft.doubtful && !isBranched && { embed: (sql) => this.embed(draft, main, sql) }),
    });
  }

  private syntaxError({ error }: Prepared): Statement['syntaxError'] {
    return error && { message: error.message, line: this.lineOf(error.offset) };
  }

  private push(draft: Draft, { sql, paramNames }: Prepared, fields: Partial<Statement>): void {
    const [{ path }, { name, span }] = [this.file, draft];
    const [line, endLine] = [this.lineOf(span.start), this.lineOf(span.end - 1)];

    this.extraction.statements.push({
      id: `${path}:${name ?? ''}`,
      file: path,
      name,
      line,
      endLine,
      sql,
      paramNames,
      ...(draft.call && { call: draft.call }),
      variants: [],
      guessed: false,
      dialect: DEFAULT_DIALECT,
      directives: this.directives(Math.min(line, this.lineOf(draft.leadStart)), endLine),
      syntaxError: null,
      embed: () => null,
      ...fields,
    });
  }

  skip(draft: Pick<Draft, 'span' | 'texts'>, reason: string, detail: string): void {
    const line = this.lineOf(draft.span.start);
    this.extraction.skipped.push({
      file: this.file.path,
      line,
      reason,
      detail,
      fingerprint: fingerprintOf(draft, asWritten),
    });
  }

  /** The statement's own lines of the edited file. */
  private embed({ span, splice }: Draft, prepared: Prepared, sql: string): string | null {
    const bare = sql.trim().replace(/\s*;$/, '');
    const restored = prepared.restore(bare);
    const edited = restored && splice?.(restored, bare);
    if (!edited) return null;
    const { text } = this.file;
    const lineEnd = text.indexOf('\n', span.end - 1);
    const [head, tail] = [
      text.slice(0, text.lastIndexOf('\n', span.start) + 1),
      lineEnd < 0 ? '' : text.slice(lineEnd),
    ];
    return edited.startsWith(head) && edited.endsWith(tail)
      ? edited.slice(head.length, edited.length - tail.length)
      : null;
  }
}
