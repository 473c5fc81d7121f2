import { accept } from '../../github/commands/accept.js';
import { parseCommand } from '../../github/commands/parse-command.js';
import { commandId, HELP, mayCommand, react, reply } from '../../github/commands/respond.js';
import { type CommandJob, originOf } from '../../schemas/job.js';
import { conversationOf, type JobContext, repositoryOf } from './job-context.js';

/** Every step may be repeated without showing twice. */
export async function obeyCommand(context: JobContext<CommandJob>): Promise<string> {
  const { job, queues } = context;
  const { comment } = job;
  const command = parseCommand(comment.body);
  if (!command) return 'no command';

  const repository = repositoryOf(context);
  const allowed = await mayCommand(repository, comment.author);
  await react(repository, comment, allowed ? 'eyes' : 'confused');
  if (!allowed) return 'no permission';

  const conversation = await conversationOf(context, repository, comment.pull);
  if (command.verb === 'help') await reply(conversation, comment, HELP);
  else if (command.verb === 'verify' && command.sql)
    await queues.addSlow({ ...originOf(job), kind: 'candidate', comment });
  else if (command.verb === 'verify' || (await accept(conversation, comment, command))) {
    const subject = { type: 'pull', pull: comment.pull } as const;
    await queues.addQuick({ ...originOf(job), kind: 'change', subject, rerun: commandId(comment) });
  }
  return command.verb;
}
