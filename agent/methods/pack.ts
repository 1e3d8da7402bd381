import { isDeepStrictEqual } from 'node:util';
import type { Pack } from '../../src/classify/pack-format';
import { isBuiltIn, packFor, packNames } from '../../src/classify/packs';
import { sha256 } from '../../src/common/hash';
import { CwError } from '../../src/diagnostics/error';
import { syncLaunchFile } from '../../src/harden/runtime';
import { checkedPack } from '../../src/packs/check';
import { sealedPacks, sealPacks } from '../../src/packs/kept';
import type { PackApi, PackSummary } from '../../src/protocol/pack';
import type { Agent } from '../agent';
import type { Topic } from '../call';
import { administrativeRequest, authorize } from '../pipeline';
import { oneAtATime } from '../tools/turns';
import { none, shape, text } from './checks';

const isHardened = ({ store }: Agent, tool: string): boolean => Object.hasOwn(store.policy.pins, tool);

function summaryOf(agent: Agent, tool: string): PackSummary {
  const builtIn = isBuiltIn(tool);
  return {
    tool,
    builtIn,
    hardened: isHardened(agent, tool),
    hosts: builtIn ? [] : (packFor(tool)?.credential?.hosts ?? []),
  };
}

/** Without its old pack, `cw unharden` could not put a token back where it came from. */
function assertRestorable(agent: Agent, tool: string, pack?: Pack): void {
  const holdsLogin = agent.store.vault.logins().some((login) => login.tool === tool);
  const staysPut = isDeepStrictEqual(pack?.credential?.stock?.key, packFor(tool)?.credential?.stock?.key);
  const keepsStore = !holdsLogin || (pack?.credential && staysPut);
  if (!isHardened(agent, tool) || (pack && keepsStore)) return;
  throw new CwError('CW_USAGE', `${tool} is hardened with the pack that it has`, `Run \`cw unharden ${tool}\` first.`);
}

/** Whether it had a pack before. */
function replace(agent: Agent, tool: string, pack?: Pack): Promise<boolean> {
  return oneAtATime(() => {
    const { paths, store } = agent;
    assertRestorable(agent, tool, pack);
    const before = sealedPacks(store.vault);
    const others = before.filter((each) => each.tool !== tool);
    sealPacks(paths, store.vault, pack ? [...others, pack] : others);
    if (isHardened(agent, tool)) syncLaunchFile(paths, store.policy.pins);
    return others.length < before.length;
  });
}

function whatItDoes({ tool, credential }: Pack): string {
  const from = credential?.stock ? `from ${credential.stock.files.join(', ')} ` : '';
  const where = credential?.route === 'none' ? `to ${tool} itself` : `to ${credential?.hosts.join(', ')}`;
  return `decides the class of every ${tool} command${credential ? `, and lets a token ${from}go ${where}` : ''}`;
}

export const topic: Topic<keyof PackApi> = {
  checks: { 'pack.add': shape({ file: text, text }), 'pack.remove': shape({ tool: text }), 'pack.list': none },
  methods: {
    async 'pack.add'(call, params) {
      const pack = checkedPack(params.file, params.text);
      assertRestorable(call.agent, pack.tool, pack);
      // An approval is bound to the arguments, so they name the content.
      const digest = sha256(params.text);
      await authorize(administrativeRequest(call, ['pack', 'add', params.file, `sha256:${digest}`], whatItDoes(pack)));
      const replaced = await replace(call.agent, pack.tool, pack);
      return { ...summaryOf(call.agent, pack.tool), replaced };
    },

    async 'pack.remove'(call, { tool }) {
      if (!sealedPacks(call.agent.store.vault).some((pack) => pack.tool === tool)) {
        throw new CwError('CW_USAGE', `you have added no pack for ${tool}`, 'See `cw pack list`.');
      }
      assertRestorable(call.agent, tool);
      await authorize(administrativeRequest(call, ['pack', 'remove', tool], `forgets what the commands of ${tool} do`));
      await replace(call.agent, tool);
      return { tool };
    },

    'pack.list': ({ agent }) => packNames().map((tool) => summaryOf(agent, tool)),
  },
};
