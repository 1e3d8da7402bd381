import { join } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { shellQuote } from '../../src/diagnostics/printable';
import { isWindows } from '../../src/platform/choose';
import type { Agent } from '../agent';
import { PROXY_USERS } from '../broker/git-channel';
import { bypassesProxy, PROXY_VARIABLES } from '../broker/route';
import { gitOrigins, isHosted } from './hosts';
import type { Run } from './runs';

/** For use between single quotes. */
const escaped = (text: string): string => text.replaceAll("'", "'\\''");
const under = (section: string, settings: string[]): string => `'${section}.${settings.join(`' '${section}.`)}'`;

/** Sends git's traffic for each host with a login through the broker, and leaves all other traffic as it was. */
export async function sealGit(agent: Agent, run: Run): Promise<Environment> {
  const { env } = run;
  const origins = new Set(agent.store.unlocked?.logins().flatMap(gitOrigins));
  // gh gives git the caller's own token for the host that it works on.
  const ownHost = (env.GH_HOST || 'github.com').toLowerCase();
  if (run.ownTokens[isHosted(ownHost) ? 'hosted' : 'enterprise'] && !ownHost.endsWith('.localhost')) {
    origins.add(`https://${ownHost}`);
  }
  if (origins.size === 0) return {};
  run.routed = origins;
  const { port, caFile, caFolder } = await agent.broker.openGitChannel();
  const proxyAs = (user: string): string => `http://${user}:${run.placeholder}@127.0.0.1:${port}`;
  const helper = `!${shellQuote(join(agent.paths.bin, 'git-credential-cmdwarden'))}`;

  // At the URL's scope, since a repository's own setting there beats any general one.
  const http = [
    `proxy=${proxyAs(PROXY_USERS.opened)}`,
    'proxyAuthMethod=basic',
    `sslCAInfo=${caFile}`,
    `sslCAPath=${caFolder}`,
    // Schannel would ignore the CA file, and look for a revocation list that the CA does not have.
    ...(isWindows ? ['schannelUseSSLCAInfo=true', 'schannelCheckRevoke=false'] : []),
  ].map(escaped);
  const credential = ['helper=', `helper=${escaped(helper)}`];
  const scoped = [...origins]
    .map(escaped)
    .map((url) => `${under(`http.${url}`, http)} ${under(`credential.${url}`, credential)}`);
  // git would hand the proxy's password to the person's own helper to keep.
  const config = [`credential.http://127.0.0.1:${port}.helper=`];

  // These variables beat any config, so they become general config, which the scoped entries beat.
  const changes = withoutBypass(env, origins, proxyAs(PROXY_USERS.relayed));
  for (const [name, key] of Object.entries({
    GIT_SSL_CAINFO: 'sslCAInfo',
    GIT_HTTP_PROXY_AUTHMETHOD: 'proxyAuthMethod',
  })) {
    if (env[name] === undefined) continue;
    config.push(`http.${key}=${env[name]}`);
    changes[name] = undefined;
  }
  const quoted = config.map((entry) => `'${escaped(entry)}'`);
  return { ...changes, GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS ?? [], scoped, quoted].flat().join(' ') };
}

/**
 * curl skips even a configured proxy for a host in NO_PROXY, so such entries go. They may have covered other hosts,
 * which must not now meet the caller's proxy: the broker takes its place and relays by the caller's own settings.
 */
export function withoutBypass(env: Environment, origins: Set<string>, relay: string): Environment {
  const changes: Environment = {};
  for (const name of ['NO_PROXY', 'no_proxy']) {
    const kept = env[name] ? withoutOrigins(env[name], [...origins]) : undefined;
    if (kept !== undefined) changes[name] = kept;
  }
  if (Object.keys(changes).length > 0) for (const name of PROXY_VARIABLES) if (env[name]) changes[name] = relay;
  return changes;
}

let lastList: { key: string; kept: string | undefined } | undefined;

/** Undefined when no entry covers one of them. Nearly every command asks the same as the one before. */
function withoutOrigins(list: string, origins: string[]): string | undefined {
  const key = JSON.stringify([list, origins]);
  if (lastList?.key !== key) {
    const urls = origins.map((origin) => new URL(origin));
    const entries = list.split(/[\s,]+/);
    const kept = entries.filter((entry) => !urls.some((url) => bypassesProxy(entry, url)));
    lastList = { key, kept: kept.length < entries.length ? kept.join(',') : undefined };
  }
  return lastList.kept;
}
