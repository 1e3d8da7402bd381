import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { attempt, CwError } from '../../src/diagnostics/error';
import type { TeamApi } from '../../src/protocol/team';
import { fingerprintOfLine } from '../../src/team/signature';
import type { Call, Topic } from '../call';
import { administrativeRequest, authorize } from '../pipeline';
import { progressOf } from '../team/export';
import { headersFor, keepHeaders, shownHeader } from '../team/headers';
import { lacksPack } from '../team/sync';
import { flag, shape, text, words } from './checks';

function repositoryUrl({ cwd }: Call, typed: string): string {
  if (isAbsolute(typed) || typed.startsWith('.') || (typed && existsSync(resolve(cwd, typed))))
    return resolve(cwd, typed);
  if (/^(https?|ssh|git|file):\/\/(?![^/]*:[^/]*@)\S+$|^([\w.-]+@)?\w[\w.-]*:(?!:|\/\/)\S+$/.test(typed)) return typed;
  const fix = 'Give a URL with no password in it, such as https://github.com/acme/policy.git, or a path.';
  throw new CwError('CW_USAGE', 'that is not the address of a git repository', fix);
}

function collectorUrl(typed: string): string {
  const url = attempt(() => new URL(typed));
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    const fix = 'Give its OTLP/HTTP address, such as https://collector.example.com:4318, with any key in --header.';
    throw new CwError('CW_USAGE', 'that is not the address of a collector', fix);
  }
  if (url.pathname === '/') url.pathname = '/v1/logs';
  return url.href;
}

export const topic: Topic<keyof TeamApi> = {
  checks: {
    'team.sync': shape({}, { url: text, signer: text, off: flag }),
    'team.export': shape({}, { url: text, headers: words, off: flag }),
  },
  methods: {
    async 'team.sync'(call, { url: typed, signer, off }) {
      const { store, chores } = call.agent;
      if (store.obstacle) throw store.obstacle;
      if (off) {
        await authorize(administrativeRequest(call, ['policy', 'sync', '--off'], "drops the team's rules"));
        store.changePolicy((policy) => void delete policy.team);
        chores.problems.sync = undefined;
        return null;
      }
      const url = typed === undefined ? store.policy.team?.url : repositoryUrl(call, typed);
      if (!url) throw new CwError('CW_USAGE', 'no team policy is followed', 'Name one: cw policy sync URL');
      // Fetching again can only bring what the team has signed, so anyone may.
      if (url !== store.policy.team?.url || signer) {
        const args = ['policy', 'sync', url, ...(signer ? ['--signer', signer] : [])];
        await authorize(administrativeRequest(call, args, "follows a team's policy"));
      }
      const changed = await chores.sync(url, signer);
      chores.wake();
      const { team } = store.policy;
      if (!team) return null;
      const withoutPack = [...new Set(team.rules.filter(lacksPack).flatMap(({ tool }) => tool ?? []))];
      return { ...team, signers: team.signers.map(fingerprintOfLine), changed, withoutPack };
    },

    async 'team.export'(call, { url: typed, headers = [], off }) {
      const { agent } = call;
      const { store, chores } = agent;
      if (store.obstacle) throw store.obstacle;
      if (off) {
        await authorize(administrativeRequest(call, ['audit', 'export', '--off'], 'stops exporting the audit log'));
        store.changePolicy((policy) => void delete policy.auditExport);
        keepHeaders(store.vault, undefined);
      } else if (typed !== undefined) {
        const url = collectorUrl(typed);
        headersFor(store.vault, url, headers);
        const args = ['audit', 'export', url, ...headers.flatMap((header) => ['--header', shownHeader(header)])];
        const why = 'sends the audit log, and any secret named here, to that address';
        await authorize({ ...administrativeRequest(call, args, why), unshown: headers });
        keepHeaders(store.vault, { url, lines: headers });
        store.changePolicy((policy) => void (policy.auditExport = { url }));
      }
      await chores.export();
      chores.wake();
      const url = store.policy.auditExport?.url;
      return url
        ? { url, sentUpTo: progressOf(agent, url).seq, problem: chores.problems.export?.message ?? null }
        : null;
    },
  },
};
