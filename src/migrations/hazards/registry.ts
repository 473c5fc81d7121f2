import { blockingMigration } from './blocking-migration.js';
import { dataLoss } from './data-loss.js';
import type { Hazard } from './hazard.js';
import { migrationFails } from './migration-fails.js';
import { versionMismatch } from './version-mismatch.js';
import { writeUnverified } from './write-unverified.js';

// prettier-ignore
export const HAZARDS: Hazard[] = [
  migrationFails,
  writeUnverified,
  blockingMigration,
  dataLoss,
  versionMismatch,
];
