import { codeOf, type Admin } from './admin.js';
import { templateName } from './names.js';
import { sealFacts, unsealFacts, type TemplateFacts } from './template-label.js';

const TOUCH_EVERY_MS = 60_000;

/** Two processes renamed to one name: the second sees one of these. */
const NAME_TAKEN = ['42P04', '23505'];
const NO_SUCH_DATABASE = '3D000';

/** The template databases of one scope. Each one's comment is the time of its last use, then its sealed facts. */
export class Templates {
  constructor(
    private readonly admin: Admin,
    private readonly owner: string,
  ) {}

  nameOf(key: string): string {
    return templateName(this.owner, key);
  }

  /** Also marks the template as used, and drops it if it is damaged. */
  async find(key: string): Promise<TemplateFacts | null> {
    const name = this.nameOf(key);
    const [row] = await this.admin.query<{ label: string | null; halfDropped: boolean }>(
      `SELECT shobj_description(oid, 'pg_database') AS label, datconnlimit = -2 AS "halfDropped"
       FROM pg_database WHERE datname = $1`,
      [name],
    );
    if (!row) return null;
    const [usedAt, sealed = ''] = (row.label ?? '').split(' ');
    const facts = row.halfDropped ? null : unsealFacts(key, sealed);
    if (!facts) await this.admin.query(`DROP DATABASE IF EXISTS ${name}`);
    if (!facts || Date.now() - Number(usedAt) <= TOUCH_EVERY_MS) return facts;
    // It fails when a sweep has just taken the template, or when another process is marking it too.
    const failure = await this.admin.query(label(name, sealed)).then(() => '', codeOf);
    return failure === NO_SUCH_DATABASE ? null : facts;
  }

  /** Turns a database into the template, in one transaction. False when another process got there first. */
  async store(key: string, database: string, facts: TemplateFacts): Promise<boolean> {
    const name = this.nameOf(key);
    try {
      await this.admin.query(`
        ALTER DATABASE ${database} RENAME TO ${name};
        ALTER DATABASE ${name} ALLOW_CONNECTIONS false;
        DO $$ BEGIN REVOKE ALL ON DATABASE ${name} FROM ${database}; EXCEPTION WHEN undefined_object THEN END $$;
        ${label(name, sealFacts(key, facts))}`);
      return true;
    } catch (error) {
      if (NAME_TAKEN.includes(codeOf(error))) return false;
      throw error;
    }
  }
}

function label(name: string, sealed: string): string {
  return `COMMENT ON DATABASE ${name} IS '${Date.now()} ${sealed}'`;
}
