import type { JdbcOptions } from '../../clone-provisioning/engine.js';
import { UserError } from '../../schemas/user-error.js';
import type { Flags, OwnFlag } from './command.js';

/** Only the commands that run the caller's own SQL have these. */
export const JDBC_FLAGS: OwnFlag[] = [
  { flag: '--jdbc-url <url>', description: 'with --engine spark: your cluster, only ever read' },
  { flag: '--jdbc-driver <jar>', description: "its driver's jar, or a folder of jars" },
  { flag: '--jdbc-driver-class <name>', description: 'for a driver that does not register itself' },
];

const SECRET_IN_URL = /[;?&](\w*password|pwd|\w*token|\w*secret)=|\/\/[^/@;]*:[^/@;]*@/i;

export function jdbcOptions({
  jdbcUrl: url,
  jdbcDriver: driver,
  jdbcDriverClass: driverClass,
}: Flags): JdbcOptions | undefined {
  if (!url && !driver) return undefined;
  if (!url || !driver)
    throw new UserError('--jdbc-url and --jdbc-driver go together.', 'Give both, with --engine spark.');
  if (SECRET_IN_URL.test(String(url)))
    throw new UserError(
      '--jdbc-url holds a password, which other users of this machine can see.',
      'Set QUERYDOC_JDBC_PASSWORD instead.',
    );
  const { QUERYDOC_JDBC_USER: user, QUERYDOC_JDBC_PASSWORD: password } = process.env;
  return { url: String(url), driver: String(driver), driverClass: driverClass as string | undefined, user, password };
}
