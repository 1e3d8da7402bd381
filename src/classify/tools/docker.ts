import { sha256 } from '../../common/hash';
import type { Verdict } from '../classes';
import type { Parsed } from '../parse';
import type { Invocation, Target } from '../types';
import { configReader, jsonMapping, mappingOf, textOf } from './config-file';
import { hostOf, sole } from './declared';
import type { ToolContext } from './tool-context';

const HUB = 'docker.io';
const BAKE_FILES = ['compose', 'docker-compose']
  .flatMap((name) => [`${name}.yaml`, `${name}.yml`])
  .concat(['docker-bake', 'docker-bake.override'].flatMap((name) => [`${name}.json`, `${name}.hcl`]));

const OTHER_MACHINE = /^(?!(unix|npipe|fd):|(tcp:\/\/)?(localhost|127\.[\d.]+|\[::1\])?(:\d+)?\/?$)/;
const NEEDS_NO_DAEMON = /^(context|completion|help)$/;
const ONLY_LOOKS = /^(ps|ls|images|logs|inspect|info|version|stats|top|events|history|diff|port|df|config|show)$/;

const readDaemon = configReader((text) => textOf(mappingOf(mappingOf(jsonMapping(text).Endpoints).docker).Host));
const readCurrentContext = configReader((text) => textOf(jsonMapping(text).currentContext) ?? 'default');
const mayPush = configReader((text) =>
  /\btype"?\s*[=:]\s*"?registry|\bpush"?\s*[=:]\s*"?(?!false)[^\s"]|cache[-_]to/i.test(text),
);

export function dockerContext(invocation: Invocation): ToolContext {
  return {
    floor: async (parsed) => (await bakeFloor(invocation, parsed)) ?? remoteFloor(invocation, parsed),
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

const given = ({ globals }: Parsed, flag: string): string | undefined =>
  globals.findLast(({ name }) => name === flag)?.value;
const folderOf = ({ env }: Invocation, parsed: Parsed): string =>
  given(parsed, 'config') || env.DOCKER_CONFIG || `${env.HOME ?? ''}/.docker`;

async function daemonOf(invocation: Invocation, parsed: Parsed): Promise<string | undefined> {
  const context = await contextOf(invocation, parsed);
  if (context === undefined || context === 'default') return given(parsed, 'host') || invocation.env.DOCKER_HOST;
  const id = sha256(context);
  return readDaemon(invocation, folderOf(invocation, parsed), `contexts/meta/${id}/meta.json`);
}

/** A daemon on another machine is a service, whether a flag, a variable or the current context leads there. */
async function remoteFloor(invocation: Invocation, parsed: Parsed): Promise<Verdict | undefined> {
  if (NEEDS_NO_DAEMON.test(parsed.command.path[0] ?? '')) return undefined;
  const daemon = await daemonOf(invocation, parsed);
  if (!daemon || !OTHER_MACHINE.test(daemon)) return undefined;
  return ONLY_LOOKS.test(parsed.command.path.at(-1) ?? '')
    ? { class: 'read', why: 'asks the daemon of another machine' }
    : { class: 'write', why: 'acts on the daemon of another machine' };
}

async function contextOf(invocation: Invocation, parsed: Parsed): Promise<string | undefined> {
  const { DOCKER_HOST, DOCKER_CONTEXT } = invocation.env;
  const named = given(parsed, 'context') || (given(parsed, 'host') || DOCKER_HOST ? 'default' : DOCKER_CONTEXT);
  return named || readCurrentContext(invocation, folderOf(invocation, parsed), 'config.json');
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

/** Docker Hub has several names, and is meant where none is given. */
export function hubOr(host: string | undefined): string {
  return !host || /^(index|registry-1)\.docker\.io$/.test(host) ? HUB : host.replace(/:443$/, '');
}
