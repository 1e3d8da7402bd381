import type { Environment } from '../../src/classify/types';
import { attempt } from '../../src/diagnostics/error';
import { isWindows } from '../../src/platform/choose';
import { WINDOWS_BASICS } from '../../src/platform/windows/environment';
import type { Plan } from '../../src/protocol/runner';
import type { Call } from '../call';
import { placeholderIn } from './placeholder';

/** Holds what a run replaced, so that a command inside it, or one that outlives it, starts from the person's values. */
const REPLACED = 'CW_REPLACED_ENV';
/** gh's own order of preference. */
export const TOKEN_VARIABLES = {
  hosted: ['GH_TOKEN', 'GITHUB_TOKEN'],
  enterprise: ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'],
} as const;
const TOKEN_NAMES: string[] = Object.values(TOKEN_VARIABLES).flat();
/** git appends its own `-c` settings here, which a nested command must keep. */
const APPENDED_TO = 'GIT_CONFIG_PARAMETERS';

type Replacement = [name: string, was: string | null, became: string | null];

export function isInsideRun(env: Environment): boolean {
  return env[REPLACED] !== undefined;
}

/** The environment as it was before any run changed it. */
export function callersEnvironment(env: Environment): Environment {
  if (!isInsideRun(env) && !TOKEN_NAMES.some((name) => placeholderIn(env[name]))) return env;
  const restored: Environment = { ...env, [REPLACED]: undefined };
  attempt(() => {
    for (const [name, was, became] of JSON.parse(env[REPLACED] ?? '') as Replacement[]) {
      const now = env[name] ?? null;
      // A variable that was set again inside the run stays as it was set.
      if (now === became) restored[name] = was?.toString();
      else if (name === APPENDED_TO && became) restored[name] = now?.replace(became, () => was ?? '').trim();
    }
  });
  for (const name of TOKEN_NAMES) if (placeholderIn(restored[name])) restored[name] = undefined;
  return restored;
}

/** Under `env -i` a tool still has its login in the person's home. Only git takes no HOME to mean no config. */
export function environmentFor({ agent, env }: Call, tool: string): Environment {
  const own = callersEnvironment(env);
  return own.HOME || tool === 'git' ? own : { ...own, HOME: agent.desktop.env.HOME };
}

/** What the runner must change in the environment that it `has`, for the tool to get `base` with `changes`. */
export function environmentPlan(has: Environment, base: Environment, changes: Environment): NonNullable<Plan['env']> {
  const restorable = Object.keys(changes).filter((name) => !TOKEN_NAMES.includes(name));
  const replaced = restorable.map((name): Replacement => [name, base[name] ?? null, changes[name] ?? null]);
  const wanted: Environment = { ...(base !== has && base), ...changes };
  if (Object.keys(changes).length > 0) wanted[REPLACED] = JSON.stringify(replaced);
  const differing = Object.keys(wanted).filter((name) => wanted[name] !== has[name]);
  return Object.fromEntries(differing.map((name) => [name, wanted[name] ?? null]));
}

const HARMLESS =
  /^(HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TERM|COLORTERM|NO_COLOR|CLICOLOR\w*|XDG_\w+_HOME|GH_HOST|GH_REPO|GH_PROMPT_DISABLED|GH_NO_UPDATE_NOTIFIER|GH_TELEMETRY|DO_NOT_TRACK|GIT_TERMINAL_PROMPT|GIT_CONFIG_(GLOBAL|NOSYSTEM))$/;

/** For a run that holds a credential's value: no loader, pager, debug or proxy variable gets through. */
export function allowListed(env: Environment, trustedPath: string): Environment {
  const kept = Object.entries(env).filter(([name]) => HARMLESS.test(name) || (isWindows && WINDOWS_BASICS.test(name)));
  return { ...Object.fromEntries(kept), PATH: trustedPath, GH_PAGER: '' };
}
