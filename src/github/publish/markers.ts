import type { Identity } from '../api/identity.js';
import { createHmac } from 'node:crypto';
import { z } from 'zod';

const statement = { statement: z.string(), hash: z.string() };

const acceptableSchema = z.object({
  ...statement,
  protected: z.boolean(),
  since: z.number().describe('When this version of the statement was first reported.'),
});
export type Acceptable = z.infer<typeof acceptableSchema>;

const markerSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('summary'), acceptable: z.array(acceptableSchema) }),
  z.object({
    kind: z.literal('finding'),
    fingerprint: z.string(),
    ...statement,
    code: z.string(),
    state: z.string().describe('The severity and who accepted it, or `fixed`.'),
  }),
  z.object({
    kind: z.literal('reply'),
    to: z.string(),
    accepted: z.array(z.object({ ...statement, by: z.string(), by_author: z.boolean() })).optional(),
  }),
]);
export type Marker = z.infer<typeof markerSchema>;

const MARKER_LINE = /^<!-- querydoc:1 (\{.*\}) ([0-9a-f]+|unsealed) -->(?:\r?\n|$)/;

/** `scope` names the pull request, so that a marker can't be copied to another. */
export function writeMarker(marker: Marker, key: Identity['key'], scope: string): string {
  const json = JSON.stringify(marker).replace(
    /[<>@`\u2028\u2029]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `<!-- querydoc:1 ${json} ${sealOf(json, key, scope)} -->\n\n`;
}

/** Only the first line is read: further down, a comment quotes SQL that could hold anything. */
export function readMarker(
  body: string,
  key: Identity['key'],
  scope: string,
): { marker: Marker; sealed: boolean; text: string } | null {
  const [line, json, seal] = MARKER_LINE.exec(body) ?? [];
  if (!line || !json) return null;
  try {
    const marker = markerSchema.parse(JSON.parse(json));
    return { marker, sealed: !!key && seal === sealOf(json, key, scope), text: body.slice(line.length).trimStart() };
  } catch {
    return null;
  }
}

function sealOf(json: string, key: Identity['key'], scope: string): string {
  return key ? createHmac('sha256', key).update(`${scope}\n${json}`).digest('hex').slice(0, 32) : 'unsealed';
}
