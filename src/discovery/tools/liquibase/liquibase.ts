import type { Tool } from '../../scripts/tool.js';
import { followChangelog } from './follow-changelog.js';

const DIRECTIVE = /^[ \t]*--\s*(changeset|comment:?|rollback|precondition[\w-]*|validCheckSum:?)\s.*/gim;

/** Formatted SQL changelogs that no master changelog leads to, in the order of their names. */
export const liquibase: Tool = {
  name: 'liquibase',
  traits: { anyOrder: true, summed: (sql) => sql.replace(DIRECTIVE, '').replace(/\s/g, '') },
  recognises: ({ sample }) => /^--\s*liquibase formatted sql/im.test(sample),
  read: async ({ repository, files }) => ({ scripts: (await followChangelog(repository, files)).scripts }),
};
