import { plainLexemes } from '../../sql/tokens.js';
import type { Part } from './part.js';

/** The steps that an ORM may have a way of its own to write, by the words that tell them. */
const STEPS = {
  index: ['create', 'index', 'concurrently'],
  check: ['check', 'not', 'valid'],
  foreignKey: ['references', 'not', 'valid'],
  validate: ['validate', 'constraint'],
};

/** `raw` is how the ORM runs any other statement. */
const ORMS: Record<string, { name: string; raw: string } & Partial<Record<keyof typeof STEPS, string>>> = {
  django: {
    name: 'Django',
    index: '`AddIndexConcurrently` from `django.contrib.postgres.operations`',
    check: '`AddConstraintNotValid`',
    validate: '`ValidateConstraint`',
    raw: '`RunSQL` with `state_operations`',
  },
  rails: {
    name: 'Rails',
    index: '`add_index …, algorithm: :concurrently`',
    check: '`add_check_constraint …, validate: false`',
    foreignKey: '`add_foreign_key …, validate: false`',
    validate: '`validate_constraint`',
    raw: '`execute`',
  },
  alembic: {
    name: 'Alembic',
    index: '`op.create_index(…, postgresql_concurrently=True)`',
    check: '`op.create_check_constraint(…, postgresql_not_valid=True)`',
    foreignKey: '`op.create_foreign_key(…, postgresql_not_valid=True)`',
    raw: '`op.execute`',
  },
  sequelize: {
    name: 'Sequelize',
    index: '`addIndex(…, { concurrently: true })`',
    raw: '`queryInterface.sequelize.query`',
  },
  typeorm: { name: 'TypeORM', raw: '`queryRunner.query`' },
  knex: { name: 'Knex', raw: '`knex.raw`' },
};

/** How to write a safe way in the ORM's own words, as a sentence. Null for a tool whose migrations are SQL. */
export function inOrmWords(parts: Part[], tool: string): string | null {
  const orm = ORMS[tool];
  if (!orm) return null;
  const ways = parts
    .flatMap(({ statements }) => statements.map((sql) => plainLexemes(sql)))
    .map((words) => {
      const [step] = Object.entries(STEPS).find(([, signs]) => signs.every((sign) => words.includes(sign))) ?? [];
      // Django's own operations make no unique index, and validate only the checks that they added.
      const isBeyond = tool === 'django' && (words.includes('unique') || (step === 'validate' && !hasCheck(parts)));
      return (!isBeyond && orm[step as keyof typeof STEPS]) || orm.raw;
    });
  return `In ${orm.name}, write it with ${ways.filter((way, at) => way !== ways[at - 1]).join(', then ')}.`;
}

function hasCheck(parts: Part[]): boolean {
  return parts.some(({ statements }) => statements.some((sql) => plainLexemes(sql).includes('check')));
}
