import { packFor, packNames } from '../classify/packs';
import { CwError } from '../diagnostics/error';
import type { HomePaths } from '../home/paths';
import { loadPacksAsFound } from '../packs/kept';
import { isWindows } from '../platform/choose';
import type { StockStore } from './types';

const STORES: Record<string, () => Promise<StockStore>> = {
  gh: async () => (await import('../logins/gh-store')).ghStore,
  git: async () => (await import('../logins/git-store')).gitStore,
  az: async () => (await import('../logins/az-store')).azStore,
  aws: async () => (await import('../logins/aws-store')).awsStore,
  kubectl: async () => (await import('../logins/kube-store')).kubeStore,
  docker: async () => (await import('../logins/docker-store')).dockerStore,
  npm: async () => (await import('../logins/npm-store')).npmStore,
  ssh: async () => (await import('../ssh/store')).sshStore,
};

/** On Windows az encrypts its token files itself, so they stay there. */
export const isGatedOnly = (tool: string): boolean => isWindows && tool === 'az';

export async function storeOf(tool: string): Promise<StockStore | undefined> {
  if (isGatedOnly(tool)) return undefined;
  if (Object.hasOwn(STORES, tool)) return STORES[tool]?.();
  const credential = packFor(tool)?.credential;
  return credential && (await import('../packs/stock')).declaredStore(tool, credential);
}

/** The tools once each, in the order of their packs, so that git can use what gh found. */
export function checkedTools(tools: string[], unopened?: HomePaths): string[] {
  if (unopened) loadPacksAsFound(unopened);
  const known = packNames();
  const unknown = tools.find((tool) => !known.includes(tool));
  const fix = `Name one or more of: ${known.join(', ')}. \`cw pack new TOOL\` drafts a pack for another.`;
  if (tools.length === 0) throw new CwError('CW_USAGE', 'no tool was named', fix);
  if (unknown !== undefined) throw new CwError('CW_USAGE', `there is no pack for ${unknown}`, fix);
  return known.filter((tool) => tools.includes(tool));
}
