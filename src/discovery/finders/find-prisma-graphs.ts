import { posix } from 'node:path';
import { problem } from '../../schemas/new-problem.js';
import { lexemes } from '../../sql/lex.js';
import { lineFinder } from '../../sql/lines.js';
import { quoteLiteral } from '../../sql/quote.js';
import type { Objection, Script } from '../project/schema-project.js';
import { toCandidate, type Candidate, type Search } from '../scripts/candidate.js';
import { dialectNamed } from '../scripts/dialects.js';
import { byName, folderOf, isWithin, type Repository } from '../scripts/repository.js';
import { jsonOf, objectsIn } from '../scripts/settings.js';

interface Operation {
  target?: { id?: string };
  execute?: { sql?: string; params?: unknown[] }[];
}

/** A migration, which leads from one state of the contract to another. */
interface Edge {
  file: string;
  from: unknown;
  to: unknown;
  operations: Operation[];
  text: string;
}

const OPERATIONS = /^(.*migrations)\/[^/]+\/[^/]+\/ops\.json$/;
const OFF_PATH = problem(
  'migration_out_of_order',
  'This migration does not start where the others end, so Prisma finds no path through it for a database that has run them.',
  { action: 'Plan it again from the latest state.' },
);

/** The statement on one line, as the file has it, with its parameters written in. */
function written(sql: string, params: unknown[] = []): string {
  const literal = (value: unknown): string =>
    quoteLiteral(value === null ? null : typeof value === 'object' ? JSON.stringify(value) : String(value));
  let [text, parameter] = ['', ''];
  for (const lexeme of lexemes(`${sql}\n`)) {
    if (parameter && /^\d$/.test(lexeme.text)) {
      parameter += lexeme.text;
      continue;
    }
    if (parameter)
      text += Number(parameter.slice(1)) <= params.length ? literal(params[Number(parameter.slice(1)) - 1]) : parameter;
    parameter = lexeme.text === '$' ? '$' : '';
    if (!parameter) text += lexeme.kind === 'space' || lexeme.kind === 'comment' ? ' ' : lexeme.text;
  }
  return text.trim();
}

function scriptOf({ file, operations, text }: Edge): Script {
  const lineAt = lineFinder(text);
  let [sql, at] = ['', 0];
  for (const step of operations.flatMap(({ execute }) => objectsIn(execute))) {
    if (typeof step.sql !== 'string') continue;
    at = Math.max(at, text.indexOf(JSON.stringify(step.sql), at));
    sql += `${'\n'.repeat(Math.max(0, lineAt(at) - sql.split('\n').length))}${written(step.sql, step.params)};`;
  }
  return {
    file,
    id: posix.basename(folderOf(file)),
    kind: 'migration',
    sql,
    line: 1,
    transaction: 'deploy',
    down: null,
  };
}

/** The edges that lead on from an empty database, oldest first, and those that are left over. */
function walk(edges: Edge[]): { path: Edge[]; left: Edge[] } {
  const [path, left]: [Edge[], Edge[]] = [[], [...edges]];
  const startsAt = (state: unknown) => (edge: Edge) =>
    (edge.from === 'sha256:empty' ? null : (edge.from ?? null)) === state;
  for (let at; (at = left.findIndex(startsAt(path.at(-1)?.to ?? null))) >= 0;) path.push(...left.splice(at, 1));
  return { path, left };
}

async function edgesOf(repository: Repository, files: string[]): Promise<Edge[]> {
  const texts = await repository.readAll(files);
  const manifests = await repository.readAll(files.map((file) => `${folderOf(file)}/migration.json`));
  return files.map((file, at) => {
    const [text = '', { from, to }] = [texts[at], jsonOf<Edge>(manifests[at] ?? '')];
    return { file, from, to, text, operations: objectsIn(jsonOf<Operation[]>(text) as Operation[]) };
  });
}

/** From version 8 on, Prisma keeps a graph for the application and one for each extension, and runs all in one transaction. */
export async function findPrismaGraphs(search: Search, paths: string[]): Promise<Candidate[]> {
  const { repository } = search;
  const files = paths.filter((path) => OPERATIONS.test(path)).sort(byName);
  const candidates: Candidate[] = [];
  for (const root of new Set(files.map((file) => OPERATIONS.exec(file)?.[1] ?? ''))) {
    const edges = await edgesOf(
      repository,
      files.filter((file) => isWithin(file, root)),
    );
    const spaceOf = ({ file }: Edge): string => folderOf(folderOf(file));
    const spaces = [...new Set(edges.map(spaceOf))].sort(
      (a, b) => Number(a.endsWith('/app')) - Number(b.endsWith('/app')),
    );
    const walks = spaces.map((space) => walk(edges.filter((edge) => spaceOf(edge) === space)));
    const target = edges.flatMap(({ operations }) => operations).find((one) => one.target?.id)?.target?.id;
    // A branch that a later migration leads back from is a way of its own to the same state.
    const isDeadEnd = ({ to }: Edge): boolean =>
      !edges.some(({ from }) => from === to) && !walks.some(({ path }) => path.at(-1)?.to === to);
    const objections = walks
      .flatMap(({ left }) => left.filter(isDeadEnd))
      .map(({ file }): Objection => ({ rule: `off the path to ${file}`, file, line: 1, problem: OFF_PATH }));
    candidates.push(
      await toCandidate(search, {
        root,
        tool: 'prisma 8',
        traits: { anyOrder: true },
        form: 'migrations',
        dialect: target === undefined ? undefined : (dialectNamed(String(target)) ?? 'other'),
        scripts: walks.flatMap(({ path }) => path.map(scriptOf)),
        files: repository.paths.filter((path) => isWithin(path, root)),
        objections,
      }),
    );
  }
  return candidates;
}
