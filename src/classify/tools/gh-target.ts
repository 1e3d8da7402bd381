import { attempt } from '../../diagnostics/error';
import { readCloneCached } from '../../git/clone-cache';
import { type Clone, readClone } from '../../git/config';
import { defaultBranchOf } from '../../git/refs';
import { parseRemoteUrl, type RemoteAddress } from '../../git/remote-url';
import { fetchUrl, remoteNames } from '../../git/remotes';
import type { Pack } from '../pack-format';
import { lastValue, type Parsed } from '../parse';
import { movedRefs, namedRepository, reachesFurther } from '../target-data';
import type { Classification, Invocation, Target } from '../types';
import { classifyApiCall, isApiCall } from './gh-api';
import { readGhHosts } from './gh-config';

interface Call {
  pack: Pack;
  invocation: Invocation;
  git: string | undefined;
}

const PUBLIC_HOST = 'github.com';
/** The order in which gh prefers remotes, the best last. */
const PREFERRED_REMOTES = ['origin', 'github', 'upstream'];
const REPOSITORY_PLACEHOLDER = /\{(owner|repo)\}|:(owner|repo)\b/g;

export async function ghTarget(call: Call, parsed: Parsed, classification: Classification): Promise<Target> {
  const { env } = call.invocation;
  const hosts = await readGhHosts(call.invocation);
  const defaultHost = env.GH_HOST || (hosts.length === 1 && hosts[0]) || PUBLIC_HOST;
  const host = serviceHost(lastValue(parsed, 'hostname') || defaultHost);
  const read = classification.class === 'read' ? readCloneCached : readClone;
  let clone: Promise<Clone | undefined> | undefined;
  const cloneHere = (): Promise<Clone | undefined> => (clone ??= read(call.git, call.invocation));
  const select = async (name: string | undefined): Promise<Target> =>
    name ? repositoryNamed(name, host) : folderRepository(await cloneHere(), call.invocation, [...hosts, PUBLIC_HOST]);

  if (parsed.unknownWord !== undefined || parsed.problem || parsed.exits) return {};
  if (isApiCall(call.pack, parsed)) return apiTarget(call.pack, parsed, host, () => select(env.GH_REPO));
  const { repo: source = 'none', urls } = parsed.command.target;
  if (source === 'none') return { host };

  const selected = source === 'selected' ? env.GH_REPO : undefined;
  const names = parsed.operands.length > 0 && urls ? parsed.operands.map(repositoryOfUrl) : [undefined];
  const [first = {}, ...others] = await Promise.all(
    [...new Set(names)].map((name) => select(name ?? namedRepository(parsed) ?? selected)),
  );
  const current = parsed.command.target.refsDefault && (await cloneHere())?.branch;
  const branches = classification.class === 'read' ? undefined : movedRefs(parsed, current);
  const single =
    !reachesFurther(parsed) && others.every((other) => other.host === first.host && other.repo === first.repo);
  return { ...(single ? { host, ...first } : { host: first.host ?? host }), ...(branches && { branches }) };
}

async function apiTarget(pack: Pack, parsed: Parsed, host: string, base: () => Promise<Target>): Promise<Target> {
  const { repo: typed, branches } = await classifyApiCall(pack, parsed);
  const endpoint = parsed.operands[0] ?? '';
  const address = endpoint.includes('://') ? attempt(() => serviceHost(new URL(endpoint).host)) : host;
  let repo = typed;
  if (typed?.match(REPOSITORY_PLACEHOLDER)) {
    const [owner, name] = (await base()).repo?.split('/') ?? [];
    repo = owner && name && typed.replace(REPOSITORY_PLACEHOLDER, (part) => (part.includes('owner') ? owner : name));
  }
  return { ...(address && { host: address }), ...(repo && { repo }), ...(branches && { branches }) };
}

/** The host that a login belongs to, for the names that its API and uploads answer on. */
function serviceHost(host: string): string {
  return host
    .toLowerCase()
    .replace(/:443$/, '')
    .replace(/^(?:api|uploads|www)\.(github\.com|github\.localhost|[^.]+\.ghe\.com)$/, '$1');
}

function repositoryOfUrl(operand: string): string | undefined {
  return /^https?:\/\/[^/]+\/[^/]+\/[^/]+/i.exec(operand)?.[0];
}

/** `[HOST/]OWNER/REPO` or an address. A bare name belongs to whoever is logged in, which cannot be told here. */
function repositoryNamed(name: string, defaultHost: string): Target {
  const parts = name.split('/');
  const isAddress = /^(git@|[a-z+]+:\/\/)/i.test(name);
  const address = parseRemoteUrl(isAddress ? name : `https://${parts.length < 3 ? `${defaultHost}/` : ''}${name}`);
  if (!address) return {};
  const host = serviceHost(address.host);
  return address.repo.split('/').length === 2 ? { host, repo: address.repo } : { host };
}

function folderRepository(clone: Clone | undefined, invocation: Invocation, knownHosts: string[]): Target {
  if (!clone) return {};
  const only = invocation.env.GH_HOST && serviceHost(invocation.env.GH_HOST);
  const remotes = rankedRemotes(clone);
  const usable = remotes.filter(({ host }) => (only ? host === only : knownHosts.includes(host)));
  const chosen = usable[0] ?? (only ? undefined : remotes[0]);
  if (!chosen) return {};
  // A better remote on a host not known here may be an ssh alias, or have its login in the vault, and so be gh's choice.
  if (!only && chosen.repo !== remotes[0]?.repo) return { host: chosen.host };
  const { host, repo, defaultBranch } = chosen;
  return { host, repo, ...(defaultBranch && { defaultBranch }) };
}

function rankedRemotes(clone: Clone): (RemoteAddress & { defaultBranch?: string })[] {
  const resolution = (name: string): string | undefined => clone.config.last(`remote.${name}.gh-resolved`);
  const rank = (name: string): number => PREFERRED_REMOTES.indexOf(name.toLowerCase()) + (resolution(name) ? 10 : 0);
  return remoteNames(clone.config)
    .sort()
    .sort((first, second) => rank(second) - rank(first))
    .flatMap((name) => {
      const address = parseRemoteUrl(fetchUrl(clone.config, name));
      if (!address) return [];
      const host = serviceHost(address.host);
      const resolved = resolution(name) ?? 'base';
      if (resolved === 'base') return [{ host, repo: address.repo, defaultBranch: defaultBranchOf(clone, name) }];
      return [{ host, repo: resolved.toLowerCase().split('/').slice(-2).join('/') }];
    });
}
