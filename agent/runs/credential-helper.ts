import { plainInspection } from '../../src/classify/inspect';
import { attempt, CwError } from '../../src/diagnostics/error';
import {
  askFormerHelpers,
  type CredentialQuery,
  formatCredential,
  formerHelpers,
  parseCredential,
  runCredential,
} from '../../src/logins/git-helpers';
import type { RunnerApi } from '../../src/protocol/runner';
import { loginId } from '../../src/vault/vault';
import { expired } from '../broker/credentials';
import type { Call } from '../call';
import { administrativeRequest, authorize, record, type Request } from '../pipeline';
import { isGitHubTool } from '../tools/github';
import { adoptFromFormerHelpers, freshLogin, type Query, removeGitLogin, renew, saveGitLogin } from './git-logins';
import { gitOrigins, loginForGit, originOf } from './hosts';
import { approveOnDemand, asRead } from './on-demand';
import { placeholderIn } from './placeholder';
import { agentsGit } from './real-tool';
import { keepingRefusal, ownTokenFor, type Run } from './runs';

/** Logins that a server rejected. The person is asked for a new password once, as git would do; nothing is deleted. */
const rejected = new Set<string>();
/** The values that a server rejected in a run. git-lfs would ask for the same one, and send it, for ever. */
const spent = new WeakMap<Run, string[]>();

/** git's credential helper. Inside a sealed run it gives a placeholder; outside one, the value is a `reveal`. */
export async function credentialHelper(call: Call, { action, input }: RunnerApi['credential']['params']) {
  const { protocol, host, path, username, password } = parseCredential(input);
  if (protocol && protocol !== 'https' && protocol !== 'http')
    return { output: await passOn(call, action, { protocol, host: host ?? '', path, username }, password) };
  if (!host || (protocol !== 'https' && protocol !== 'http')) return { output: '' };
  const query: Query = { protocol, host: attempt(() => new URL(`${protocol}://${host}`).host) ?? host, path, username };
  const enclosing = call.agent.runs.enclosing(call.caller);
  const run = enclosing && isGitHubTool(enclosing.request.tool) ? enclosing : undefined;
  if (action === 'store' && username && password) store(call, run, { ...query, username }, password);
  if (action === 'erase') await erase(call, run, query, password);
  if (action !== 'get') return { output: '' };
  return keepingRefusal(run, async () => ({ output: formatCredential((await get(call, run, query)) ?? {}) }));
}

async function get(call: Call, run: Run | undefined, query: Query) {
  const { agent, caller } = call;
  const origin = originOf(query);
  if (agent.store.obstacle) await authorize(run ? asRead(run, call) : asReveal(call, query));
  const { vault } = agent.store;
  const held = loginForGit(vault.logins(), origin, query.path, query.username);
  const ownToken = run && ownTokenFor(run, query.host);
  if (run?.routed.has(origin) && ownToken && loginForGit(vault.logins(), origin, query.path)?.tool !== 'git') {
    const password = run.reveals ? ownToken : run.placeholder;
    await approveOnDemand(run, call);
    return { username: 'x-access-token', password };
  }
  const found = held ?? (await adoptFromFormerHelpers(agent, query));
  const isPerson = caller.launcher.kind === 'terminal';
  if (!found || (isPerson && rejected.delete(loginId(found)))) return undefined;

  const reveals = !run || run.reveals;
  if (run) run.reveals = false;
  await (run ? approveOnDemand(run, call) : authorize(asReveal(call, query)));
  const login = held ? await freshLogin(agent, held) : found;
  const value = { username: login.account, password: agent.store.vault.secretOf(login) };
  if (run && spent.get(run)?.includes(value.password)) throw expired(login);
  if (reveals) return value;
  if (run.routed.has(origin)) return { ...value, password: agent.runs.lend(run, login) };
  // The run began before this host had a login, so its traffic does not pass the broker. The helper that held the
  // value until a moment ago gave it to the person's git in just this way.
  if (isPerson && !held) run.introduced.add(origin);
  if (run.introduced.has(origin)) return value;
  throw new CwError('CW_RETRY', `the login for ${query.host} has just come into the vault, after this command started`);
}

