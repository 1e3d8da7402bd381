import { levelOf } from './decide';
import { type Level, LEVELS, type Policy } from './types';

/** Whether `cw policy set` would leave any tool at a higher level than it has now. */
export function raisesLevel(policy: Policy, launcher: string, tool: string, level: Level): boolean {
  const { kind = null, levels = {} } = policy.launchers[launcher] ?? {};
  const changed = tool === '*' ? ['*', ...Object.keys(levels)] : [tool];
  return changed.some(
    (each) => LEVELS.indexOf(level) > LEVELS.indexOf(levelOf(policy, { launcher, kind, tool: each }) ?? 'deny'),
  );
}
