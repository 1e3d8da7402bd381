import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { below } from '../common/paths';
import type { Imports } from '../env/record';
import type { Policy, Rule } from '../policy/types';
import type { Canary } from '../protocol/canary';
import { type NamedSecret, recordOf } from '../secrets/types';
import type { Login, LoginWithSecret } from '../vault/types';
import { loginId } from '../vault/vault';

/** Where a vault lives: the person's home folder, and `$CW_HOME`. */
export interface Place {
  home: string;
  root: string;
}

/** The vault's records by name. */
type Records = Record<string, unknown>;

export interface Restored {
  records: Records;
  policy: Policy;
}

export interface Contents extends Restored {
  time: string;
  place: Place;
}

/** Records that say what harden did to one place's files, and how its desktop is reached. */
const OF_ONE_PLACE = /^(journal|desktop|gh-store|git-helpers|git-http|(originals|setup):.*)$/;
/** Records that say what was written into projects' files. */
const OF_PROJECT_FILES = /^(imports|canaries)$/;
/** These keys hold a pid, which means nothing on another machine or after a restart. */
const OF_ONE_BOOT = /^(shell|tmux):/;

function without<T>(entries: Record<string, T>, names: RegExp): Record<string, T> {
  return Object.fromEntries(Object.entries(entries).filter(([name]) => !names.test(name)));
}

const loginList = (records: Records): Login[] => (records.logins ?? []) as Login[];
const catalogueOf = (records: Records): NamedSecret[] => (records.secrets ?? []) as NamedSecret[];

/** On another machine, the projects that lay in the old home folder are expected in the new one. */
function withProjectsMoved(records: Records, moved: (path: string) => string): Records {
  const inMoved = <T extends { project?: string }>(item: T): T =>
    item.project ? { ...item, project: moved(item.project) } : item;
  const secrets = catalogueOf(records);
  const imports = records.imports as { files: Imports } | undefined;
  const planted = records.canaries as { canaries: Canary[] } | undefined;
  return {
    ...without(records, /^secret \[/),
    ...Object.fromEntries(secrets.map((secret) => [recordOf(inMoved(secret)), records[recordOf(secret)]])),
    secrets: secrets.map(inMoved),
    imports: imports && {
      ...imports,
      files: Object.fromEntries(
        Object.entries(imports.files).map(([path, file]) => [
          moved(path),
          { ...inMoved(file), readAs: moved(file.readAs) },
        ]),
      ),
    },
    canaries: planted && {
      ...planted,
      canaries: planted.canaries.map((canary) => ({ ...canary, file: moved(canary.file) })),
    },
  };
}

/** A rule names a project, and a program that is handed secrets, by its path. */
function ruleMoved(rule: Rule, moved: (path: string) => string): Rule {
  const { tool, projects, command } = rule;
  return {
    ...rule,
    ...(projects && { projects: projects.map(moved) }),
    ...(tool === 'inject' && command && { command: command.map(moved) }),
  };
}

/** What a backup becomes in that place. Nothing done there may touch the files of the place that it came from. */
export function movedTo(place: Place, { place: from, records, policy }: Contents): Restored {
  const launchers = without(policy.launchers, OF_ONE_BOOT);
  if (from.home === place.home && from.root === place.root) return { records, policy: { ...policy, launchers } };
  const moved = (path: string): string => {
    const inside = isAbsolute(path) ? below(from.home, path) : undefined;
    return inside === undefined ? path : join(place.home, inside);
  };
  const logins = loginList(records).map((login) => ({ ...login, source: moved(login.source) }));
  const isBesideIt = from.root !== place.root && existsSync(from.root);
  const kept = isBesideIt ? without(records, OF_PROJECT_FILES) : withProjectsMoved(records, moved);
  const rules = isBesideIt ? policy.rules : policy.rules.map((rule) => ruleMoved(rule, moved));
  return { records: { ...without(kept, OF_ONE_PLACE), logins }, policy: { ...policy, launchers, rules, pins: {} } };
}

export function loginsIn({ records }: Restored): LoginWithSecret[] {
  return loginList(records).map((login) => ({ ...login, secret: records[loginId(login)] as string }));
}

export function secretsIn({ records }: Restored): (NamedSecret & { value: string })[] {
  return catalogueOf(records).map((secret) => ({ ...secret, value: records[recordOf(secret)] as string }));
}
