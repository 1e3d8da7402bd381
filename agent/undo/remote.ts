import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { redactText } from '../../src/audit/redact';
import { CwError } from '../../src/diagnostics/error';
import { FOLDER_HOST } from '../../src/git/folder-remote';
import { FLUSH, packet, packetLines } from '../../src/git/pkt-line';
import { runGit } from '../../src/git/run';
import type { RefChange } from '../../src/protocol/api';
import { loginId } from '../../src/vault/vault';
import type { Agent } from '../agent';
import { expired } from '../broker/credentials';
import { basicHeader } from '../broker/headers';
import { GIT_HTTP_NOTE, type GitHttpSettings, routeTo } from '../broker/route';
import { loginForGit } from '../runs/hosts';
import { agentsGit } from '../runs/real-tool';
import { folderRefs, restoreFolderRefs } from './folder';
import type { DestructivePush } from './history';

const TIMEOUT_MS = 100_000;

export interface RemoteRefs {
  refs: Map<string, string>;
  capabilities: string[];
}

async function talk(agent: Agent, push: DestructivePush, path: string, body?: Buffer): Promise<string[]> {
  const { vault } = agent.store;
  const used = vault.logins().find((held) => push.login && loginId(held) === loginId(push.login));
  const login = used ?? loginForGit(vault.logins(), push.origin);
  if (!login) throw new CwError('CW_HOST', `the vault has no login for ${push.origin} any more`);
  const origin = new URL(push.origin);
  const answer = await agent.broker.upstream.send({
    origin,
    route: routeTo(origin, agent.desktop.env, vault.note<GitHttpSettings>(GIT_HTTP_NOTE)),
    method: body ? 'POST' : 'GET',
    path: `${push.path}/${path}`,
    headers: {
      authorization: basicHeader(`${login.account}:${vault.secretOf(login)}`),
      'user-agent': 'git/cmdwarden',
      ...(body && { 'content-type': 'application/x-git-receive-pack-request', 'content-length': body.length }),
    },
    body: body ?? Buffer.alloc(0),
    repeatable: !body,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const bytes = await buffer(answer);
  if (answer.statusCode === 401) throw expired(login);
  if (answer.statusCode !== 200) throw new CwError('CW_UPSTREAM', `${origin.host} answered ${answer.statusCode}`);
  return packetLines(bytes);
}

export async function readRemoteRefs(agent: Agent, push: DestructivePush): Promise<RemoteRefs> {
  if (push.origin === FOLDER_HOST) {
    const refs = await folderRefs(agent, push.path);
    if (refs) return { refs, capabilities: [] };
    throw new CwError('CW_UPSTREAM', `there is no repository at ${push.path} now`, 'Put it back, or mount its disk.');
  }
  const lines = (await talk(agent, push, 'info/refs?service=git-receive-pack')).filter((line) => !line.startsWith('#'));
  const refs = lines.map((line) => line.replace(/\0.*/s, '').split(' ').reverse() as [ref: string, oid: string]);
  return { refs: new Map(refs), capabilities: lines[0]?.split('\0')[1]?.trim().split(' ') ?? [] };
}

/** Each command names the value that it replaces, so the server itself refuses a ref that moves meanwhile. */
export async function restoreRefs(
  agent: Agent,
  push: DestructivePush,
  remote: RemoteRefs,
  changes: RefChange[],
): Promise<void> {
  if (push.origin === FOLDER_HOST) return restoreFolderRefs(agent, push.path, changes);
  const asked = remote.capabilities.filter((name) => /^(report-status|atomic|object-format=.*)$/.test(name));
  const commands = changes.map(({ ref, now, restored }, index) =>
    packet(`${now ?? '0'.repeat(restored.length)} ${restored} ${ref}${index === 0 ? `\0 ${asked.join(' ')}` : ''}\n`),
  );
  const pack = await oldObjects(agent, push, remote, changes);
  const report = await talk(agent, push, 'git-receive-pack', Buffer.concat([...commands, FLUSH, pack]));
  if (changes.every(({ ref }) => report.includes(`ok ${ref}`))) return;
  const said = redactText(report.filter((line) => line !== 'unpack ok').join('; '), agent.store.vault.secrets());
  const fix = `From a clone that has the old commits, run: git push --force origin ${changes.map(({ ref, restored }) => `${restored}:${ref}`).join(' ')}`;
  throw new CwError('CW_UPSTREAM', `the server did not take the old refs (${said})`, fix);
}

/** The old commits from the clone that pushed. If it never had them, a server still does until it collects garbage. */
async function oldObjects(
  agent: Agent,
  push: DestructivePush,
  remote: RemoteRefs,
  changes: RefChange[],
): Promise<Buffer> {
  const git = agentsGit(agent) ?? 'git';
  const place = { cwd: push.cwd, env: agent.desktop.env, timeoutMs: TIMEOUT_MS };
  const revisions = [...changes.map(({ restored }) => restored), ...[...remote.refs.values()].map((oid) => `^${oid}`)];
  const input = `${revisions.filter((revision) => /^\^?[0-9a-f]+$/.test(revision)).join('\n')}\n`;
  const objects = await runGit(git, ['rev-list', '--objects', '--ignore-missing', '--stdin'], { ...place, input });
  const packed = await runGit(git, ['pack-objects', '--stdout', '-q'], { ...place, input: objects.stdout });
  if (packed.status === 0) return packed.stdout;
  const empty = Buffer.from('PACK\0\0\0\x02\0\0\0\0', 'latin1');
  return Buffer.concat([
    empty,
    createHash(changes[0]?.restored.length === 64 ? 'sha256' : 'sha1')
      .update(empty)
      .digest(),
  ]);
}
