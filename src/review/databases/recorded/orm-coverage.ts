import { indentOf, plainWords, type Line, type Revision } from '../../../extract/changes/changed-lines.js';
import { skippedOrmCode, type OrmChange, type OrmPlace } from '../../../extract/orm/orm-change.js';
import type { Skipped } from '../../../schemas/report.js';
import type { RecordedChange } from '../../sources/recorded/recorded-change.js';
import type { SentStatement } from '../../sources/recorded/sent-statements.js';
import type { RecordedSchema } from './recorded-schema.js';

const BRANCH = /^\W*(if|else|elif|elsif|unless|case|when|except|catch|rescue)\b|\S\s+(if|unless)\s/;
/** Words that a model and any statement may share by chance. */
const COMMON_WORDS = new Set(['id', 'table', 'column', 'not', 'null', 'default', 'true', 'false', 'on', 'key', 'pg']);

const isAmong = ({ file, line, endLine }: OrmPlace, frame: Line): boolean =>
  frame.file === file && frame.line >= line && frame.line <= endLine;

/** Tells which of a change's ORM code the commands reached. */
export class OrmCoverage {
  constructor(
    private readonly change: RecordedChange,
    private readonly schema: RecordedSchema | null,
  ) {}

  async unchecked(item: OrmChange): Promise<Skipped | null> {
    const listed = skippedOrmCode(item);
    if (item.kind === 'migration') return this.schema?.hasRun(listed.file) ? null : listed;
    const [before, after] = [await this.sentFrom('base', item.before), await this.sentFrom('head', item.after)];
    const because = (why: string, reason = listed.reason): Skipped => ({
      ...listed,
      reason,
      detail: `This ${item.orm} ${item.kind} changed, and ${why}.`,
    });
    if (item.kind === 'model')
      return after.length > 0 || (await this.showsInSql(item))
        ? null
        : because('no statement or migration that was recorded shows its effect');
    if ((item.after ? after : before).length === 0) {
      const { head } = this.change.sent;
      const hasNoLines = head.length > 0 && head.every(({ place, tests }) => !place && tests.length === 0);
      return hasNoLines
        ? because('the statements came with no lines to show that a test reached it')
        : because('no test reached it');
    }
    if (!item.after) return null;
    if (item.before && before.length === 0 && !after.some((sent) => this.change.counterpartOf(sent)))
      return because('no test of the base reached the old one, so the two were not compared', 'not_compared');
    const isSame = after.every((sent) => this.change.counterpartOf(sent)?.key === sent.key);
    return isSame && (await this.hasUnseenBranch(item.after))
      ? because('nothing shows that a test took the branch that changed')
      : null;
  }

  /** The statements that these lines built or sent, or that were sent further down in the block that holds them. */
  private async sentFrom(side: Revision, place: OrmPlace | null): Promise<SentStatement[]> {
    if (!place) return [];
    const from = (lines: OrmPlace): SentStatement[] =>
      this.change.sent[side].filter(({ frames }) => frames.some((frame) => isAmong(lines, frame)));
    const own = from(place);
    if (own.length > 0 || !place.within) return own;
    const [first = '', ...rest] = (await this.change.lines.textOf(side, place.file)).slice(
      place.line - 1,
      place.within.endLine,
    );
    if (BRANCH.test(first)) return [];
    const names: string[] = first.match(/[\w$]+(?=\s*(:[^=]*)?=[^=>])/g) ?? [];
    const end = rest.findIndex((text) => indentOf(text) < indentOf(first));
    const block = rest.slice(0, end < 0 ? undefined : end);
    const isUsed = block.some((text) => text.split(/[^\w$]+/).some((word) => names.includes(word)));
    return isUsed ? from({ ...place, endLine: place.line + block.length }) : [];
  }

  /** Whether a changed line that feeds the call runs only under a condition, and no statement came from there. */
  private async hasUnseenBranch(place: OrmPlace): Promise<boolean> {
    const { lines, sent } = this.change;
    const text = await lines.textOf('head', place.file);
    const names = new Set(
      text
        .slice(place.line - 1, place.endLine)
        .join(' ')
        .match(/[\w$]+/g),
    );
    const earlier = { ...place, line: place.within?.line ?? place.line, endLine: place.line - 1 };
    return lines.only.head.some((changed) => {
      const target = /([\w$]+)(\.[\w$]+|\[.*\])*(\s*[|&+]?=[^=>]|\.(push|append|update|merge!?)\()/.exec(
        changed.text,
      )?.[1];
      if (!isAmong(earlier, changed) || !names.has(target ?? '')) return false;
      const opener = text
        .slice(earlier.line - 1, changed.line - 1)
        .findLast((one) => indentOf(one) < indentOf(changed.text));
      const isInBranch =
        BRANCH.test(changed.text) ||
        (BRANCH.test(opener ?? '') && indentOf(changed.text) > indentOf(text[place.line - 1] ?? ''));
      return (
        isInBranch &&
        !sent.head.some(({ frames }) => frames.some(({ file, line }) => file === changed.file && line === changed.line))
      );
    });
  }

  /** A model sends nothing by itself. Its change shows in a migration, or in what differs between two statements. */
  private async showsInSql({ before, after }: OrmChange): Promise<boolean> {
    const { lines, pairing } = this.change;
    const textOf = async (side: Revision, place: OrmPlace | null): Promise<string[]> =>
      place ? (await lines.textOf(side, place.file)).slice(place.line - 1, place.endLine) : [];
    const code = [...(await textOf('base', before)), ...(await textOf('head', after))].join('\n');
    const differing = pairing.pairs.flatMap(({ before: old, after: now }) => {
      const [had, has] = old.key === now.key ? [[], []] : [plainWords(old.key), plainWords(now.key)];
      const count = (words: string[], word: string): number => words.filter((one) => one === word).length;
      return [...had, ...has].filter((word) => count(had, word) !== count(has, word));
    });
    const { pending = [], snapshots = [] } = /\bscope\b/.test(code) ? {} : (this.schema?.plan ?? {});
    const migrated = [...pending, ...snapshots.flatMap((both) => both.after ?? both.before ?? [])].flatMap(({ sql }) =>
      plainWords(sql),
    );
    const shown = new Set([...differing, ...migrated]);
    return plainWords(code).some((word) => shown.has(word) && !COMMON_WORDS.has(word));
  }
}
