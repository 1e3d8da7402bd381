import { isBuiltIn } from '../classify/packs';
import { call } from '../cli/client';
import { FIXES } from '../diagnostics/codes';
import { CwError } from '../diagnostics/error';
import { positionsIn } from '../env/text-file';
import type { HomePaths } from '../home/paths';
import { stepsOf } from '../hook/shell-line';
import { isWithin } from '../platform/confinement/paths';
import { findSecrets } from '../scan/find-secrets';
import { replaceFound } from '../secrets/finder';
import { maskFor, referencedName, referenceTo } from '../secrets/reference';
import type { ListedSecret } from '../secrets/types';

const MAX_FINDINGS = 200;
const MAX_COMMANDS = 50;

/** The gated commands in a shell line, as the gate would decide each now. */
export async function explainLine(paths: HomePaths, line: string): Promise<object> {
  const hardened = (await call(paths, 'mcp.standing', {})).tools.map(({ tool }) => tool);
  const steps = stepsOf(line, process.cwd(), {}).filter(({ name }) => name);
  if (steps.length === 0) throw new CwError('CW_USAGE', 'the line holds no whole command', 'Check its quotes.');
  if (steps.length > MAX_COMMANDS) throw new CwError('CW_LIMIT', `the line has over ${MAX_COMMANDS} commands`);
  const isKnown = (name: string): boolean => isBuiltIn(name) || hardened.includes(name);
  const known = steps.filter(({ name }) => isKnown(name)).map(({ name, args }) => [name, ...args]);
  const explained = await call(paths, 'explain', { commands: known });
  return {
    commands: explained.map(({ tool, command, class: commandClass, decision, why, because, target }) => ({
      command: [tool, ...command].join(' '),
      class: commandClass,
      decision,
      why,
      because,
      target,
      hardened: hardened.includes(tool),
    })),
    notGated: [...new Set(steps.map(({ name }) => name).filter((name) => !isKnown(name)))],
  };
}

/** The secret that each name means in the server's folder. The nearest project has the longest path. */
export async function secretsHere(paths: HomePaths): Promise<ListedSecret[]> {
  const all = await call(paths, 'secrets.list', {});
  const here = all
    .filter(({ project }) => !project || isWithin(process.cwd(), project))
    .sort((one, other) => (one.project ?? '').length - (other.project ?? '').length);
  return [...new Map(here.map((secret) => [secret.name, secret])).values()];
}

export async function describeSecret(paths: HomePaths, typed: string): Promise<object> {
  const name = referencedName(typed) ?? referencedName(process.env[typed] ?? '') ?? typed;
  const secret = (await secretsHere(paths)).find((each) => each.name === name);
  if (!secret) {
    const fix = 'list_secrets gives the names, and the person adds one with `cw save NAME`.';
    throw new CwError('CW_NO_SECRET', 'no secret has that name in this folder', fix);
  }
  const reference = referenceTo(name);
  const byProxy = ` Or send ${reference} in its place to ${secret.hosts.join(', ')}, through the proxy of \`cw proxy env\`.`;
  const use = `Name it in run_with_secrets, or run \`cw inject +${name} -- COMMAND\`.`;
  return { ...secret, reference, use: use + (secret.hosts.length > 0 ? byProxy : '') };
}

export async function lastDenial(paths: HomePaths): Promise<object> {
  const { key } = await call(paths, 'whoami', {});
  const [row] = await call(paths, 'audit', { launcher: key, decision: 'deny', limit: 1 });
  if (!row) return { denied: false };
  const { time, tool, args, class: commandClass, code, why, by, request } = row;
  const fix = code && FIXES[code];
  return { denied: true, time, command: [tool, ...args], class: commandClass, code, why, by, request, fix };
}

/** Says where the secrets are and of what kind, and gives the text without them. */
export async function scanText(paths: HomePaths, text: string): Promise<object> {
  const [stored = []] = await call(paths, 'mcp.find', { texts: [text] });
  const found = [
    ...stored.map((value) => ({ ...value, what: 'a value in the vault' })),
    ...findSecrets(text, { eager: true }),
  ].sort((one, other) => one.start - other.start || other.end - one.end);
  let covered = 0;
  const distinct = found.filter(({ end }) => end > covered && (covered = end));
  const positionOf = positionsIn(text);
  const findings = distinct
    .slice(0, MAX_FINDINGS)
    .map(({ what, name, start }) => ({ what, name, ...positionOf(start) }));
  return {
    count: distinct.length,
    findings,
    masked: found.length > 0 ? replaceFound(text, found, maskFor) : undefined,
  };
}
