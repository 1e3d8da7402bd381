import { delimiter } from 'node:path';
import type { Environment } from '../src/classify/types';
import { attempt } from '../src/diagnostics/error';
import { userCanWrite } from '../src/harden/pin';
import type { HomePaths } from '../src/home/paths';
import { openSettings } from '../src/home/settings';
import { platform } from '../src/platform';
import type { Keyring } from '../src/platform/types';
import { NETWORK_VARIABLES } from './broker/route';
import { beyondProxy } from './proxy/address';
import type { Store } from './store';

const ALWAYS = ['HOME', 'PATH', 'LANG', 'XDG_CONFIG_HOME', 'CW_NO_DESKTOP', ...NETWORK_VARIABLES];
/** A terminal that lacks these, such as an ssh login, does not take them away. */
const WHEN_SET = [
  'DISPLAY',
  'WAYLAND_DISPLAY',
  'XAUTHORITY',
  'XDG_RUNTIME_DIR',
  'SSH_AUTH_SOCK',
  'DBUS_SESSION_BUS_ADDRESS',
  // Where a kubectl plugin finds its own login on Windows.
  'USERPROFILE',
  'APPDATA',
  'LOCALAPPDATA',
];
const NOTE = 'desktop';
const SAVE_DELAY_MS = 2000;

/** The person's display, session bus, proxy and CA settings. Only an enrolled terminal's calls can set them. */
export class Desktop {
  private current: Environment | undefined;
  private saveTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly paths: HomePaths,
    private readonly store: Store,
  ) {}

  get env(): Environment {
    return (this.current ??= this.store.unlocked?.note<Environment>(NOTE)) ?? {};
  }

  /** Without the folders in which a harness could plant a dialog that answers for the person. */
  get dialogEnv(): Environment {
    const folders = (this.env.PATH ?? '').split(delimiter).filter((folder) => folder && !userCanWrite(folder));
    return { ...this.env, PATH: [platform.trustedPath, ...folders].join(delimiter) };
  }

  learnFromTerminal(given: Environment): void {
    // A command under `env -i` says nothing about the person's settings.
    if (!given.HOME) return;
    const known = this.env;
    const env = beyondProxy(this.paths, given, known);
    const changed = [...ALWAYS, ...WHEN_SET.filter((name) => env[name])].filter((name) => env[name] !== known[name]);
    if (changed.length === 0) return;
    this.current = { ...known, ...Object.fromEntries(changed.map((name) => [name, env[name]])) };
    const usesKeyring = this.store.unlocked?.slots.some(({ kind }) => kind === 'keyring');
    if (usesKeyring && changed.includes('DBUS_SESSION_BUS_ADDRESS')) this.rememberSessionBus(env).catch(console.error);
    this.saveTimer ??= setTimeout(() => attempt(() => this.save()), SAVE_DELAY_MS).unref();
  }

  save(): void {
    if (!this.saveTimer) return;
    clearTimeout(this.saveTimer);
    this.saveTimer = undefined;
    this.store.unlocked?.setNote(NOTE, this.current);
  }

  /** For the vault's key alone. A wrong bus can only fail to give that, so the caller's is tried, then the person's. */
  keyringFor(env: Environment): Keyring {
    const callers = platform.keyring(env);
    const get: Keyring['get'] = async (...entry) => {
      const answer = callers.get(...entry);
      const found = await answer.catch(() => undefined);
      if (found !== undefined) return found;
      // Only now, since the settings' library takes as long to load as Node does to start.
      const bus = (await openSettings(this.paths)).get('sessionBus');
      if (!bus || bus === env.DBUS_SESSION_BUS_ADDRESS) return answer;
      return platform.keyring({ DBUS_SESSION_BUS_ADDRESS: bus }).get(...entry);
    };
    return { ...callers, get };
  }

  async rememberSessionBus({ DBUS_SESSION_BUS_ADDRESS: bus }: Environment): Promise<void> {
    if (bus) (await openSettings(this.paths)).set('sessionBus', bus);
  }
}
