import { existsSync } from 'node:fs';
import type { CommandContext } from '../cli/context';
import { FIXES } from '../diagnostics/codes';
import { attempt } from '../diagnostics/error';
import type { JournalData } from '../harden/journal';
import { readJson } from '../home/files';
import { readLaunchFile } from '../home/launch-file';
import type { HomePaths } from '../home/paths';
import type { AgentStatus, Health, Whoami } from '../protocol/api';
import { type Finding, type HardenedTools, ok, problem, warning } from './finding';

export function isNewHome(paths: HomePaths): boolean {
  // A hook can be installed before there is a vault, and needs the launch file.
  const hasTools = Object.keys(readLaunchFile(paths)?.tools ?? {}).length > 0;
  return !hasTools && ![paths.vault, paths.vaultCopy].some(existsSync);
}

/** From the agent's pins, or else from the files that can be read without the vault. */
export function hardenedTools(paths: HomePaths, health: Health | undefined): HardenedTools {
  if (health && Object.keys(health.pins).length > 0) return health.pins;
  const keepsLogin = (tool: string): boolean =>
    !!attempt(() => (readJson(paths.journal) as JournalData).tools[tool]?.keepLogin);
  const tools = Object.entries(readLaunchFile(paths)?.tools ?? {});
  return Object.fromEntries(
    tools.map(([tool, entry]) => [tool, { path: String(entry?.path), keepLogin: keepsLogin(tool) }]),
  );
}

function checkVault({ vault, slots }: AgentStatus, { logins, problems }: Health): Finding[] {
  if (vault === 'unlocked') {
    const held = logins
      .map(({ tool, account, host }) => (tool === 'ssh' ? account : `${account} on ${host}`))
      .join(', ');
    return [ok('vault', `open, with ${held || 'no login'}; opens with: ${slots.join(', ')}`)];
  }
  if (vault === 'locked') {
    return [{ ...problem('vault', 'locked, so only local commands run', 'Run `cw unlock`.'), code: 'CW_LOCKED' }];
  }
  if (problems.some(({ code }) => code === 'CW_VAULT_DAMAGED')) return [];
  const state = vault === 'absent' ? 'missing' : 'damaged';
  return [{ ...problem('vault', state, FIXES.CW_VAULT_DAMAGED), code: 'CW_VAULT_DAMAGED', remedy: 'repair' }];
}

function checkLauncher({ key, kind }: Whoami): Finding {
  if (kind) return ok('launcher', `${key} is enrolled as ${kind}`);
  const fix =
    'Run `cw policy enroll --kind terminal` if it is your terminal, or else `--kind ai-harness` or `--kind app`.';
  return warning('launcher', `${key} is not enrolled, so each of its remote commands is asked`, fix);
}

function checkGate({ dialog }: Health, { waiting }: AgentStatus): Finding[] {
  const fix = 'Keep `cw gate` open in an enrolled terminal, or install zenity and run a command in a desktop terminal.';
  const surface = dialog
    ? ok('gate', 'cards show in a dialog and in `cw gate`')
    : warning('gate', 'there is no dialog for the cards of a harness', fix);
  return waiting > 0
    ? [surface, warning('gate', `requests that wait for an answer: ${waiting}`, 'Run `cw gate`.')]
    : [surface];
}

/** Starts the agent if none runs, as the next command would. */
export async function checkAgent({ call }: CommandContext): Promise<{ findings: Finding[]; health: Health }> {
  const health = await call('health', {});
  const status = await call('status', {});
  const whoami = status.vault === 'unlocked' ? [await call('whoami', {})] : [];
  const problems = health.problems.map(({ code, message, fix, repairable }): Finding => ({
    ...problem('agent', message, fix),
    code,
    remedy: repairable ? 'repair' : undefined,
  }));
  const findings = [
    ok('agent', `running, pid ${status.pid}`),
    ...problems,
    ...checkVault(status, health),
    ...whoami.map(checkLauncher),
    ...checkGate(health, status),
  ];
  return { findings, health };
}
