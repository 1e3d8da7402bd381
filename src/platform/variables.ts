import type { Environment } from '../classify/types';

/** Changes the variables in place. `undefined` removes one. */
export function changeVariables(env: Environment, changes: Environment = {}): Environment {
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) delete env[name];
    else env[name] = value;
  }
  return env;
}
