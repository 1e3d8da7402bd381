// On Windows gh cannot be routed: it takes its CAs from the system alone, and Node serves no Unix socket there.
import { delimiter, dirname } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { writeGhConfig } from '../../src/logins/gh-config';
import { platform } from '../../src/platform';
import { masksFor } from '../../src/secrets/run-masks';
import type { Login } from '../../src/vault/types';
import { PROXY_VARIABLES } from '../broker/route';
import { allowListed } from '../runs/environment';
import { isHosted } from '../runs/hosts';
import { agentsGit } from '../runs/real-tool';
import { ownTokenFor, type Run } from '../runs/runs';
import { ghLogins, sharedConfig, usersConfig } from '../runs/seal-gh';
import { folderFor } from './run-folder';
import type { Seal } from './support';

/** The person's proxy, and a PATH on which gh finds git and nothing of the caller's. */
function trustedEnvironment({ request, env }: Run): Environment {
  const { agent } = request.call;
  const git = agentsGit(agent);
  const path = [agent.paths.bin, platform.trustedPath, ...(git ? [dirname(git)] : [])].join(delimiter);
  const proxies = [...PROXY_VARIABLES, 'NO_PROXY'].map((name) => [name, agent.desktop.env[name]]);
  return { ...allowListed(env, path), ...(Object.fromEntries(proxies) as Environment) };
}

/** gh would send GH_ENTERPRISE_TOKEN to any host that it is pointed at. In a config file, a token is bound to its own. */
async function inPrivateConfig(run: Run, login: Login, token: string): Promise<string> {
  const folder = folderFor(run);
  await writeGhConfig(usersConfig(run), folder, { socket: '', logins: [login], tokenFor: () => token });
  return folder;
}

/** That of the command's host alone. A token that the caller set wins, as it does for gh. */
export async function giveGhItsToken(run: Run, forGit: Environment): Promise<Seal> {
  const { agent } = run.request.call;
  const logins = ghLogins(agent);
  const active = logins.filter((login) => login.active);
  const named = (run.target ?? (await run.request.inspection.target())).host ?? run.env.GH_HOST;
  const host = (named ?? (active.length === 1 ? active[0]?.host : undefined) ?? 'github.com').toLowerCase();
  const login = active.find((each) => each.host === host);
  const shared = { ...forGit, GH_CONFIG_DIR: await sharedConfig(agent, usersConfig(run), logins) };
  if (!login || !run.approved || ownTokenFor(run, host)) return { env: shared };

  const token = agent.store.vault.secretOf(login);
  const guarded = { base: trustedEnvironment(run), output: { masks: masksFor([['GH_TOKEN', token]]) } };
  if (isHosted(host)) return { ...guarded, env: { ...shared, GH_TOKEN: token } };
  const privateFolder = await inPrivateConfig(run, login, token);
  return { ...guarded, env: { ...forGit, GH_CONFIG_DIR: privateFolder }, privateFolder, supervise: true };
}
