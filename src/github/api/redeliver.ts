import type { Octokit } from '@octokit/rest';

const LOOK_BACK_MS = 24 * 60 * 60_000;
const MAX_PAGES = 20;
const MAX_ATTEMPTS = 10;
const MAX_PER_CALL = 50;

/**
 * GitHub never resends a webhook by itself. This asks it to, for each recent event that met only a 5xx or no answer.
 * `app` acts as the App. Gives the delivery ids.
 */
export async function redeliverFailed(app: Octokit): Promise<string[]> {
  const events = new Map<string, { id: number | bigint; attempts: number; answered: boolean }>();
  let pages = 0;
  for await (const { data } of app.paginate.iterator(app.apps.listWebhookDeliveries, { per_page: 100 })) {
    const recent = data.filter(({ delivered_at }) => Date.now() - Date.parse(delivered_at) < LOOK_BACK_MS);
    for (const { guid, id, status_code: status } of recent) {
      const { attempts = 0, answered = false } = events.get(guid) ?? {};
      events.set(guid, { id, attempts: attempts + 1, answered: answered || (status >= 200 && status < 500) });
    }
    if (recent.length < data.length || ++pages === MAX_PAGES) break;
  }

  // GitHub lists the newest first.
  const lost = [...events]
    .filter(([, { attempts, answered }]) => !answered && attempts < MAX_ATTEMPTS)
    .reverse()
    .slice(0, MAX_PER_CALL);
  for (const [, { id }] of lost) await app.apps.redeliverWebhookDelivery({ delivery_id: id as number });
  return lost.map(([guid]) => guid);
}
