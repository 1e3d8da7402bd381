import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import type { Environment } from '../../classify/types';
import { CwError } from '../../diagnostics/error';
import { startable } from '../batch-files';
import type { Keyring, Platform } from '../types';
import { changeVariables } from '../variables';
import { processRules } from './access';
import { findAccount, knownFolder, ownUser, system } from './addon';
import { environment } from './environment';
import { assertShareable, shareFolder } from './home-access';
import { admit, connect, isOwnLoopback, listen, loopbackPeer, otherAccountOf, socketPeer } from './pipes';
import { allProcesses, comparablePath, image, markOf, setMark, status, tree } from './processes';

/** The process's own, from before `environment` respelled it. A bundle that loads later has another copy of this file. */
const CALLERS_ENV = ((globalThis as { callersEnv?: Environment }).callersEnv ??= process.env);

function fromCredentialManager<T>(action: () => T): Promise<T> {
  try {
    return Promise.resolve(action());
  } catch (error) {
    return Promise.reject(
      new CwError('CW_KEYRING', `Credential Manager is out of reach (${(error as Error).message})`),
    );
  }
}

/** Entries are named as gh names its own. */
const credentialManager: Keyring = {
  get: (service, account) => fromCredentialManager(() => system().readCredential(`${service}:${account}`) ?? undefined),
  set: (service, account, value) =>
    fromCredentialManager(() => system().writeCredential(`${service}:${account}`, account, value)),
  delete: (service, account) => fromCredentialManager(() => void system().deleteCredential(`${service}:${account}`)),
};

function noMachineSeal(): Promise<never> {
  const fix = 'Use the keyring slot: Credential Manager also opens the vault with nobody present.';
  return Promise.reject(new CwError('CW_KEYRING', 'Windows has no systemd credentials', fix));
}

/** Windows has no `exec`: this waits, and ends as the program did. The console sends Ctrl-C to both. */
function replaceProcess([program = '', ...args]: string[], changes?: Environment): string {
  for (const signal of ['SIGINT', 'SIGBREAK']) process.on(signal, () => undefined);
  const { error, status: code } = spawnSync(...startable(program, args), {
    stdio: 'inherit',
    env: changeVariables(CALLERS_ENV, changes),
  });
  return error ? error.message : process.exit(code ?? 1);
}

function toPem(der: Buffer): string {
  return `-----BEGIN CERTIFICATE-----\n${der.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----`;
}

export const windows: Platform = {
  status,
  image,
  tree,
  allProcesses,
  environment,
  comparablePath,
  listen,
  handedDown: [],
  connect,
  replaceProcess,
  socketPeer,
  loopbackPeer,
  isOwnLoopback,
  accounts: { own: ownUser, find: findAccount, otherAccountOf, admit, assertShareable, shareFolder },
  markOf,
  setMark,
  keyring: () => credentialManager,
  machineSeal: { seal: noMachineSeal, open: noMachineSeal },
  forbidInspection: () => system().setProcessRules(processRules(ownUser())),
  lowerThreadPriority: () => system().lowerThreadPriority(),
  volatileFolder: tmpdir,
  authorityBundles: [],
  storedAuthorities: () => system().trustedRoots().map(toPem),
  maxSocketPathBytes: 0,
  get trustedPath() {
    return `${knownFolder('system')};${knownFolder('windows')}`;
  },
  protection: {
    sealed:
      'git, npm, aws and kubectl runs hold a placeholder; gh runs hold the token itself, masked in their output; docker runs hold the password; az keeps its own login',
    mark: 'a job object, which holds through detaching and a cleared environment, but not through Task Scheduler, WMI or Explorer',
  },
};
