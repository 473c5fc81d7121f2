const UNREACHABLE = 'The server did not answer. Check that `querydoc serve` is still running, then try again.';

/** The browser's own words for a lost connection, such as "Failed to fetch", say nothing of what to do. */
function explainLoss(error) {
  throw error.name === 'AbortError' ? error : new Error(UNREACHABLE);
}

async function request(path, { body, accept = 'application/json', signal } = {}) {
  const post = body && { method: 'POST', body: JSON.stringify(body) };
  const headers = { accept, 'content-type': 'application/json' };
  const response = await fetch(path, { ...post, headers, signal }).catch(explainLoss);
  if (!response.ok) throw new Error((await response.json().catch(explainLoss)).error);
  return response;
}

export async function call(path, body) {
  return (await request(path, { body })).json().catch(explainLoss);
}

export async function readText(path) {
  return (await request(path)).text().catch(explainLoss);
}

/** Starts a run, reports each event as it comes, and gives the finished run. `signal` stops it on the server too. */
export async function streamRun(input, onEvent, signal) {
  const { body } = await request('/run', { body: { input }, accept: 'application/x-ndjson', signal });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  const next = () => reader.read().catch(explainLoss);
  let unfinished = '';
  for (let chunk = await next(); !chunk.done; chunk = await next()) {
    const lines = (unfinished + chunk.value).split('\n');
    unfinished = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.error) throw new Error(event.error);
      if (event.run) return event.run;
      onEvent(event);
    }
  }
  throw new Error(UNREACHABLE);
}
