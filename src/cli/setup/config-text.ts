import { stringify } from 'yaml';
import type { SchemaProject } from '../../discovery/project/schema-project.js';
import type { Config } from '../../schemas/config.js';

const TENANT_COLUMN = /\b(tenant|org|organi[sz]ation|workspace|account)_id\b/gi;

function commented(text: string): string {
  return text.trimEnd().replace(/^/gm, '# ');
}

/** Only the user knows which column keeps tenants apart, so this one is offered and not set. */
function likelyTenantKey(projects: SchemaProject[]): string {
  const uses = projects.flatMap(({ scripts }) =>
    scripts.flatMap(({ sql }) => sql.toLowerCase().match(TENANT_COLUMN) ?? []),
  );
  const count = (name: string): number => uses.filter((use) => use === name).length;
  return [...new Set(uses)].sort((a, b) => count(b) - count(a))[0] ?? 'tenant_id';
}

/** A config that holds `settings`, says what was detected, and shows the keys most often wanted next. */
export function configText(settings: Config, projects: SchemaProject[]): string {
  const detected = projects.map(({ root, tool, dialect }) => `  ${JSON.stringify(root)} (${tool}, ${dialect})`);
  const unpinned =
    detected.length > 0
      ? ['Schemas are detected on each review. These were found:', ...detected].join('\n')
      : 'No schema was found. Name a SQL file or a folder of migrations:\nschema: db/migrations';
  const sections = [
    commented('querydoc reads this file from the base branch. Every key is optional.'),
    settings.schema === undefined && commented(unpinned),
    stringify(settings).trimEnd(),
    commented(
      `A change that drops or widens a filter on one of these columns fails the check.\nprotected_columns: [${likelyTenantKey(projects)}]`,
    ),
    settings.data === undefined && commented('Rows to check against, in place of generated ones.\ndata: db/sample.sql'),
    commented('exclude: [scripts/]\nseverity:\n  blocking_migration: error'),
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}
