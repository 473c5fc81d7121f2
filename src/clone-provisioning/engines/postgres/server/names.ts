import { createHash, randomBytes } from 'node:crypto';

/** Raise it when templates that are already stored would no longer do. */
const TEMPLATE_FORMAT = 2;

const digest = (text: string, length: number): string =>
  createHash('sha256').update(text).digest('hex').slice(0, length);

/** Names end in a checksum of the rest, so a name that only looks like ours is never dropped. */
const signed = (name: string): string => `${name}_${digest(name, 8)}`;

function partsOf(name: string, kind: string): string[] | null {
  const parts = name.split('_');
  const ours = name.startsWith(`querydoc_${kind}_`) && signed(parts.slice(0, -1).join('_')) === name;
  return ours ? parts.slice(2, -1) : null;
}

export const newEngineId = (): string => randomBytes(6).toString('hex');

/** An engine's connections carry this name, which tells a sweep that its clones are in use. */
export const applicationName = (engineId: string): string => `querydoc ${engineId}`;

/** The name of both a clone's database and its login role. */
export function cloneName(engineId: string, expiresAt: number): string {
  return signed(`querydoc_clone_${engineId}_${Math.round(expiresAt).toString(36)}_${randomBytes(5).toString('hex')}`);
}

export function parseCloneName(name: string): { engineId: string; expiresAt: number } | null {
  const [engineId, expiry] = partsOf(name, 'clone') ?? [];
  return engineId && expiry ? { engineId, expiresAt: parseInt(expiry, 36) } : null;
}

/** The role that owns everything in the templates of one scope. It can't log in. */
export function ownerName(admin: string, scope: string): string {
  return signed(`querydoc_owner_${digest(JSON.stringify([admin, scope]), 16)}`);
}

/** Only the admin who made a role may grant it, so each has its own stand-in roles. */
export const standInFamily = (admin: string): string => digest(admin, 8);

export function templateName(owner: string, key: string): string {
  return signed(`querydoc_template_${digest(JSON.stringify([TEMPLATE_FORMAT, owner, key]), 32)}`);
}

export const isTemplateName = (name: string): boolean => partsOf(name, 'template') !== null;
