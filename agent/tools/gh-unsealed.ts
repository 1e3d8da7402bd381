// On Windows gh cannot be routed: it takes its CAs from the system alone, and Node serves no Unix socket there.
import { delimiter, dirname } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { platform } from '../../src/platform';
import { masksFor } from '../../src/secrets/run-masks';
import { PROXY_VARIABLES } from '../broker/route';
import { allowListed } from '../runs/environment';
import { isHosted } from '../runs/hosts';
import { agentsGit } from '../runs/real-tool';
import type { Run } from '../runs/runs';
import { ghLogins, sharedConfig, usersConfig } from '../runs/seal-gh';
import type { Seal } from './support';

/** The person's proxy, and a PATH on which gh finds git and nothing of the caller's. */
function trustedEnvironment({ request, env }: Run): Environment {
  const { agent } = request.call;
  const git = agentsGit(agent);
  const path = [agent.paths.bin, platform.trustedPath, ...(git ? [dirname(git)] : [])].join(delimiter);
  const proxies = [...PROXY_VARIABLES, 'NO_PROXY'].map((name) => [name, agent.desktop.env[name]]);
  return { ...allowListed(env, path), ...(Object.fromEntries(proxies) as Environment) };
}

/** gh sends an Enterprise token to any host that it is pointed at, so it gets that of the command's host alone. */
export async function giveGhItsToken(run: Run, forGit: Environment): Promise<Seal> {
  const { agent } = run.request.call;
  const logins = ghLogins(agent);
  const active = logins.filter((login) => login.active);
  const named = (run.target ?? (await run.request.inspection.target())).host ?? run.env.GH_HOST;
  const host = (named ?? (active.length === 1 ? active[0]?.host : undefined) ?? 'github.com').toLowerCase();
  const login = active.find((each) => each.host === host);
  const own = run.ownTokens[isHosted(host) ? 'hosted' : 'enterprise'];
  const token = own ?? (login && run.approved ? agent.store.vault.secretOf(login) : undefined);
  const variable = isHosted(host) ? 'GH_TOKEN' : 'GH_ENTERPRISE_TOKEN';
  const env = { ...forGit, GH_CONFIG_DIR: await sharedConfig(agent, usersConfig(run), logins), [variable]: token };
  return token ? { base: trustedEnvironment(run), env, output: { masks: masksFor([[variable, token]]) } } : { env };
}
