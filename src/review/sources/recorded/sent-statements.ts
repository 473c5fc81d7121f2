import { profileOf, type Profile } from '../../../extract/changes/similarity.js';
import type { ChangedLines, Revision } from '../../../extract/changes/changed-lines.js';
import type { Statement } from '../../../extract/statement.js';
import type { Frame } from '../../../record/statements/call-site.js';
import type { RecordedStatement, Repeats, Sample } from '../../../record/statements/recording.js';
import { fillTemplate, templateKey, type Template } from '../../../record/statements/template.js';
import { NO_FILE } from '../../../schemas/finding.js';
import { shortHash } from '../../../sql/fingerprint.js';

/** The steps of one chain of calls lie within this many lines. */
const CHAIN_LINES = 8;
const MAX_HELPER_DEPTH = 3;

/** A statement with all its calls from one line of the application, whoever called that. */
export interface SentStatement {
  key: string;
  template: Template;
  profile: Profile;
  /** Its call site. Null when a test sent it, or when nothing says where it came from. */
  place: Frame | null;
  /** The lines that built and sent it. */
  own: Frame[];
  /** Those, and every other line of the application behind it. */
  frames: Frame[];
  label: string | undefined;
  tests: Frame[];
  isByTest: boolean;
  calls: number;
  failures: number;
  samples: Sample[];
  repeats?: Omit<Repeats, 'source'> & { source: SentStatement };
}

export const frameKey = ({ file, line }: Frame): string => `${file}:${line}`;

/** A recorded statement in the form that statements from files have. */
export function asStatement(
  { key, place }: Pick<SentStatement, 'key' | 'place'>,
  sql: string,
  paramNames: (string | null)[],
): Statement {
  const { file, line } = place ?? { file: NO_FILE, line: 1 };
  return {
    id: `${file}:${shortHash(key).slice(0, 8)}`,
    file,
    name: null,
    line,
    endLine: line,
    sql,
    paramNames,
    variants: [],
    guessed: false,
    dialect: 'postgres',
    directives: { ignores: [], sameRows: false },
    syntaxError: null,
    embed: () => null,
  };
}

export function withParameters(template: Template): string {
  return fillTemplate(template, (_, at) => `$${at + 1}`);
}

/** Lines that only pass on what their callers ask for, such as a `query(text)`: two callers send nothing alike. */
function helperLines(statements: RecordedStatement[], profiles: Profile[]): Set<string> {
  const helpers = new Set<string>();
  for (let depth = 0; depth < MAX_HELPER_DEPTH; depth++) {
    const callers = new Map<string, Map<string, Set<string>>>();
    for (const [at, { site, tests }] of statements.entries()) {
      const [line, caller] = site.stack.map(frameKey).filter((key) => !helpers.has(key));
      const { verb, tables } = profiles[at] as Profile;
      if (!line || site.steps.length > 0) continue;
      const sent = callers.get(line) ?? new Map<string, Set<string>>();
      callers.set(line, sent);
      // One `save` may insert for one test and update for another.
      for (const from of caller ? [caller] : tests.map(frameKey))
        sent.set(
          from,
          new Set([...(sent.get(from) ?? []), ...[...tables].map((table) => `${table} ${caller ? verb : ''}`)]),
        );
    }
    for (const [line, sent] of callers) {
      const kinds = [...new Map([...sent.values()].map((set) => [[...set].join(), [...set]])).values()];
      const differ = (a: string, b: string): boolean => !a.startsWith(b) && !b.startsWith(a);
      if (kinds.some((one) => kinds.some((other) => one.every((a) => other.every((b) => differ(a, b))))))
        helpers.add(line);
    }
  }
  return helpers;
}

/** The changed line among those that built it, or else where its last chain of calls starts. */
function placeOf(steps: Frame[], sender: Frame | undefined, isChanged: (frame: Frame) => boolean): Frame | null {
  const [last = sender] = steps;
  if (!last) return null;
  const chain = steps.filter(
    ({ file, line }) => file === last.file && line <= last.line && line > last.line - CHAIN_LINES,
  );
  return steps.findLast(isChanged) ?? chain.reduce((first, step) => (step.line < first.line ? step : first), last);
}

/** Gives each recorded statement its call site. The result has an item for each, and those of one site are the same. */
export function sentStatements(recorded: RecordedStatement[], side: Revision, lines: ChangedLines): SentStatement[] {
  const known = new Map<string, Profile>();
  const profiles = recorded.map(({ template }) => {
    const key = templateKey(template);
    if (!known.has(key)) known.set(key, profileOf(asStatement({ key, place: null }, withParameters(template), [])));
    return known.get(key) as Profile;
  });
  const helpers = helperLines(recorded, profiles);
  const isChanged = (frame: Frame): boolean => lines.hasLine(side, frame);
  const groups = new Map<string, SentStatement>();
  const all = recorded.map(({ template, site: { steps, stack, label }, tests, calls, failures, samples }, at) => {
    const sender =
      stack.find((frame) => isChanged(frame) || !helpers.has(frameKey(frame))) ?? (tests.length ? undefined : stack[0]);
    const place = placeOf(steps, sender, isChanged);
    const [key, isByTest] = [templateKey(template), !place && tests.length > 0];
    const where = place ?? tests[0];
    const groupKey = `${where ? frameKey(where) : label} ${key}`;
    const fresh = { own: [], frames: [], tests: [], samples: [], calls: 0, failures: 0 };
    const group: SentStatement = groups.get(groupKey) ?? {
      key,
      template,
      profile: profiles[at] as Profile,
      place,
      label,
      isByTest,
      ...fresh,
    };
    groups.set(groupKey, group);
    const distinct = (frames: Frame[]): Frame[] => [
      ...new Map(frames.map((frame) => [frameKey(frame), frame])).values(),
    ];
    group.own = distinct([...group.own, ...steps, ...(sender && steps.length === 0 ? [sender] : [])]);
    group.frames = distinct([...group.frames, ...steps, ...stack]);
    group.tests = distinct([...group.tests, ...tests]);
    group.samples.push(...samples);
    group.calls += calls;
    group.failures += failures;
    return group;
  });
  for (const [at, { repeats }] of recorded.entries()) {
    const group = all[at] as SentStatement;
    if (repeats && repeats.calls > (group.repeats?.calls ?? 0))
      group.repeats = { ...repeats, source: all[repeats.source] as SentStatement };
  }
  return all;
}
