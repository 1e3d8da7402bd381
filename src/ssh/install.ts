import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { outputOf } from '../common/run-program';
import { tilde } from '../common/user-files';
import { shellQuote } from '../diagnostics/printable';
import { type Block, markedBlock, prependBlock, removeBlocks } from '../harden/blocks';
import { withoutShims } from '../harden/find-tool';
import type { Journal } from '../harden/journal';
import type { HardenContext, HardenReport } from '../harden/types';
import type { HomePaths } from '../home/paths';
import { allSettings, expandHome, plainText, type Setting, settingIn, sshConfig, sshFolder, valuesOf } from './config';
import { isOtherAgent, otherAgentIn, preloadsIn } from './environment';
import { forgetHabits, habitsIn, learn } from './habits';
import { hostName, keysOf, type KnownHost, parseKnownHosts } from './known-hosts';

const MAX_ALIASES = 500;

/** ssh takes the first value of each setting, so this goes first. */
export function agentBlock(paths: HomePaths): Block {
  const path = paths.sshSocket.replace(/["\\]/g, '\\$&').replaceAll('%', '%%');
  return markedBlock(paths, 'ssh', [`IdentityAgent "${path}"`]);
}

/** The person's known hosts, and each alias in their config with the keys of the host that it stands for. */
async function knownHosts(ssh: string, { env }: HardenContext, settings: Setting[]): Promise<KnownHost[]> {
  const files = ['/etc/ssh/ssh_known_hosts', join(sshFolder(env), 'known_hosts')];
  for (const file of valuesOf(settings, 'userknownhostsfile')) files.push(expandHome(file, env));
  const known = [...new Set(files)].flatMap((file) => parseKnownHosts(plainText(file)));
  const aliases: KnownHost[] = [];
  for (const alias of valuesOf(settings, 'host')
    .filter((name) => !/[*?!]/.test(name))
    .slice(0, MAX_ALIASES)) {
    const output = await outputOf(ssh, ['-G', '-F', sshConfig(env), '--', alias], { env: withoutShims(env) });
    const effective = (output ?? '').split('\n').flatMap(settingIn);
    const [keyAlias, host = alias, port] = ['hostkeyalias', 'hostname', 'port'].map(
      (key) => valuesOf(effective, key)[0],
    );
    for (const key of keysOf(known, keyAlias ?? hostName(host, port)))
      aliases.push([hostName(alias), key], [hostName(host, port), key]);
  }
  return [...known, ...aliases];
}

export async function installAgent(
  ssh: string,
  context: HardenContext,
  journal: Journal,
  report: HardenReport,
): Promise<void> {
  const { paths, env, vault } = context;
  const config = sshConfig(env);
  const settings = allSettings(config, env);
  const configuredAgents = valuesOf(settings, 'identityagent')
    .map((value) =>
      expandHome(value, env)
        .replace(/^\$\{?(\w+)\}?/, (_, name: string) => env[name] ?? '')
        .replaceAll('%%', '%'),
    )
    .filter((socket) => isOtherAgent(socket, paths));
  const old = habitsIn(vault);
  const agent = otherAgentIn(env, paths) ?? old.agent;
  const hosts = new Map([...old.hosts, ...(await knownHosts(ssh, context, settings))].map((host) => [`${host}`, host]));
  learn(vault, { hosts: [...hosts.values()], configuredAgents, agent, preloads: preloadsIn(env) });

  const block = agentBlock(paths);
  const outcome = prependBlock(journal, config, block);
  if (outcome === 'changed') report.changes.push(`made CmdWarden the ssh agent in ${tilde(config, env)}`);
  if (outcome === 'read-only')
    report.warnings.push(`${tilde(config, env)} is read-only. Add this as its first line: ${block.lines.join(' ')}`);
  for (const socket of new Set([...configuredAgents, ...(agent ? [agent] : [])].filter(existsSync))) {
    report.warnings.push(
      `The keys of the agent at ${tilde(socket, env)} are served through the gate, but a program can still ask that agent itself.`,
    );
  }
  if (valuesOf(settings, 'controlmaster').some((value) => !/^(no|false)$/i.test(value))) {
    report.warnings.push('Your config has ControlMaster: the real ssh can use a connection of yours while it is open.');
  }
}

export function removeAgent({ paths, env, vault }: HardenContext, journal: Journal, report: HardenReport): void {
  for (const file of removeBlocks(journal, 'ssh', () => agentBlock(paths), { env, ...report }))
    report.changes.push(`removed CmdWarden's agent from ${file}`);
  forgetHabits(vault);
  if (env.SSH_AUTH_SOCK !== paths.sshSocket) return;
  const before = otherAgentIn(env, paths);
  const unset = basename(env.SHELL ?? '') === 'fish' ? 'set -e' : 'unset';
  report.next.push(before ? `export SSH_AUTH_SOCK=${shellQuote(before)}` : `${unset} SSH_AUTH_SOCK`);
}
