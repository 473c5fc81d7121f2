async function request(path, body, accept = 'application/json') {
  const post = body && { method: 'POST', body: JSON.stringify(body) };
  const response = await fetch(path, { ...post, headers: { accept, 'content-type': 'application/json' } });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export async function call(path, body) {
  return (await request(path, body)).json();
}

/** Starts a run, reports each event as it comes, and gives the finished run. */
export async function streamRun(input, onEvent) {
  const { body } = await request('/run', { input }, 'application/x-ndjson');
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split('\n');
    unfinished = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.error) throw new Error(event.error);
      if (event.run) return event.run;
      onEvent(event);
    }
  }
  throw new Error('The server stopped before the run ended.');
}
