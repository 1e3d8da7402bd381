// Runs of a tool whose pack declares its credential.
import { classifyHttp, needsBody, NO_TABLES } from '../../src/classify/http';
import type { CredentialData, Pack, StockData } from '../../src/classify/pack-format';
import type { Environment } from '../../src/classify/types';
import { readRaw, writeRaw } from '../../src/common/user-files';
import { declaredFileStore, stockFormat } from '../../src/packs/stock';
import { platform } from '../../src/platform';
import { masksFor } from '../../src/secrets/run-masks';
import type { Login } from '../../src/vault/types';
import { isAgent } from '../identity/launchers';
import type { Request } from '../pipeline';
import { allowListed } from '../runs/environment';
import type { Run } from '../runs/runs';
import { collectLogins } from './collect';
import { type HeaderToken, sealHeaderToken } from './header-token';
import type { Seal, ToolSupport } from './support';

export function declaredSupport(pack: Pack, credential: CredentialData): ToolSupport {
  const getsValue = ({ inspection, administrative }: Request): boolean =>
    credential.route === 'none' && inspection.class !== 'local' && !administrative;
  return {
    getsValue,
    async seal(run) {
      const { request, env } = run;
      const { store } = request.call.agent;
      if (store.obstacle) return {};
      const logins = store.vault
        .logins()
        .filter(({ tool, host }) => tool === pack.tool && credential.hosts.includes(host));
      if (request.administrative) return credential.stock ? sealLogin(run, credential, credential.stock, logins) : {};
      // A token of the caller's own beats the stored one, as it does without CmdWarden.
      const own = credential.env.map((name) => env[name]).find(Boolean);
      const [login] = logins;
      if (!login || (own && !logins.some((each) => store.vault.secretOf(each) === own))) return {};

      const [variable = '', ...others] = credential.env;
      const cleared: Environment = Object.fromEntries(others.map((name) => [name, undefined]));
      if (credential.route === 'proxy') {
        const seal = await sealHeaderToken(run, [variable], headerToken(pack, credential, logins));
        return { env: { ...cleared, ...seal.env } };
      }
      if (!getsValue(request)) return {};
      const secret = store.vault.secretOf(login);
      const output = isAgent(request.call.caller.launcher) ? { masks: masksFor([[variable, secret]]) } : undefined;
      return { base: allowListed(env, platform.trustedPath), env: { [variable]: secret }, output };
    },
  };
}

function headerToken(pack: Pack, { headers, graphqlPaths = [] }: CredentialData, logins: Login[]): HeaderToken {
  const withTables = { ...pack, http: { ...NO_TABLES, graphqlPaths: graphqlPaths.map((path) => path.slice(1)) } };
  return {
    logins,
    headers: headers?.map((name) => name.toLowerCase()),
    async classOf({ method, path, headers: sent, body }) {
      const facts = { method, path, headers: sent };
      return (
        await classifyHttp(withTables, needsBody(withTables, facts) ? { ...facts, body: await body.text() } : facts)
      ).class;
    },
  };
}

/** A login leaves its token in the stock file. A logout finds placeholders there, and those it removes are ended. */
async function sealLogin(run: Run, { hosts }: CredentialData, stock: StockData, logins: Login[]): Promise<Seal> {
  const { tool, inspection, call } = run.request;
  const { paths, store } = call.agent;
  const format = stockFormat(tool, hosts, stock);
  const ending = inspection.class === 'reveal' ? [] : logins;
  for (const login of store.policy.pins[tool]?.keepLogin ? [] : ending) {
    const lent = [{ ...login, secret: run.placeholder }];
    writeRaw(
      login.source,
      await format.put(login.source, readRaw(login.source), lent, { paths, env: run.env, held: [] }),
    );
  }
  return {
    finish(succeeded) {
      const isGone = ({ source, host }: Login): boolean => !format.tokenIn(source, readRaw(source) ?? '', host);
      return collectLogins(run, declaredFileStore(tool, hosts, stock), {
        dropped: succeeded ? ending.filter(isGone) : [],
      });
    },
  };
}
