import type { ServerResponse } from 'node:http';
import { segments } from '../../src/audit/segments';
import { packNames } from '../../src/classify/packs';
import { thisBuild } from '../../src/cli/build';
import { attempt } from '../../src/diagnostics/error';
import { pinStamp } from '../../src/harden/pin';
import type { LiveState } from '../../src/protocol/console';
import type { Call } from '../call';
import { passkeysOf } from '../gate/passkeys';
import { presence } from '../gate/presence';

/** Cards are sent as they change. The rest is looked at this often, so that a shim's call gains no work. */
const POLL_MS = 500;
const MAX_BUSY_POLLS = 6;

/** While commands keep coming, the page is told of them only now and then, so that its work does not slow them. */
function pacedAuditStamp({ agent }: Call): { shown: string; poll(): void } {
  const read = (): string => pinStamp(segments(agent.paths.audit).at(-1) ?? '') ?? '';
  let [seen, busyPolls] = [read(), 0];
  return {
    shown: seen,
    poll() {
      const isQuiet = seen === (seen = read());
      busyPolls = isQuiet ? 0 : (busyPolls + 1) % MAX_BUSY_POLLS;
      if (busyPolls === 0) this.shown = seen;
    },
  };
}

function stateOf({ agent, cwd, env }: Call, audit: string): Omit<LiveState, 'proof'> {
  const { gate, store, paths } = agent;
  return {
    cards: gate.cards(),
    grants: gate.grants.list(),
    vault: store.state,
    hasPasskey: passkeysOf(agent).keys.length > 0,
    notifies: presence.notifies,
    stamps: { vault: `${store.state} ${pinStamp(paths.vault)}`, audit },
    cwd,
    home: env.HOME ?? '',
    tools: packNames(),
    build: thisBuild(),
  };
}

/** A page that listens is a surface: commands wait for its answer. */
export function streamState(call: Call, proof: string, response: ServerResponse): void {
  const audit = pacedAuditStamp(call);
  let last = '';
  const send = (): void => {
    const line = response.writableNeedDrain
      ? last
      : attempt(() => JSON.stringify({ proof, ...stateOf(call, audit.shown) }));
    if (line && line !== last) response.write(`${(last = line)}\n`);
  };
  response.writeHead(200, { 'Content-Type': 'application/x-ndjson' });
  const unwatch = call.agent.gate.surfaces.watch(send, true);
  const timer = setInterval(() => (audit.poll(), send()), POLL_MS);
  void call.closed.then(() => (unwatch(), clearInterval(timer)));
  send();
}
