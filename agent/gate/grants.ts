import { steadyNow, wallTime } from '../../src/gate/clock';
import type { SessionGrant, SessionLength } from '../../src/gate/types';
import { isAlive, isSameProcess } from '../../src/platform';
import type { ProcessId } from '../../src/platform/types';
import { describeSession, sessionCovers } from '../../src/policy/session';
import type { Question } from '../../src/policy/types';
import { newId } from '../rules';

const MINUTE_MS = 60_000;
const LENGTH_MS: Record<SessionLength, number> = { idle: 60 * MINUTE_MS, '10m': 10 * MINUTE_MS, '1h': 60 * MINUTE_MS };

interface Grant {
  id: string;
  process: ProcessId;
  question: Question;
  length: SessionLength;
  grantedAt: number;
  expiresAt: number;
  memory?: Map<string, string>;
}

/** "Allow for session". They live in memory, so a restart or a lock ends them. */
export class Grants {
  private grants: Grant[] = [];

  add(process: ProcessId, question: Question, length: SessionLength): void {
    const grantedAt = steadyNow();
    const id = newId();
    this.grants.push({ id, process, question, length, grantedAt, expiresAt: grantedAt + LENGTH_MS[length] });
  }

  covers(process: ProcessId, question: Question): boolean {
    return this.covering(process, question) !== undefined;
  }

  /** The grant's id. Counts as use, which keeps an `idle` grant alive. */
  covering(process: ProcessId, question: Question): string | undefined {
    const grant = this.live().find(
      (held) => isSameProcess(held.process, process) && sessionCovers(held.question, question),
    );
    if (grant?.length === 'idle') grant.expiresAt = steadyNow() + LENGTH_MS.idle;
    return grant?.id;
  }

  /** Room for what may be kept just as long as this process has a grant for that secret. */
  memoryFor(process: ProcessId, secret: string): Map<string, string> | undefined {
    const grant = this.live().find(
      (held) => isSameProcess(held.process, process) && held.question.target.secrets?.includes(secret),
    );
    return grant && (grant.memory ??= new Map());
  }

  list(): SessionGrant[] {
    return this.live().map(({ id, process, question, grantedAt, expiresAt }) => ({
      id,
      launcher: question.launcher,
      pid: process.pid,
      covers: describeSession(question) ?? '',
      grantedAt: wallTime(grantedAt),
      expiresAt: wallTime(expiresAt),
    }));
  }

  /** Returns how many went. */
  revoke(which: (grant: { id: string; launcher: string }) => boolean): number {
    const before = this.live();
    this.grants = before.filter(({ id, question }) => !which({ id, launcher: question.launcher }));
    return before.length - this.grants.length;
  }

  private live(): Grant[] {
    const now = steadyNow();
    return (this.grants = this.grants.filter((grant) => grant.expiresAt > now && isAlive(grant.process)));
  }
}
