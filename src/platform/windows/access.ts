// Access rules in Windows' text form (SDDL). An account is named by its security identifier.
import { join } from 'node:path';
import type { HomePaths } from '../../home/paths';

/** Read, and write data and attributes. The generic right to write would also let a client serve the pipe. */
const PIPE_CLIENT = '0x12018b';
const READ_AND_RUN = '0x1200a9';
/** Pass through a folder and see whose it is, but not what it holds. */
const PASS = '0x1200a0';
/** Takes away an owner's standing right to change the list. */
const OWNER_ONLY_READS = '(A;;RC;;;S-1-3-4)';

const allow = (sids: string[], rights: string, inherit = ''): string =>
  sids.map((sid) => `(A;${inherit};${rights};;;${sid})`).join('');

/** Clients go by its owner. The label lets a plain terminal reach an agent that an elevated one started. */
export function pipeRules(user: string, admitted: string[]): string {
  return `O:${user}D:P${allow([user], 'FA')}${allow(admitted, PIPE_CLIENT)}S:(ML;;NW;;;ME)`;
}

/** This user's other processes may see the agent, wait for it and end it, but not read it. */
export const processRules = (user: string): string =>
  `D:P${allow([user], '0x101001')}${OWNER_ONLY_READS}${allow(['SY'], 'GA')}`;

/** They may ask who is in a harness's job, but not let processes leave it. */
export const markRules = (user: string): string => `D:P${allow([user], '0x4')}${OWNER_ONLY_READS}`;

export interface PathRules {
  path: string;
  rules: string;
}

/**
 * For each path of the home that does not inherit. `admitted` accounts get what a gated command reads. `known` ones
 * get the programs alone, so that their local commands work and the rest are told why not.
 */
export function homeRules(paths: HomePaths, user: string, admitted: string[], known: string[]) {
  const rulesFor =
    (readers: string[], inherit: string) =>
    (path: string): PathRules => ({ path, rules: readableBy(user, readers, inherit) });
  const runners = [...new Set([...admitted, ...known])];
  return {
    root: { path: paths.root, rules: readableBy(user, []) + allow(runners, PASS) },
    /** On its own, since a sandbox's set-up may add itself to the root, and a run's files hold values. */
    run: rulesFor([], 'OICI')(paths.run),
    programs: [
      ...[paths.bin, paths.runtime].map(rulesFor(runners, 'OICI')),
      ...[paths.launch, paths.packs].map(rulesFor(runners, '')),
    ],
    address: rulesFor(admitted, '')(paths.socket),
    /** The broker's certificate, and gh's config without its tokens. */
    published: ['ca', 'bundles', 'gh'].map((name) => join(paths.run, name)).map(rulesFor(admitted, 'OICI')),
  };
}

/** As in a profile, the system and administrators keep their rights. */
export function readableBy(user: string, readers: string[], inherit = 'OICI'): string {
  return `O:${user}D:P${allow([user, 'SY', 'BA'], 'FA', inherit)}${allow(readers, READ_AND_RUN, inherit)}`;
}
