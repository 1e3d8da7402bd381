import type { PlannedPush, PushUpdate } from '../git/push-target';
import { shortRef } from '../git/refs';
import { runGit } from '../git/run';
import type { ValueFinder } from '../secrets/finder';
import { secretsIn } from './secrets-in';

export interface FactSources {
  git: string;
  secrets: ValueFinder;
  timeoutMs: number;
}

const MAX_REFS = 3;
const WORKFLOWS = '.github/workflows';

const commits = (count: number): string => `${count} commit${count === 1 ? '' : 's'}`;

/** What a push will do, from the clone alone: nothing is sent before the answer. Each promise is one line or none. */
export function pushFacts(
  { place, clone, plan }: PlannedPush,
  forces: boolean,
  sources: FactSources,
): Promise<string[]>[] {
  const run = async (args: string[], input?: Buffer): Promise<Buffer> => {
    const { status, stdout } = await runGit(sources.git, [...(place.options ?? []), ...args], {
      ...place,
      input,
      timeoutMs: sources.timeoutMs,
    });
    if (status !== 0) throw new Error(`git ${args[0]} failed`);
    return stdout;
  };
  const lines = async (...args: string[]): Promise<string[]> =>
    (await run(['rev-list', ...args])).toString().split('\n').filter(Boolean);
  const authors = async (...range: string[]): Promise<string[]> =>
    (await lines('--format=%ae', ...range, '--')).filter((line) => !line.startsWith('commit '));
  const trackingOf = ({ remote, ref }: PushUpdate): string | undefined =>
    [`refs/remotes/${remote}/${shortRef(ref)}`].find((name) => clone.refs.has(name));
  const knownTo = (update: PushUpdate): string => trackingOf(update) ?? `--remotes=${update.remote}`;
  const byOthers = (emails: string[]): string => {
    const own = (place.env.GIT_AUTHOR_EMAIL ?? clone.config.last('user.email'))?.toLowerCase();
    const others = own ? emails.filter((email) => email.toLowerCase() !== own).length : 0;
    return others === 0 ? '' : emails.length === 1 ? ', by someone else' : `, ${others} of them by someone else`;
  };

  async function harm(update: PushUpdate): Promise<string[]> {
    const [name, tracking] = [shortRef(update.ref), trackingOf(update)];
    if (!forces || !tracking) return [];
    const others = [...clone.refs].filter(([ref, real]) => ref.startsWith('refs/remotes/') && real !== tracking);
    const kept = update.source ? [update.source] : others.slice(0, 1000).map(([ref]) => ref);
    const dropped = await authors(tracking, '--not', ...kept);
    if (dropped.length === 0) return [];
    const loss = `drops ${commits(dropped.length)} from ${name}${byOthers(dropped)}`;
    return [
      `${update.source ? loss : `deletes ${name}, which ${loss.replace(` from ${name}`, '')}`} (as last fetched)`,
    ];
  }

  async function addition(update: PushUpdate): Promise<string[]> {
    const [name, added] = [shortRef(update.ref), (await lines(update.source, '--not', knownTo(update), '--')).length];
    if (trackingOf(update)) return added > 0 ? [`adds ${commits(added)} to ${name}`] : [];
    return update.ref.startsWith('refs/tags/') ? [] : [`creates ${name} with ${commits(added)} of its own`];
  }

  async function workflows(update: PushUpdate): Promise<string[]> {
    const touching = await lines(
      '-1',
      '--full-history',
      update.source,
      '--not',
      knownTo(update),
      '--',
      `:(top)${WORKFLOWS}`,
    );
    return touching.length > 0 ? [`changes ${WORKFLOWS}`] : [];
  }

  async function secrets(update: PushUpdate): Promise<string[]> {
    const objects = await run([
      'rev-list',
      '--objects',
      '--no-object-names',
      update.source,
      '--not',
      knownTo(update),
      '--',
    ]);
    return secretsIn(await run(['cat-file', '--batch'], objects), sources.secrets);
  }

  // A source is the caller's own text, and must not be read as an option.
  const updates = plan.updates.filter(({ source }) => !source.startsWith('-')).slice(0, MAX_REFS);
  const sending = updates.filter(({ source }) => source);
  return [...updates.map(harm), ...sending.map(secrets), ...sending.map(workflows), ...sending.map(addition)];
}