/** The broker carries only HTTP, so a password for mail or a certificate stays with the helpers from before harden. */
async function passOn(call: Call, action: string, query: CredentialQuery, password?: string): Promise<string> {
  const { agent, caller } = call;
  const run = agent.runs.enclosing(caller);
  const isPerson = caller.launcher.kind === 'terminal';
  const [vault, git] = [agent.store.unlocked, agentsGit(agent)];
  if (!vault || !git) return '';
  if (action !== 'get') {
    const verb = action === 'store' ? 'approve' : 'reject';
    if (isPerson) await runCredential(git, agent.desktop.env, formerHelpers(vault), verb, { ...query, password });
    return '';
  }
  const found = await askFormerHelpers(vault, git, agent.desktop.env, query);
  if (!found) return '';
  const isApproved = run?.request.tool === 'git' && (isPerson || run.reveals);
  if (!isApproved)
    await authorize(asReveal(call, query, 'git asks for a password that cannot pass through the broker'));
  if (run) run.reveals = false;
  return formatCredential({ username: found.username, password: found.password });
}

function asReveal(
  call: Call,
  query: CredentialQuery,
  why = 'a git that does not pass through the shim asks for the password itself',
): Request {
  const inspection = plainInspection('reveal', ['credential', 'fill'], why, { host: query.host });
  return { call, tool: 'git', args: ['credential', 'fill', originOf(query)], inspection };
}

/**
 * Keeps a password that the person typed or approved storing, and an enrolled app's first one for a host.
 * gh's hosts get their logins from gh.
 */
function store(call: Call, run: Run | undefined, query: Query & { username: string }, secret: string): void {
  const { agent, caller } = call;
  const vault = agent.store.unlocked;
  const approved = run?.request.administrative && run.request.tool === 'git';
  if (!vault || placeholderIn(secret) || run?.request.tool === 'gh') return;
  const { protocol, host, path, username: account } = query;
  const isNewHost = !vault.logins().some((login) => login.host === host && gitOrigins(login).length > 0);
  const { kind } = caller.launcher;
  if (!approved && kind !== 'terminal' && !(kind === 'app' && isNewHost)) return;
  const held = loginForGit(vault.logins(), originOf(query), path, account);
  if (held && vault.secretOf(held) === secret) return;
  if (!approved && vault.logins().some((login) => login.tool === 'gh' && login.host === host)) return;
  const request = administrativeRequest(call, ['store', `${account}@${host}`], 'git stores a password that worked');
  record(request, { by: 'run', decision: 'allow', why: request.inspection.why });
  if (isNewHost) run?.introduced.add(originOf(query));
  if (held) rejected.delete(loginId(held));
  saveGitLogin(agent, {
    tool: 'git',
    protocol,
    host,
    path,
    account,
    active: true,
    source: held?.source ?? 'new',
    secret,
  });
}

/** git erases a password that a server refused. Only `git credential reject`, once approved, removes a login. */
async function erase(call: Call, run: Run | undefined, query: Query, password: string | undefined): Promise<void> {
  const { agent } = call;
  const vault = agent.store.unlocked;
  const stored = loginForGit(vault?.logins() ?? [], originOf(query), query.path, query.username);
  if (!vault || !stored) return;
  if (run?.request.administrative) {
    if (run.request.tool === 'git' && stored.tool === 'git') removeGitLogin(agent, stored);
    return;
  }
  // Inside a run, the broker has tried to renew it already.
  const hadValue = password === vault.secretOf(stored);
  if (hadValue ? await renew(agent, stored) : !run?.lent.has(password ?? '')) return;
  if (stored.tool === 'git') rejected.add(loginId(stored));
  if (run) spent.set(run, [...(spent.get(run) ?? []), vault.secretOf(stored)]);
  call.emit({ notice: expired(stored).text });
}
