import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText, writeDurably } from '../../src/home/files';
import type { ProxyApi, ProxySettings } from '../../src/protocol/proxy';
import type { Agent } from '../agent';
import { certificatesIn, systemCertificates } from '../broker/dial';
import { routeTo } from '../broker/route';
import type { Topic } from '../call';
import { administrativeRequest, authorize } from '../pipeline';
import { proxyUrl } from '../proxy/address';
import { none } from './checks';

type TrustFiles = Omit<ProxySettings, 'url'>;

/** A client must go on trusting what the person does, since other hosts show it their own certificates. */
async function writeTrust({ broker, desktop }: Agent, files: TrustFiles): Promise<void> {
  await broker.authority.publish();
  const authority = certificatesIn(broker.authority.file);
  const persons = routeTo(new URL('https://localhost'), desktop.env).authorities.flatMap(certificatesIn);
  const contents = {
    authority,
    extras: [...authority, ...persons],
    bundle: [...authority, ...persons, ...systemCertificates()],
  };
  for (const name of ['authority', 'extras', 'bundle'] as const) {
    const text = `${[...new Set(contents[name])].join('\n')}\n`;
    if (readText(files[name]) !== text) writeDurably(files[name], text, 0o644);
  }
}

export const topic: Topic<keyof ProxyApi> = {
  checks: { 'proxy.start': none, 'proxy.stop': none },
  methods: {
    /** Anyone may ask: the address grants nothing. */
    async 'proxy.start'({ agent }) {
      const file = (name: string): string => join(agent.paths.proxy, name);
      const files = { authority: file('ca.pem'), extras: file('extras.pem'), bundle: file('bundle.pem') };
      // A shell's profile may ask before the vault is unlocked.
      if (agent.store.unlocked || !Object.values(files).every(existsSync)) await writeTrust(agent, files);
      const { port, formerPort } = await agent.broker.proxy.start();
      return { url: proxyUrl(port), ...files, ...(formerPort && { movedFrom: proxyUrl(formerPort) }) };
    },

    async 'proxy.stop'(call) {
      await authorize(administrativeRequest(call, ['proxy', 'stop'], 'closes the proxy for every shell that uses it'));
      return { wasOn: call.agent.broker.proxy.stop() };
    },
  },
};
