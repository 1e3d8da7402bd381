import { delimiter } from 'node:path';
import type { Verdict } from '../classes';
import type { Pack } from '../pack-format';
import { lastValue, parse, type Parsed } from '../parse';
import type { Invocation, Target } from '../types';
import { configReader, mappingOf, mappingsOf, textOf, yamlMapping } from './config-file';
import { hostOf } from './declared';
import type { ToolContext } from './tool-context';

const readKubeconfig = configReader(async (text) => {
  const all = await yamlMapping(text);
  const index = (kind: string, field: string): Map<unknown, string | undefined> =>
    new Map(mappingsOf(all[`${kind}s`]).map((entry) => [entry.name, textOf(mappingOf(entry[kind])[field])]));
  return {
    current: textOf(all['current-context']),
    clusters: index('context', 'cluster'),
    servers: index('cluster', 'server'),
  };
});

const readDefaults = configReader(async (text) => {
  const { defaults, overrides } = await yamlMapping(text);
  return [...mappingsOf(defaults), ...mappingsOf(overrides)].map(({ command, options, flags }) => ({
    command: textOf(command)?.trim().split(/\s+/) ?? [],
    options: [...mappingsOf(options), ...mappingsOf(flags)],
  }));
});

/** Escapes could spell the kind, so they count too. */
const mayNameSecret = configReader((text) =>
  /\bkind["']?\s*:(?!\s*["']?(?!Secret)\w+["']?\s*([,}#]|$))|\\[ux]/im.test(text),
);

export function kubectlContext(pack: Pack, invocation: Invocation): ToolContext {
  return {
    withDefaults: (parsed) => withDefaults(pack, invocation, parsed),
    floor: (parsed) => printedManifests(invocation, parsed),
    target: (parsed) => targetOf(invocation, parsed),
  };
}

/** kuberc gives commands default flags. Some versions ignore it, so a default never makes a run a dry one. */
async function withDefaults(pack: Pack, invocation: Invocation, parsed: Parsed): Promise<Parsed> {
  const { KUBERC, HOME = '' } = invocation.env;
  if (KUBERC === 'off') return parsed;
  const all = await readDefaults(invocation, lastValue(parsed, 'kuberc') || KUBERC || `${HOME}/.kube/kuberc`);
  if (!all) return parsed.command.data.class === 'local' ? parsed : { ...parsed, problem: 'its kuberc cannot be read' };
  const added = all
    .filter(({ command }) => parse(pack, command).command === parsed.command)
    .flatMap(({ options }) => options)
    .filter(({ name }) => !['dry-run', 'help', 'client'].includes(String(name)) && !parsed.flags.has(String(name)))
    .map((option) => `--${String(option.name)}=${String(option.default)}`);
  return added.length > 0 ? parse(pack, [...added, ...parsed.args]) : parsed;
}

/** With an output format, a command prints the live objects that its manifests name. */
async function printedManifests(invocation: Invocation, parsed: Parsed): Promise<Verdict | undefined> {
  const { flags, command } = parsed;
  const prints = flags.has('template') || !/^(name|wide|)$/.test(lastValue(parsed, 'output') ?? '');
  const isLive = command.path[0] !== 'create' && !flags.has('local');
  if (!(prints && isLive) && command.path.at(-1) !== 'view-last-applied') return undefined;
  const untold: Verdict = { class: 'unknown', why: 'prints objects that may be secrets' };
  if (flags.has('kustomize')) return untold;
  for (const file of flags.get('filename')?.flatMap((list) => list.split(',')) ?? []) {
    const found = /^-$|:\/\/|[*?["]|^\/(dev|proc)\//.test(file) ? undefined : await mayNameSecret(invocation, file);
    if (found !== false) return found ? { class: 'reveal', why: 'prints a secret that a manifest names' } : untold;
  }
  return undefined;
}

async function targetOf(invocation: Invocation, parsed: Parsed): Promise<Target> {
  const { KUBECONFIG, HOME = '' } = invocation.env;
  const named = lastValue(parsed, 'kubeconfig');
  const files = named ? [named] : (KUBECONFIG || `${HOME}/.kube/config`).split(delimiter).filter(Boolean);
  const configs = await Promise.all(files.map((file) => readKubeconfig(invocation, file)));
  const first = (pick: (config: (typeof configs)[number]) => string | undefined): string | undefined =>
    configs.map(pick).find(Boolean);
  const context = lastValue(parsed, 'context') || first((config) => config?.current);
  const cluster = lastValue(parsed, 'cluster') || first((config) => config?.clusters.get(context));
  const server = lastValue(parsed, 'server') || first((config) => config?.servers.get(cluster));
  // With these, a command borrows a context's name and acts elsewhere.
  const isOverridden = ['cluster', 'server', 'user'].some((flag) => lastValue(parsed, flag));
  return { context: isOverridden || (!context && configs.includes(undefined)) ? '*' : context, host: hostOf(server) };
}
