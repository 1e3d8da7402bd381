import type { Verdict } from '../classes';
import type { Parsed } from '../parse';
import type { Invocation, Target } from '../types';
import { configReader, jsonMapping, textOf } from './config-file';
import { hostOf, sole } from './declared';
import type { ToolContext } from './tool-context';

const HUB = 'docker.io';
const BAKE_FILES = ['compose', 'docker-compose']
  .flatMap((name) => [`${name}.yaml`, `${name}.yml`])
  .concat(['docker-bake', 'docker-bake.override'].flatMap((name) => [`${name}.json`, `${name}.hcl`]));

const readCurrentContext = configReader((text) => textOf(jsonMapping(text).currentContext) ?? 'default');
const mayPush = configReader((text) =>
  /\btype"?\s*[=:]\s*"?registry|\bpush"?\s*[=:]\s*"?(?!false)[^\s"]|cache[-_]to/i.test(text),
);

export function dockerContext(invocation: Invocation): ToolContext {
  return {
    floor: (parsed) => bakeFloor(invocation, parsed),
    target: async (parsed) => ({ ...registryOf(parsed), context: await contextOf(invocation, parsed) }),
  };
}

async function bakeFloor(invocation: Invocation, { command, flags, operands }: Parsed): Promise<Verdict | undefined> {
  if (command.path.at(-1) !== 'bake' || flags.has('print') || flags.has('list')) return undefined;
  const verdict: Verdict = { class: 'write', why: 'its bake file may push to a registry' };
  if (operands.some((operand) => /:\/\/|@/.test(operand)) || invocation.env.BUILDX_BAKE_FILE) return verdict;
  for (const file of flags.get('file') ?? BAKE_FILES) {
    if (file === '-' || (await mayPush(invocation, file)) !== false) return verdict;
  }
  return undefined;
}

async function contextOf(invocation: Invocation, { globals }: Parsed): Promise<string | undefined> {
  const { DOCKER_HOST, DOCKER_CONTEXT, DOCKER_CONFIG, HOME = '' } = invocation.env;
  const given = (flag: string): string | undefined => globals.findLast(({ name }) => name === flag)?.value;
  const named = given('context') || (given('host') || DOCKER_HOST ? 'default' : DOCKER_CONTEXT);
  return named || readCurrentContext(invocation, given('config') || DOCKER_CONFIG || `${HOME}/.docker`, 'config.json');
}

function registryOf({ command, operands, flags }: Parsed): Target {
  const { operand, flag = '' } = command.target;
  if (['login', 'logout'].includes(command.path[0] ?? '')) return { host: hubOr(hostOf(operands[0])) };
  // These may name other registries than the tags do.
  if (flags.has('output') || flags.has('cache-to')) return {};
  const images = (flags.get(flag) ?? (operand === undefined ? [] : operands.slice(operand, operand + 1))).map(imageOf);
  const host = sole(images.map((image) => image.host));
  return { host, repo: host && sole(images.map((image) => image.repo)) };
}

function imageOf(reference: string): Target {
  const [, registry, path = ''] = /^(?:([^/]*[.:A-Z][^/]*|localhost)\/)?([^:@]*)/.exec(reference) ?? [];
  const host = hubOr(registry?.toLowerCase());
  return { host, repo: host === HUB && !path.includes('/') ? `library/${path}` : path };
}

function hubOr(host: string | undefined): string {
  return !host || /^(index|registry-1)\.docker\.io$/.test(host) ? HUB : host.replace(/:443$/, '');
}
