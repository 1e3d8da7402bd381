import { hostname, userInfo } from 'node:os';
import { text } from 'node:stream/consumers';
import { type Position, rowsAfter } from '../../src/audit/tail';
import type { AuditRow } from '../../src/audit/types';
import { attempt, CwError } from '../../src/diagnostics/error';
import { readJson, writeJson } from '../../src/home/files';
import type { AuditExport } from '../../src/policy/types';
import { maskText } from '../../src/secrets/mask-text';
import { REFERENCES } from '../../src/secrets/reference';
import { logsRequest } from '../../src/team/otlp';
import { seal, unseal } from '../../src/vault/seal';
import type { Agent } from '../agent';
import { routeTo } from '../broker/route';

const TIMEOUT_MS = 10_000;

interface Progress {
  seq: number;
  position?: Position;
}

let lastInTurn: Promise<unknown> = Promise.resolve();

const progressKey = ({ store }: Agent): Buffer => store.vault.derivedKey('audit export');

/** Sealed, so that no edit can make the export pass over rows. Without it, the export starts from the oldest row. */
export function progressOf(agent: Agent, url: string): Progress {
  const read = (): Progress => {
    const { sealed } = readJson(agent.paths.auditExport) as { sealed: string };
    return JSON.parse(unseal(progressKey(agent), url, sealed).toString()) as Progress;
  };
  return attempt(read) ?? { seq: 0 };
}

/** `Name: value` lines, with each `cw://NAME` replaced. */
export function headersOf({ store }: Agent, lines: string[]): Record<string, string> {
  const { named } = store.vault;
  const valueOf = (name: string): string => {
    const secret = named.resolve(name, '/');
    if (secret.kind === 'value') return named.stored(secret);
    throw new CwError('CW_USAGE', `${name} is not a plain value`, 'Save the key itself with `cw save`.');
  };
  const entries = lines.map((line): [string, string] => {
    const [, name, value] = /^([\w-]+) *[:=] *(\S.*)$/.exec(line) ?? [];
    if (!name || !value) {
      throw new CwError(
        'CW_USAGE',
        'a header is not a name and a value',
        "Write --header 'Authorization: Bearer cw://NAME'.",
      );
    }
    return [name, value.replace(REFERENCES, (_, secret: string) => valueOf(secret))];
  });
  return Object.fromEntries(entries);
}

async function send(agent: Agent, { url, headers }: AuditExport, rows: AuditRow[]): Promise<void> {
  const { vault } = agent.store;
  const user = attempt(() => userInfo().username) ?? 'unknown';
  const resource = { 'service.name': 'cmdwarden', 'host.name': hostname(), 'user.name': user };
  // A value may have come into the vault after its row was written.
  const body = Buffer.from(JSON.stringify(logsRequest(rows, resource, (field) => maskText(vault, field))));
  const { origin, pathname, search, host } = new URL(url);
  const answer = await agent.broker.upstream.send({
    origin: new URL(origin),
    route: routeTo(new URL(origin), agent.desktop.env),
    method: 'POST',
    path: pathname + search,
    headers: { ...headersOf(agent, headers), 'content-type': 'application/json', 'content-length': body.length },
    body,
    // A row that arrives twice has the same seq and hash.
    repeatable: true,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await text(answer);
  const { statusCode = 0 } = answer;
  if (statusCode >= 300) throw new CwError('CW_UPSTREAM', `the collector at ${host} answered ${statusCode}`);
}

/** Sends every row that the collector has not yet taken. Progress is kept only once it has said yes. */
export function exportAudit(agent: Agent): Promise<void> {
  const turn = lastInTurn.then(async () => {
    for (let target; (target = agent.store.policy.auditExport);) {
      const { seq, position } = progressOf(agent, target.url);
      agent.audit.neededAfter = seq;
      const batch = rowsAfter(agent.paths.audit, position);
      if (!batch) return;
      if (batch.rows.length > 0) await send(agent, target, batch.rows);
      const progress: Progress = { seq: batch.rows.at(-1)?.seq ?? seq, position: batch.end };
      writeJson(agent.paths.auditExport, {
        version: 1,
        sealed: seal(progressKey(agent), target.url, JSON.stringify(progress)),
      });
    }
    agent.audit.neededAfter = Infinity;
  });
  lastInTurn = turn.catch(() => undefined);
  return turn;
}
