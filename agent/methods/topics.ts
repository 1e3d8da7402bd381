import type { Call } from '../call';
import type { Check } from './checks';

export interface LoadedTopic {
  methods: Record<string, (call: Call, params: never) => unknown>;
  checks: Record<string, Check>;
}

/** Methods named `TOPIC.verb`. Each topic loads on first use, so the agent starts without them. */
export const TOPICS: Record<string, () => Promise<{ topic: LoadedTopic }>> = {
  hook: () => import('./hook'),
  mcp: () => import('./mcp'),
  guard: () => import('./guard'),
  inject: () => import('./inject'),
  console: () => import('./console'),
  passkeys: () => import('./passkeys'),
  autostart: () => import('./autostart'),
  canary: () => import('./canary'),
  proxy: () => import('./proxy'),
  setup: () => import('./setup'),
  secrets: () => import('./secrets'),
  env: () => import('./env'),
  backup: () => import('./backup'),
  team: () => import('./team'),
  pack: () => import('./pack'),
  accounts: () => import('./accounts'),
  slots: () => import('./slots'),
};
