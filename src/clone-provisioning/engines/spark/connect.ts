import { UserError } from '../../../schemas/user-error.js';
import type { JdbcOptions } from '../../engine.js';
import { javaFailed, Sidecar, type Reply } from './sidecar.js';

type Failure = Extract<Reply, { error: string }>;

const CONNECT_MS = 60_000;

export const isUnreachable = ({ state, causes }: Failure): boolean =>
  Boolean(state?.startsWith('08')) || /TTransportException|java\.net\.|java\.io\.EOFException/.test(causes);

function refusal(failure: Failure, { url, password }: JdbcOptions): UserError {
  const { error, causes, state } = failure;
  const [line = ''] = error.replaceAll(url, 'the URL').split('\n');
  const said = password ? line.replaceAll(password, '***') : line;
  if (/No suitable driver/.test(error) || /ClassNotFound|NoClassDefFound|UnsupportedClassVersion/.test(causes))
    return new UserError(
      `No driver in --jdbc-driver can take this URL: ${said}`,
      'Give every jar that the driver needs, and name it with --jdbc-driver-class if it does not register itself.',
    );
  if (state?.startsWith('28') || /login|authenticat|password|credential|\b40[13]\b/i.test(error))
    return new UserError(
      `The cluster refused the login: ${said}`,
      'Set QUERYDOC_JDBC_USER and QUERYDOC_JDBC_PASSWORD.',
    );
  return new UserError(`The cluster could not be reached: ${said}`, 'Check --jdbc-url.');
}

/** A connected sidecar, and the name and version of what it reached. */
export async function connect(options: JdbcOptions): Promise<{ sidecar: Sidecar; label: string }> {
  const { url, user = '', password = '', driverClass = '' } = options;
  const sidecar = await Sidecar.start(options);
  const reply = await sidecar.request('connect', [url, user, password, driverClass], CONNECT_MS);
  if (reply && reply !== 'timeout' && 'rows' in reply) return { sidecar, label: reply.rows.flat().join(' ') };
  await sidecar.close();
  if (reply === 'timeout') throw new UserError('The cluster did not answer within a minute.', 'Check --jdbc-url.');
  throw reply ? refusal(reply, options) : javaFailed();
}
