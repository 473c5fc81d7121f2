import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import type { Script } from '../../discovery/project/schema-project.js';
import { plainLexemes } from '../../sql/tokens.js';
import { MAX_DOWNS, type DownFault } from '../deploy/check-downs.js';
import { compareSchemas, type SchemaDescription } from '../observe/describe-schema.js';
import { statementsOf } from '../observe/script-statements.js';
import { boundaryOf } from '../observe/transactions.js';
import type { Deploy } from './run-deploy.js';

async function describeSchema(clone: Clone): Promise<SchemaDescription> {
  const plain = (sql: string): string => plainLexemes(sql).join(' ').replaceAll('"', '');
  const { tables } = await clone.dialect.readCatalog(clone);
  return new Map(
    tables.flatMap(({ key, definition, columns, indexes, triggers }): [string, string][] => [
      [`${definition ? 'view' : 'table'} ${key}`, plain(definition ?? '')],
      ...(definition ? [] : columns).map(({ name, baseType, notNull }): [string, string] => [
        `column ${key}.${name}`,
        `${baseType} ${notNull}`,
      ]),
      ...indexes
        .filter((index) => /^create/i.test(index.definition))
        .map(({ name, unique, expressions }): [string, string] => [
          `index ${name} on ${key}`,
          plain(`${unique} ${expressions.join()}`),
        ]),
      ...triggers.map(({ name }): [string, string] => [`trigger ${name} on ${key}`, '']),
    ]),
  );
}

async function firstError(clone: Clone, script: Script): Promise<SqlError | undefined> {
  const results = await clone.batch(
    statementsOf(script)
      .filter((one) => !boundaryOf(one))
      .map(({ sql }) => ({ sql })),
  );
  return results.find((result) => result instanceof SqlError);
}

/** Undoes the migrations from the last, with no rows, until one has no down or a faulty one. */
export function checkDowns({ base, batches }: Deploy): Promise<DownFault[]> {
  const scripts = [...new Set(batches.flatMap(({ statements }) => statements.map(({ script }) => script)))];
  if (!scripts.some(({ down }) => down)) return Promise.resolve([]);
  return base.withFresh(null, async (clone) => {
    await clone.query('PRAGMA foreign_keys = OFF');
    const wanted = new Map<Script, SchemaDescription>();
    for (const script of scripts) {
      if (scripts.slice(-MAX_DOWNS).includes(script)) wanted.set(script, await describeSchema(clone));
      if (await firstError(clone, script)) return [];
    }
    const faults: DownFault[] = [];
    let inTheWay: Script | undefined;
    for (const script of scripts.toReversed()) {
      const schema = wanted.get(script);
      if (script.down && (inTheWay || !schema)) {
        const unchecked = inTheWay ? `${inTheWay.file} could not be undone first.` : `Only the last ${MAX_DOWNS} are.`;
        return [...faults, { script, unchecked }];
      }
      const error = script.down && (await firstError(clone, { ...script, sql: script.down.sql }));
      const difference = script.down && schema && compareSchemas(schema, await describeSchema(clone));
      if (error)
        faults.push(
          error.isCloneLimit ? { script, unchecked: 'It could not be run on the clone.' } : { script, error },
        );
      else if (difference) faults.push({ script, difference });
      if (!script.down || error || difference) inTheWay = script;
    }
    return faults;
  });
}
