import { lastValue } from '../parse';
import type { Invocation } from '../types';
import { configReader, jsonMapping, mappingsOf, textOf } from './config-file';
import { hostOf, sole } from './declared';
import type { ToolContext } from './tool-context';

const IN_RESOURCE_ID = /\/subscriptions\/([^/?\s{]+)/gi;

const readSubscriptions = configReader((text) =>
  mappingsOf(jsonMapping(text).subscriptions).map(({ id, name, isDefault }) => ({
    id: textOf(id),
    name: textOf(name),
    isDefault: isDefault === true,
  })),
);

export function azContext(invocation: Invocation): ToolContext {
  const { AZURE_CONFIG_DIR, HOME = '' } = invocation.env;
  return {
    /** The subscription goes by its name, however the command spells it. */
    async target(parsed) {
      const known =
        (await readSubscriptions(invocation, AZURE_CONFIG_DIR || `${HOME}/.azure`, 'azureProfile.json')) ?? [];
      const nameOf = (typed: string): string | undefined => {
        const found = known.find(({ id, name }) =>
          [id, name].some((each) => each?.toLowerCase() === typed.toLowerCase()),
        );
        return typed.startsWith('@') ? undefined : (found?.name ?? typed);
      };
      const inIds = parsed.args.flatMap((arg) => [...arg.matchAll(IN_RESOURCE_ID)].map(([, id = '']) => id));
      const url = lastValue(parsed, 'url');
      const selected = lastValue(parsed, 'subscription') ?? known.find(({ isDefault }) => isDefault)?.name;
      const ids = [...(parsed.flags.get('ids') ?? []), ...(parsed.flags.get('scope') ?? [])];
      if (ids.some((id) => id.startsWith('@'))) return { profile: '*' };
      const named = url || ids.length > 0 ? inIds : [];
      const all = named.length > 0 ? named : [...inIds, selected ?? '@'];
      return { profile: sole(all.map(nameOf)) ?? '*', host: url?.includes('://') ? hostOf(url) : undefined };
    },
  };
}
