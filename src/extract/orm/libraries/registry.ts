import { extensionOf } from '../../file-kinds.js';
import type { Ecosystem } from './library.js';

const ECOSYSTEMS: [extensions: string, load: () => Promise<Ecosystem>][] = [
  ['ts mts cts tsx js mjs cjs jsx vue svelte astro', async () => (await import('./javascript.js')).javascript],
  ['prisma', async () => (await import('./javascript.js')).prismaSchema],
  ['py', async () => (await import('./python.js')).python],
  ['rb rake', async () => (await import('./ruby.js')).ruby],
  ['ex exs', async () => (await import('./elixir.js')).elixir],
  ['go', async () => (await import('./go.js')).go],
  ['java kt', async () => (await import('./jvm.js')).jvm],
  ['xml', async () => (await import('./jvm.js')).xmlMappings],
  ['cs', async () => (await import('./dotnet.js')).dotnet],
  ['php', async () => (await import('./php.js')).php],
  ['rs', async () => (await import('./rust.js')).rust],
];

export function ecosystemOf(path: string): Promise<Ecosystem> | undefined {
  const extension = extensionOf(path);
  return ECOSYSTEMS.find(([extensions]) => extensions.split(' ').includes(extension))?.[1]();
}
