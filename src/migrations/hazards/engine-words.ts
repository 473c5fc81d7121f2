import type { SqlError } from '../../clone-provisioning/engine.js';
import type { Problem } from '../../schemas/finding.js';
import { sentence } from '../../schemas/wording.js';
import { ownSyntax, shownCode } from '../../sql/syntax.js';

/** The fields of a problem that an error fills. */
export function errorFields({ code, privateText }: SqlError): Pick<Problem, 'sqlstate' | 'user_detail'> {
  return { sqlstate: code, ...(privateText && { user_detail: sentence(privateText.reveal()) }) };
}

/** What the engine said, in words that may be posted. */
export function engineWords(error: SqlError): { words: string } & Pick<Problem, 'sqlstate' | 'user_detail'> {
  const { code, message, fields } = error;
  const whole = [message, fields.detail].flatMap((text) => (text ? sentence(text) : [])).join(' ');
  return { words: `${ownSyntax()?.label ?? 'PostgreSQL'} says${shownCode(code)}: ${whole}`, ...errorFields(error) };
}
