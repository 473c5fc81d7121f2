import { ApplicationLogin } from '../clone-provisioning/engines/postgres/server/application-login.js';
import type { CloneServer } from '../clone-provisioning/engines/postgres/server/open-server.js';
import type { FileTree } from '../extract/change-source.js';
import { withCheckout, type Commands } from './commands/checkout.js';
import { installPreloads } from './commands/preloads.js';
import { CallSites } from './statements/call-site.js';
import { Recorder } from './statements/recorder.js';
import { MAX_STATEMENTS } from './statements/statement-log.js';
import { startProxy } from './wire/proxy.js';

/** Why a recording is not whole. `reason` is one of the report's reasons for skipping. */
export interface Fault {
  reason: 'command_failed' | 'nothing_recorded' | 'too_large' | 'not_recorded';
  detail: string;
  /** The end of the command's output. */
  user_detail?: string;
}

export interface Recorded {
  recorder: Recorder;
  failed: boolean;
  faults: Fault[];
}

/** One revision's checkout, with a login of its own behind the proxy. */
export interface Revision {
  login: ApplicationLogin;
  /** Runs one of the commands and records it. One that was not given records nothing. */
  record(command: 'setup' | 'migrate' | 'run'): Promise<Recorded>;
}

export interface RevisionOptions {
  commands: Commands;
  signal?: AbortSignal;
  onProgress?: (message: string) => void;
}

function faultsOf(recorder: Recorder, flag: string, name: string, failed: boolean): Fault[] {
  if (recorder.application?.isCut)
    return [
      {
        reason: 'too_large',
        detail: `\`${flag}\` sent more than ${MAX_STATEMENTS.toLocaleString('en-US')} different statements on the ${name}. The rest were left out.`,
      },
    ];
  const sentNothing = recorder.application ? recorder.application.statements.length === 0 : recorder.calls === 0;
  if (flag === '--setup' || !sentNothing || (failed && recorder.calls > 0)) return [];
  const what = recorder.calls > 0 ? 'no statement of the application' : 'nothing';
  const detail = `\`${flag}\` sent ${what} to the clone on the ${name}. It may have used ANOTHER DATABASE: make it connect to DATABASE_URL, or by the PG… variables.`;
  return [{ reason: 'nothing_recorded', detail }];
}

export async function withRevision<T>(
  server: CloneServer,
  tree: FileTree,
  name: 'base' | 'head',
  { commands, signal, onProgress }: RevisionOptions,
  use: (revision: Revision) => Promise<T>,
): Promise<T> {
  const sites = new CallSites(await tree.list());
  const login = new ApplicationLogin(server);
  let recorder = new Recorder('schema', sites);
  let sessions = 0;
  const proxy = await startProxy(login, (database) => recorder.follow(database, sessions++));
  try {
    await login.create();
    return await withCheckout(tree, { ...commands, signal }, async (checkout) => {
      const preloads = await installPreloads(checkout.root);
      const record: Revision['record'] = async (which) => {
        const [command, flag] = [commands[which], `--${which}`];
        recorder = new Recorder(which === 'run' ? 'application' : 'schema', sites);
        if (!command) return { recorder, failed: false, faults: [] };
        onProgress?.(`Running ${flag} on the ${name}`);
        const result = await checkout.run(command, { ...proxy.env, ...(which !== 'setup' && preloads) });
        recorder.application?.closeResults();
        const failed = result.failure !== null;
        const faults = faultsOf(recorder, flag, name, failed);
        if (failed)
          faults.unshift({
            reason: 'command_failed',
            detail: `\`${flag}\` ${result.failure} on the ${name}.`,
            user_detail: result.output || undefined,
          });
        if (proxy.fault)
          faults.push({
            reason: 'not_recorded',
            detail: `A session of \`${flag}\` could not be followed: ${proxy.fault}`,
          });
        return { recorder, failed, faults };
      };
      return use({ login, record });
    });
  } finally {
    await proxy.close();
    // What is left on a shared server goes with the next sweep.
    await login.drop().catch(() => {});
  }
}
