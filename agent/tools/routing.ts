import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { rootCertificates } from 'node:tls';
import type { Environment } from '../../src/classify/types';
import { sha256 } from '../../src/common/hash';
import { pinStamp } from '../../src/harden/pin';
import { writeDurably } from '../../src/home/files';
import { platform } from '../../src/platform';
import { isWindows } from '../../src/platform/choose';
import { certificatesIn } from '../broker/dial';
import { PROXY_VARIABLES } from '../broker/route';
import type { Run } from '../runs/runs';
import { channelPort } from './channel';
import type { Service } from './service';

/** Hands a run's traffic to `service`, and gives the proxy address that leads there. */
export async function routeThroughBroker(run: Run, service: Service): Promise<string> {
  const { agent } = run.request.call;
  run.service = service;
  const [port] = await Promise.all([channelPort(agent), agent.broker.authority.publish()]);
  return `http://cw:${run.placeholder}@127.0.0.1:${port}`;
}

/** For a tool that reads the usual variables. The broker applies the caller's own to what it only passes on. */
export function proxyVariables(proxy: string): Environment {
  const proxies = PROXY_VARIABLES.map((name) => [name, /^all/i.test(name) ? undefined : proxy] as const);
  return { ...Object.fromEntries(proxies), NO_PROXY: undefined, no_proxy: undefined };
}

/** The CA files that a tool trusts, given the one that its settings name. */
export function trustedBy(own: string | undefined): string[] {
  return own ? [own] : platform.authorityBundles.filter(existsSync).slice(0, 1);
}

/** One file with the broker's CA and those of `files`, which hosts that are not opened still need. */
export function bundleWithBroker({ request: { call } }: Run, files: (string | undefined)[]): string {
  const { file, folder } = call.agent.broker.authority;
  const sources = [file, ...files.flatMap((each) => (each ? [resolve(call.cwd, each)] : []))];
  const name = sha256(sources.map(pinStamp).join()).slice(0, 16);
  const bundle = join(folder, '..', 'bundles', `${name}.pem`);
  // Windows has no file of the usual CAs.
  const usual = isWindows && sources.length === 1 ? rootCertificates : [];
  if (!existsSync(bundle)) writeDurably(bundle, `${[...sources.flatMap(certificatesIn), ...usual].join('\n')}\n`);
  return bundle;
}
