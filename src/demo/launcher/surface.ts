import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Card } from '../../gate/types';
import type { HomePaths } from '../../home/paths';
import { isWindows } from '../../platform/choose';
import type { Launcher } from './launcher';
import { programText } from './program';
import type { Running } from './running';

/** Runs as text: listens for cards as `cw gate` does, and prints each event. */
function printCards(): void {
  const socket = process.getBuiltinModule('node:net').connect(process.argv[1] ?? '');
  socket.write(`${JSON.stringify({ method: 'watch', params: {}, cwd: process.cwd(), env: process.env })}\n`);
  socket.pipe(process.stdout);
}

/** Makes an enrolled terminal a surface with no screen, so that a command that must ask waits for its answer. */
export async function openSurface(terminal: Launcher, paths: HomePaths): Promise<Running> {
  // On Windows the file names a pipe.
  const address = isWindows ? readFileSync(paths.socket, 'utf8') : basename(paths.socket);
  const surface = terminal.start([process.execPath, '-e', programText(printCards), address], { cwd: paths.run });
  await surface.waitForStdout(/"cards".*\n/);
  return surface;
}

export function cardsOn(surface: Running): Card[] {
  return (JSON.parse(surface.stdout.split('\n').at(-2) ?? '{}') as { cards?: Card[] }).cards ?? [];
}
