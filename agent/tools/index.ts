import { packFor } from '../../src/classify/packs';
import { CwError } from '../../src/diagnostics/error';
import { isGatedOnly } from '../../src/harden/stores';
import type { HelperAnswer, RunnerApi } from '../../src/protocol/runner';
import type { Call } from '../call';
import { github } from './github';
import type { ToolSupport } from './support';

/** Each loads on first use, so the agent starts without them. */
const SUPPORT: Record<string, () => Promise<ToolSupport>> = {
  gh: () => Promise.resolve(github),
  git: () => Promise.resolve(github),
  az: async () => (await import('./az')).az,
  aws: async () => (await import('./aws')).aws,
  kubectl: async () => (await import('./kubectl')).kubectl,
  docker: async () => (await import('./docker')).docker,
  npx: async () => (await import('./npm')).npm,
  ssh: async () => (await import('./ssh')).ssh,
  scp: async () => (await import('./ssh')).ssh,
  sftp: async () => (await import('./ssh')).ssh,
  npm: async () => (await import('./npm')).npm,
};

/** A tool with no credential in the vault is gated, and runs as it is. */
const GATED_ONLY: ToolSupport = { seal: () => Promise.resolve({}) };

export async function supportFor(tool: string): Promise<ToolSupport> {
  if (isGatedOnly(tool)) return GATED_ONLY;
  const pack = Object.hasOwn(SUPPORT, tool) ? undefined : packFor(tool);
  if (pack?.credential) return (await import('./declared')).declaredSupport(pack, pack.credential);
  return (Object.hasOwn(SUPPORT, tool) ? await SUPPORT[tool]?.() : undefined) ?? GATED_ONLY;
}

export async function toolHelper(
  call: Call,
  { tool, args, input }: RunnerApi['helper']['params'],
): Promise<HelperAnswer> {
  const support = await supportFor(tool);
  if (support.helper) return support.helper(call, args, input);
  throw new CwError('CW_USAGE', `${tool} has no credential helper`, 'Tools call it by themselves. See docs/tools.md.');
}
