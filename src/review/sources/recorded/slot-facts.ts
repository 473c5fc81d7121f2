import type { Sample } from '../../../record/statements/recording.js';
import type { Slot, Template } from '../../../record/statements/template.js';
import type { Cell } from '../../../schemas/rows.js';
import type { Catalog } from '../../../sql/catalog.js';
import { tryParse } from '../../../sql/parse.js';
import { paramUses } from '../../../verify/run/params.js';
import { withParameters } from './sent-statements.js';

/** What the text and the recorded calls say of one slot. */
export interface SlotFacts extends Slot {
  /** The bare name of the column that it is compared with or stored in, or LIMIT or OFFSET. */
  column: string | null;
  /** How: the operator before it, or `set`. */
  role: string;
  /** It picks rows by a key, so its value is some row's, however constant it looks. */
  isKey: boolean;
  /** Those of the first call. */
  values: Cell[];
  isConstant: boolean;
  /** Equal for slots that took the same values in all calls. */
  history: string;
  /** For a time, how many milliseconds after the call it lay. */
  offset: number | null;
}

const BOOLEANS: Record<string, string> = { t: 'true', f: 'false', TRUE: 'true', FALSE: 'false' };
const TIME = /^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)?$/;
const ANY = /=\s*ANY\s*\(\s*$/i;
const ARRAY_CAST = /^(::[\w ]+\[\])?\s*\)/;

function offsetOf(value: Cell | undefined, at: number): number | null {
  const match = TIME.exec(value ?? '');
  const time = match
    ? Date.parse(`${match[0].replace(' ', 'T')}${!match[2] ? 'Z' : match[2].length === 3 ? ':00' : ''}`)
    : NaN;
  return Number.isNaN(time) ? null : time - at;
}

/** `= ANY($1)` as `IN ($1)`, so that the two ways to send a list can share a value. */
export function withInLists({ template, samples }: { template: Template; samples: Sample[] }): {
  template: Template;
  samples: Sample[];
} {
  const [parts, slots] = [[...template.parts], [...template.slots]];
  const lists = slots.flatMap((slot, at) =>
    ANY.test(parts[at] ?? '') && ARRAY_CAST.test(parts[at + 1] ?? '') ? at : [],
  );
  for (const at of lists) {
    parts[at] = parts[at]?.replace(ANY, ' IN (') ?? '';
    parts[at + 1] = parts[at + 1]?.replace(ARRAY_CAST, ')') ?? '';
    slots[at] = { kind: 'bound', isList: true };
  }
  const items = ([array]: Cell[]): Cell[] =>
    [...(array ?? '').matchAll(/"((?:\\.|[^"])*)"|[^{},]+/g)].map(
      ([bare, quoted]) => quoted?.replace(/\\(.)/g, '$1') ?? bare,
    );
  const split = ({ values, at }: Sample): Sample => ({
    at,
    values: values.map((slot, i) => (lists.includes(i) ? items(slot) : slot)),
  });
  return { template: { parts, slots }, samples: samples.map(split) };
}

export function slotFacts(
  { template, samples }: { template: Template; samples: Sample[] },
  catalog: Catalog,
): SlotFacts[] {
  const uses = paramUses(tryParse(withParameters(template)), catalog);
  const keys = new Set(
    catalog.tables.flatMap(({ key, indexes, foreignKeys }) =>
      [...indexes.filter(({ primary }) => primary), ...foreignKeys].flatMap(({ columns }) =>
        columns.map((name) => `${key}.${name}`),
      ),
    ),
  );
  const types = new Map(
    catalog.tables.flatMap(({ key, columns }) => columns.map(({ name, baseType }) => [`${key}.${name}`, baseType])),
  );
  return template.slots.map((slot, at) => {
    const [use] = uses.get(at + 1) ?? [];
    const column = use?.column.split('.').at(-1) ?? null;
    const calls = samples.map(({ values }) => (values[at] ?? []).map((value) => BOOLEANS[value ?? ''] ?? value));
    const distinct = [...new Set(calls.map((values) => JSON.stringify(values)))].sort();
    const operator = /[<>!]?=$|[<>]$|<>$/.exec(template.parts[at]?.trimEnd() ?? '')?.[0];
    const role = use?.role === 'set' ? 'set' : (operator ?? use?.role ?? '');
    return {
      ...slot,
      ...(types.get(use?.column ?? '')?.startsWith('bool') && { kind: 'boolean' as const }),
      column,
      role,
      isKey: ['=', 'set'].includes(role) && (keys.has(use?.column ?? '') || /(^id|_id|[a-z]Id)$/.test(column ?? '')),
      values: calls[0] ?? [],
      isConstant: distinct.length === 1,
      history: distinct.join(),
      offset: offsetOf(calls[0]?.[0], samples[0]?.at ?? 0),
    };
  });
}
