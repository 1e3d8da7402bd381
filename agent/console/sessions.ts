import { randomBytes } from 'node:crypto';
import { userInfo } from 'node:os';
import type { Environment } from '../../src/classify/types';
import { sha256 } from '../../src/common/hash';
import { attempt } from '../../src/diagnostics/error';
import { steadyNow } from '../../src/gate/clock';
import type { PageSession } from '../../src/protocol/console';
import type { Agent } from '../agent';

/** Where the console's calls are made from, as `cw` would be run there. */
export interface Place {
  cwd: string;
  env: Environment;
}

export interface Session extends Place {
  proof: string;
}

/** Sealed in the vault, so that a page outlives a restart of the agent. */
interface Saved {
  version: 1;
  port: number;
  sessions: { hash: string; proof: string; cwd: string }[];
}

const NOTE = 'console';
const MAX_SESSIONS = 16;

const newToken = (): string => randomBytes(32).toString('base64url');

export function personsPlace({ desktop }: Agent): Place {
  return { cwd: desktop.env.HOME ?? '/', env: { SHELL: attempt(() => userInfo().shell) ?? undefined, ...desktop.env } };
}

/** One-time links, and the sessions that they were traded for. Both go by a hash, so that a lookup's time tells nothing. */
export class Sessions {
  port = 0;
  private readonly links = new Map<string, { place: Place; until: number }>();
  private readonly sessions = new Map<string, Session>();
  /** The port of the last agent's sessions, until the vault opens and gives them. */
  private resumedPort: number | undefined;

  constructor(private readonly agent: Agent) {}

  get hasLinks(): boolean {
    for (const [hash, { until }] of this.links) if (until < steadyNow()) this.links.delete(hash);
    return this.links.size > 0;
  }

  /** Whether a key can be told from a wrong one yet. */
  get areKnown(): boolean {
    const vault = this.agent.store.unlocked;
    if (this.resumedPort === undefined || !vault) return this.resumedPort === undefined;
    const saved = vault.note<Saved>(NOTE);
    for (const { hash, ...session } of saved?.version === 1 && saved.port === this.resumedPort ? saved.sessions : [])
      this.sessions.set(hash, { ...personsPlace(this.agent), ...session });
    this.resumedPort = undefined;
    return true;
  }

  addLink(place: Place, until: number): string {
    const token = newToken();
    this.links.set(sha256(token), { place, until });
    return token;
  }

  placeOfLink(token: string): Place | undefined {
    return this.hasLinks ? this.links.get(sha256(token))?.place : undefined;
  }

  redeem(token: string, place: Place): PageSession {
    const [key, proof] = [newToken(), newToken()];
    this.links.delete(sha256(token));
    this.sessions.set(sha256(key), { ...place, proof });
    for (const hash of [...this.sessions.keys()].slice(0, -MAX_SESSIONS)) this.sessions.delete(hash);
    if (this.areKnown) attempt(() => this.save());
    return { key, proof };
  }

  find(key: string): Session | undefined {
    const hash = sha256(key);
    return this.sessions.get(hash) ?? (this.areKnown ? this.sessions.get(hash) : undefined);
  }

  resume(port: number): void {
    this.resumedPort = port;
  }

  clear(): void {
    this.sessions.clear();
    this.resumedPort = undefined;
    this.save();
  }

  private save(): void {
    const sessions = [...this.sessions].map(([hash, { proof, cwd }]) => ({ hash, proof, cwd }));
    this.agent.store.unlocked?.setNote(NOTE, { version: 1, port: this.port, sessions } satisfies Saved);
  }
}
