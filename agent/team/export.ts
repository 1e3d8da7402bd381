import { hostname, userInfo } from 'node:os';
import { text } from 'node:stream/consumers';
import { type Position, rowsAfter } from '../../src/audit/tail';
import type { AuditRow } from '../../src/audit/types';
import { createQueue } from '../../src/common/queue';
import { attempt, CwError } from '../../src/diagnostics/error';
import { readJson, writeJson } from '../../src/home/files';
import type { AuditExport } from '../../src/policy/types';
import { maskText } from '../../src/secrets/mask-text';
import { logsRequest } from '../../src/team/otlp';
import { seal, unseal } from '../../src/vault/seal';
import type { Agent } from '../agent';
import { routeTo } from '../broker/route';
import { headersFor, keptHeaders } from './headers';

const TIMEOUT_MS = 10_000;
const TOO_LARGE = 413;

interface Progress {
  seq: number;
  position?: Position;
}

const inTurn = createQueue();

const progressKey = ({ store }: Agent): Buffer => store.vault.derivedKey('audit export');

/** Sealed, so that no edit can make the export pass over rows. Without it, the export starts from the oldest row. */
export function progressOf(agent: Agent, url: string): Progress {
  const read = (): Progress => {
    const { sealed } = readJson(agent.paths.auditExport) as { sealed: string };
    return JSON.parse(unseal(progressKey(agent), url, sealed).toString()) as Progress;
  };
  return attempt(read) ?? { seq: 0 };
}

async function send(agent: Agent, target: AuditExport, rows: AuditRow[]): Promise<void> {
  const { url } = target;
  const { vault } = agent.store;
  const user = attempt(() => userInfo().username) ?? 'unknown';
  const resource = { 'service.name': 'cmdwarden', 'host.name': hostname(), 'user.name': user };
  // A value may have come into the vault after its row was written.
  const body = Buffer.from(JSON.stringify(logsRequest(rows, resource, (field) => maskText(vault, field))));
  const { origin, pathname, search, host } = new URL(url);
  const headers = headersFor(vault, url, keptHeaders(vault, url));
  const answer = await agent.broker.upstream.send({
    origin: new URL(origin),
    route: routeTo(new URL(origin), agent.desktop.env),
    method: 'POST',
    path: pathname + search,
    headers: { ...headers, 'content-type': 'application/json', 'content-length': body.length },
    body,
    // A row that arrives twice has the same seq and hash.
    repeatable: true,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const said = await text(answer);
  const { statusCode = 0 } = answer;
  // A proxy in front of the collector may take less than it does.
  if (statusCode === TOO_LARGE && rows.length > 1) {
    const half = rows.length >> 1;
    for (const part of [rows.slice(0, half), rows.slice(half)]) await send(agent, target, part);
    return;
  }
  if (statusCode >= 300) throw new CwError('CW_UPSTREAM', `the collector at ${host} answered ${statusCode}`);
  // A hotel's or a company's sign-in page says 200 to anything.
  if (/html/i.test(answer.headers['content-type'] ?? '') && said.trimStart().startsWith('<'))
    throw new CwError('CW_UPSTREAM', `${host} answered with a web page, as no collector does`);
}

/** Sends every row that the collector has not yet taken. Progress is kept only once it has said yes. */
export function exportAudit(agent: Agent): Promise<void> {
  return inTurn(async () => {
    for (let target; (target = agent.store.policy.auditExport);) {
      const { seq, position } = progressOf(agent, target.url);
      agent.audit.neededAfter = seq;
      const batch = rowsAfter(agent.paths.audit, position);
      if (!batch) return;
      // A log that was started anew counts from 1 again.
      agent.audit.neededAfter = Math.min(seq, (batch.rows[0]?.seq ?? Infinity) - 1);
      if (batch.rows.length > 0) await send(agent, target, batch.rows);
      const progress: Progress = { seq: batch.rows.at(-1)?.seq ?? seq, position: batch.end };
      writeJson(agent.paths.auditExport, {
        version: 1,
        sealed: seal(progressKey(agent), target.url, JSON.stringify(progress)),
      });
    }
    agent.audit.neededAfter = Infinity;
  });
}
