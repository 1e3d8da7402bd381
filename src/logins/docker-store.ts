import { join } from 'node:path';
import { outputOf } from '../common/run-program';
import { readRaw, tilde } from '../common/user-files';
import { attempt, CwError } from '../diagnostics/error';
import { rewrittenFiles } from '../harden/originals';
import type { StockStore, StoreContext } from '../harden/types';
import type { LoginWithSecret, OpenVault } from '../vault/types';
import {
  type DockerConfig,
  dockerFolder,
  dockerLogin,
  editDockerConfig,
  type HelperLogin,
  OWN_STORE,
  parseDockerConfig,
  TOKEN_USER,
} from './docker-config';
import { type FileFormat, type FileStore, fileStore } from './file-store';
import { DOCKER_HELPER, loginName, vaultLogins } from './login-list';

type Edit = [path: string[], value: unknown];
type Place = Pick<StoreContext, 'env'>;

/** These hold no login. They make one from a cloud's own, for any registry that docker asks about. */
const MINTS = /^(ecr-login|gcloud|gcr|acr-env|acr)$/;
const SECRET_FIELDS = ['auth', 'identitytoken', 'username', 'password'] as const;
const FORMER_NOTE = 'docker-former-store';

const configPath = ({ env }: Place): string => join(dockerFolder(env), 'config.json');
const foreignStore = ({ credsStore }: DockerConfig): string | undefined =>
  credsStore === OWN_STORE ? undefined : credsStore;

/** Where `cw unharden` puts a login that is made now. */
export function sourceOfNewLogin(vault: OpenVault, place: Place): string {
  const former = vault.note<string>(FORMER_NOTE);
  return former ? DOCKER_HELPER + former : configPath(place);
}

function loginsIn(path: string, { auths }: DockerConfig): LoginWithSecret[] {
  return Object.entries(auths ?? {}).flatMap(([ServerURL, entry]) => {
    const [, user, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(entry?.auth ?? '', 'base64').toString()) ?? [];
    const Username = entry?.identitytoken ? TOKEN_USER : (user ?? entry?.username ?? '');
    const Secret = entry?.identitytoken || password || entry?.password;
    return Secret ? [dockerLogin({ ServerURL, Username, Secret }, path)] : [];
  });
}

function formatWith(former: string | undefined): FileFormat {
  return {
    files: (around) => [configPath(around)],
    blank: '{}\n',

    take(path, raw) {
      const config = parseDockerConfig(path, raw);
      const warnings = Object.entries({ ...config.credHelpers, 'every registry': config.credsStore ?? '' })
        .filter(([registry, helper]) => helper !== OWN_STORE && (config.credHelpers?.[registry] ?? MINTS.test(helper)))
        .map(([registry, helper]) => `${DOCKER_HELPER}${helper} serves ${registry} outside the vault.`);
      if (MINTS.test(config.credsStore ?? '')) return { logins: [], rest: raw, warnings };
      const logins = loginsIn(path, config);
      const removals = logins.flatMap(({ path: server = '' }) =>
        SECRET_FIELDS.map((field): Edit => [['auths', server, field], undefined]),
      );
      const own: Edit[] = config.credsStore === OWN_STORE ? [] : [[['credsStore'], OWN_STORE]];
      return { logins, rest: editDockerConfig(raw, [...removals, ...own]), warnings };
    },

    put(path, raw, logins) {
      if (raw === undefined && logins.length === 0) return undefined;
      const config = parseDockerConfig(path, raw);
      const present = loginsIn(path, config).map((login) => login.path);
      const edits = logins
        .filter((login) => !present.includes(login.path))
        .map(({ path: server = '', account, secret }): Edit =>
          account === TOKEN_USER
            ? [['auths', server, 'identitytoken'], secret]
            : [['auths', server, 'auth'], Buffer.from(`${account}:${secret}`).toString('base64')],
        );
      if (config.credsStore === OWN_STORE) edits.push([['credsStore'], former]);
      return editDockerConfig(raw ?? '{}\n', edits);
    },
  };
}

const storeWith = (former?: string): FileStore => fileStore('docker', formatWith(former));

async function askHelper({ env }: Place, helper: string, action: string, input = ''): Promise<string> {
  const output = await outputOf(helper, [action], { env, input });
  if (output !== undefined) return output;
  const fix = `Check that \`${helper} list\` works, or remove \`credsStore\` from docker's config. No login was lost.`;
  throw new CwError('CW_KEYRING', `\`${helper} ${action}\` failed`, fix);
}

async function loginsInHelper(place: Place, helper: string): Promise<LoginWithSecret[]> {
  const parsed = async <T>(action: string, input?: string): Promise<T | undefined> => {
    const output = await askHelper(place, helper, action, input);
    return attempt(() => JSON.parse(output) as T);
  };
  const logins: LoginWithSecret[] = [];
  for (const ServerURL of Object.keys((await parsed<object>('list')) ?? {})) {
    const found = await parsed<HelperLogin>('get', ServerURL);
    if (found?.Secret) logins.push(dockerLogin({ ...found, ServerURL }, helper));
  }
  return logins;
}

export const dockerStore: StockStore = {
  async read(program, context) {
    const path = configPath(context);
    // The helper is told only a registry's name, so the logins of two folders would get mixed.
    const other = rewrittenFiles(context.vault, 'docker').find((file) => file !== path);
    if (other) {
      const fix = 'Unset DOCKER_CONFIG, or run `cw unharden docker` first.';
      throw new CwError('CW_CONFIG', `docker is hardened with ${other}, so ${path} was left as it is`, fix);
    }
    const named = foreignStore(parseDockerConfig(path, readRaw(path)));
    const former = named && !MINTS.test(named) ? named : undefined;
    const stored = former ? await loginsInHelper(context, DOCKER_HELPER + former) : [];
    const inFile = await storeWith().read(program, context);
    return {
      logins: [...stored, ...inFile.logins],
      warnings: inFile.warnings,
      async remove() {
        if (former) context.vault.setNote(FORMER_NOTE, former);
        // The helper first, since only the config says that it may hold more.
        for (const login of stored) await askHelper(context, login.source, 'erase', login.path);
        const before = readRaw(path);
        await inFile.remove();
        return readRaw(path) === before
          ? []
          : [`made CmdWarden docker's credential helper in ${tilde(path, context.env)}`];
      },
    };
  },

  async restore(context, report) {
    const { vault } = context;
    const stored = vaultLogins(vault, 'docker').filter(({ source }) => source.startsWith(DOCKER_HELPER));
    for (const login of context.pins().docker?.keepLogin ? [] : stored) {
      const entry: HelperLogin = { ServerURL: login.path ?? '', Username: login.account, Secret: login.secret };
      await askHelper(context, login.source, 'store', JSON.stringify(entry));
      report.changes.push(`put ${loginName(login)} back in ${login.source}`);
    }
    await storeWith(vault.note<string>(FORMER_NOTE)).restore(context, report);
    vault.setNote(FORMER_NOTE, undefined);
    return [];
  },

  async exposed(place) {
    const path = configPath(place);
    const { logins = [], warnings = [] } = (await storeWith().exposed?.(place)) ?? {};
    const named = foreignStore(parseDockerConfig(path, readRaw(path)));
    const other =
      named && !MINTS.test(named) ? [`docker keeps its logins in ${DOCKER_HELPER}${named}, outside the vault.`] : [];
    return { logins, warnings: [...warnings, ...other] };
  },
};
