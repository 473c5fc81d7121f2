import { z } from 'zod';

const YES_NO: Record<string, boolean> = { true: true, yes: true, on: true, false: false, no: false, off: false };
/** Other words for a choice, which count only where that choice is offered. */
const SYNONYMS: Record<string, string> = {
  warn: 'warning',
  info: 'note',
  notice: 'note',
  false: 'off',
  no: 'off',
  none: 'off',
  postgresql: 'postgres',
};

const plain = (word: unknown): string =>
  String(word)
    .toLowerCase()
    .replace(/[\s_-]/g, '');

function choiceFor(word: unknown, choices: readonly unknown[]): unknown {
  const named = (name: string | undefined): unknown => choices.find((choice) => plain(choice) === name);
  return named(plain(word)) ?? named(SYNONYMS[plain(word)]) ?? word;
}

/** A key with nothing after it, as left by commenting out its items, is as good as absent. */
function entriesAsMeant(map: object, keys: readonly unknown[], typeOf: (key: string) => unknown): object {
  const meant = new Map<string, unknown>();
  for (const [written, value] of Object.entries(map)) {
    const known = String(choiceFor(written, keys));
    // A second spelling of one key stays as it is, and is refused.
    const key = known in map || meant.has(known) ? written : known;
    if (value !== null) meant.set(key, asMeant(value, typeOf(key)));
  }
  return Object.fromEntries(meant);
}

/**
 * A value that a person typed, as `schema` spells it: letter case, `-` for `_`, quotes around a number and `yes` for
 * `true` make no difference. What fits no reading stays as it is, for the schema to refuse.
 */
export function asMeant(value: unknown, schema: unknown): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return asMeant(value, schema.unwrap());
  if (Array.isArray(value)) return value.filter((item) => item !== null);
  if (typeof value === 'object' && value !== null) {
    if (schema instanceof z.ZodObject)
      return entriesAsMeant(value, Object.keys(schema.shape), (key) => schema.shape[key]);
    if (!(schema instanceof z.ZodRecord)) return value;
    const keys = schema.keyType instanceof z.ZodEnum ? schema.keyType.options : [];
    return entriesAsMeant(value, keys, () => schema.valueType);
  }
  if (schema instanceof z.ZodEnum) return choiceFor(value, schema.options);
  if (schema instanceof z.ZodBoolean) return YES_NO[plain(value)] ?? value;
  if (schema instanceof z.ZodNumber && typeof value === 'string' && /^\s*\d+(\.\d+)?\s*$/.test(value))
    return Number(value);
  return value;
}
