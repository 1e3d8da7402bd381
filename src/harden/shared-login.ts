import type { Environment } from '../classify/types';
import { confirm } from '../cli/input';
import { readRaw } from '../common/user-files';
import { attempt, CwError } from '../diagnostics/error';
import { settingsIn, userConfig } from '../logins/npmrc';
import { sharersOf } from './sharers';

/** Asks before npm's login is taken from programs that have no other way to it. */
export async function confirmMovingNpmLogin(env: Environment): Promise<void> {
  const sharers = sharersOf('npm', env);
  const keys = [...settingsIn(attempt(() => readRaw(userConfig(env)))).keys()];
  if (!sharers || !keys.some((key) => /:(_authToken|_auth|_password)$/.test(key))) return;
  if (await confirm(`Moving npm's login leaves ${sharers} with none. Move it all the same?`)) return;
  throw new CwError(
    'CW_USAGE',
    `nothing was changed, so the login still works for ${sharers}`,
    '`cw harden npm --keep-login` gates npm, and leaves its login in place.',
  );
}
