import { createHash } from 'node:crypto';
import { METHODS } from 'node:http';
import { unescape } from 'node:querystring';
import { redactText } from '../../src/audit/redact';
import { classOfMethod, stricter } from '../../src/classify/classes';
import { methodsOf } from '../../src/classify/http';
import { type Inspection, plainInspection } from '../../src/classify/inspect';
import type { Target } from '../../src/classify/types';
import { fromRaw } from '../../src/common/user-files';
import { attempt, CwError } from '../../src/diagnostics/error';
import { EFFECTS } from '../../src/policy/types';
import { PROXY_TOOL } from '../../src/proxy/rules';
import { targetOfSecrets } from '../../src/secrets/types';
import type { Call } from '../call';
import { decisionFor, type Request } from '../pipeline';
import { boundaryOf } from './fields';
import { describeUse, type Message, type Use } from './placeholders';

/** Segments that a server may fold away, so that the path that it serves is not the one that a rule saw. */
const DOT_SEGMENT = /[/\\]\.\.?([/\\;]|$)/;
const PREVIEW_LENGTH = 200;
const MAX_METHODS = 8;

export interface Proxied extends Message {
  origin: URL;
  method: string;
  isWebSocket: boolean;
}

/** The path as rules see it: no query, no escapes, no doubled slashes. */
function plainPath(path: string): string {
  return unescape(path.replace(/\?.*/s, '')).replace(/\/{2,}/g, '/');
}

export function assertPlain(path: string): void {
  if (!path.includes('#') && !DOT_SEGMENT.test(unescape(plainPath(path)))) return;
  const fix = 'Write the address without them.';
  throw new CwError('CW_SCOPE', 'the path holds "." or ".." segments or a "#", so nothing was sent', fix);
}

function inspectionOf(method: string, why: string, target: Target, flags: string[] = []): Inspection {
  return { ...plainInspection(classOfMethod(method), [method], why, target), flags };
}

/** For `cw explain -- proxy METHOD URL [NAME…]`. */
export function inspectWords([method = '', address = '', ...secrets]: string[]): Inspection {
  const url = attempt(() => new URL(address));
  if (!METHODS.includes(method.toUpperCase()) || !url?.host) {
    const fix = 'Write it as in `cw explain -- proxy POST https://api.example.com/v1/items NAME`.';
    throw new CwError('CW_USAGE', 'a proxied request is a method, an address and the names of its secrets', fix);
  }
  const target = { host: url.host, path: plainPath(url.pathname), secrets };
  return inspectionOf(method.toUpperCase(), `sends a ${method.toUpperCase()} request`, target);
}

/** For the row of a request that never reached a decision. */
export function refusedRequest(call: Call, method: string, url: string): Request {
  return { call, tool: PROXY_TOOL, args: [method, url], inspection: inspectionOf(method, '', {}) };
}

/** Ties an approval to the body. A sign-in form has new tokens on each try, so its fields stand for it. */
function bodyWords({ body, headers }: Message, uses: Use[]): string[] {
  if (body === '') return [];
  if (body === undefined) return [`body=${headers['content-length']?.concat('B') ?? 'stream'}`];
  const type = headers['content-type'];
  if (!type?.includes('json') && uses.some(({ place }) => place === 'bodyFields')) return ['body=form'];
  const hash = createHash('sha256').update(body.replaceAll(boundaryOf(type) ?? '\0', '\0'), 'latin1');
  return [`body=${body.length}B,sha256:${hash.digest('hex').slice(0, 32)}`];
}

function whyOf({ agent }: Call, { body }: Message, uses: Use[]): string {
  const sends = `sends ${[...new Set(uses.map(describeUse))].join(', ')}`;
  if (!body) return sends;
  // A value that the cut would split is hidden first.
  const text = redactText(fromRaw(body.slice(0, 20 * PREVIEW_LENGTH)), agent.store.vault.secrets());
  return `${sends}, with ${text.slice(0, PREVIEW_LENGTH)}${text.length > PREVIEW_LENGTH ? '…' : ''}`;
}

/** A proxied request for the pipeline. Where it also names another method for itself, the strictest reading counts. */
export async function requestFor(call: Call, proxied: Proxied, uses: Use[]): Promise<Request> {
  const { origin, path, bodyFields, isWebSocket } = proxied;
  const target = { host: origin.host, path: plainPath(path), ...targetOfSecrets(uses.map(({ secret }) => secret)) };
  const inBody = bodyFields.filter(({ name }) => name === '_method').map(({ value }) => value.trim().toUpperCase());
  const methods = [...new Set([...methodsOf(proxied), ...inBody])].filter(Boolean);
  if (methods.length > MAX_METHODS) throw new CwError('CW_LIMIT', 'the request names too many methods for itself');
  const args = [methods.join('/'), origin.origin + path, ...bodyWords(proxied, uses)];
  const why = whyOf(call, proxied, uses);
  const flags = isWebSocket ? ['websocket'] : [];
  const readings = methods.map((method): Request => ({
    call,
    tool: PROXY_TOOL,
    args,
    inspection: inspectionOf(method, why, target, flags),
  }));
  return readings.length === 1 ? (readings[0] as Request) : strictest(readings);
}

async function strictest(readings: Request[]): Promise<Request> {
  const ranks = await Promise.all(
    readings.map(async (one) => EFFECTS.indexOf((await decisionFor(one)).decision.effect)),
  );
  return readings
    .filter((_, index) => ranks[index] === Math.max(...ranks))
    .reduce((one, other) => (stricter(one.inspection, other.inspection) === one.inspection ? one : other));
}
