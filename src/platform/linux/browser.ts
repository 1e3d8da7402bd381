import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename, isAbsolute } from 'node:path';
import type { Environment } from '../../classify/types';
import { isProgram } from '../../common/paths';
import { programsOnPath } from '../../harden/find-tool';

/** These have `--app`, which opens a window without tabs or an address bar. */
const APP_BROWSERS = [
  'google-chrome',
  'google-chrome-stable',
  'chromium',
  'chromium-browser',
  'brave-browser',
  'microsoft-edge',
  'vivaldi',
];
const TAB_OPENERS = ['xdg-open', 'firefox'];

export function findBrowser(env: Environment): string | undefined {
  const installed = env.DISPLAY || env.WAYLAND_DISPLAY ? [...APP_BROWSERS, ...TAB_OPENERS] : [];
  return [...(env.BROWSER?.split(':').filter(Boolean) ?? []), ...installed]
    .flatMap((name) => (isAbsolute(name) ? [name] : programsOnPath(name, env.PATH)))
    .find(isProgram);
}

/** The pid of what it started, or undefined when there is no display or browser. */
export async function openBrowser(url: string, env: Environment): Promise<number | undefined> {
  const program = findBrowser(env);
  if (!program) return undefined;
  const args = APP_BROWSERS.includes(basename(program)) ? [`--app=${url}`, '--window-size=1280,860'] : [url];
  const browser = spawn(program, args, { env, cwd: '/', detached: true, stdio: 'ignore' });
  browser.unref();
  return once(browser, 'spawn').then(
    () => browser.pid,
    () => undefined,
  );
}
