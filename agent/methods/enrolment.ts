import { CwError } from '../../src/diagnostics/error';
import { DETACHED_KEY, type Launcher, SSH_COMMAND_KEY } from '../../src/launcher/choose';
import type { LauncherKind } from '../../src/policy/types';
import type { Agent } from '../agent';
import type { Call } from '../call';
import { isAgent } from '../identity/launchers';
import { authorize, record, type Request } from '../pipeline';

const KEY = /^(harness|exe|signed|script|package|module|title|system|hidden|ssh|tmux|shell):[^\p{Cc}]{1,4096}$/u;

export function assertKey(key: string): void {
  if (KEY.test(key)) return;
  const fix = 'Use the key that `cw whoami` prints there, such as harness:claude-code or exe:/usr/bin/xterm.';
  throw new CwError('CW_USAGE', `${key} is not a launcher's key`, fix);
}

export function assertEnrollable(key: string, kind: LauncherKind): void {
  assertKey(key);
  const refuse = (why: string): never => {
    throw new CwError(
      'CW_POLICY',
      `${key} cannot be enrolled as ${kind}: ${why}`,
      'Enrol from the launcher that you mean.',
    );
  };
  if (key === DETACHED_KEY) refuse('it stands for any command that left a harness');
  if (key.startsWith('harness:') && kind !== 'ai-harness') refuse('it is an AI harness');
  if (key === SSH_COMMAND_KEY && kind === 'terminal') refuse('any program can run a command through ssh');
}

export function enrol({ store }: Agent, key: string, kind: LauncherKind): void {
  store.changePolicy(({ launchers }) => {
    const known = launchers[key];
    if (known?.kind !== kind) launchers[key] = { kind, levels: {}, enrolledAt: new Date().toISOString() };
  });
  store.vault.setNote('enrolled', true);
}

/** The launcher that may enrol itself as a terminal unasked, because the home has never had one. */
export function firstTerminal({ agent, caller }: Call): Launcher | undefined {
  if (agent.store.vault.note('enrolled')) return undefined;
  const launcher = caller.aboveNpx ?? caller.launcher;
  const unfit = isAgent(launcher) || launcher.role === 'package-manager' || launcher.role === 'service';
  // A package's install script is often a program of its own.
  const isInstallScript = caller.chain.some(({ program }) => program.task === 'install');
  return unfit || isInstallScript || launcher.key === SSH_COMMAND_KEY ? undefined : launcher;
}

/** For a change that may be the first in a new home. Returns the key of the terminal, if it enrolled one. */
export async function authorizeOrEnrol(request: Request): Promise<string | null> {
  const { agent, env } = request.call;
  const first = agent.store.obstacle ? undefined : firstTerminal(request.call);
  if (!first) return authorize(request).then(() => null);
  record(request, { by: 'policy', decision: 'allow', why: `enrolled ${first.key} as the first terminal` });
  enrol(agent, first.key, 'terminal');
  agent.desktop.learnFromTerminal(env);
  return first.key;
}
