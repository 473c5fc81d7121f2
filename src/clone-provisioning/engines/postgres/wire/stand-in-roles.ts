import { STAND_IN_COUNT, STAND_IN_PREFIX } from '../../../../sql/dialects/postgres/role-record.js';

/** Creates the roles that stand in for a script's own, where they are missing, and lets `member` act as them. */
export function createStandInRoles(family: string, member: string): string {
  const tolerant = (sql: string): string =>
    `BEGIN EXECUTE format('${sql}', role); EXCEPTION WHEN duplicate_object OR unique_violation THEN END;`;
  return `DO $$ DECLARE role text; BEGIN
    FOR n IN 1..${STAND_IN_COUNT} LOOP
      role := '${STAND_IN_PREFIX}${family}_' || to_char(n, 'FM00');
      ${tolerant('CREATE ROLE %I NOLOGIN')}
      ${tolerant(`GRANT %I TO ${member}`)}
    END LOOP;
  END $$`;
}
