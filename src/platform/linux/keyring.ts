import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Environment } from '../../classify/types';
import { CwError } from '../../diagnostics/error';
import type { Keyring } from '../types';
import { buildFile } from '../addon';

/** Long enough for a person to answer the keyring's own unlock prompt. */
const PATIENCE_MS = 15_000;

// Naming the store matters: without it the library falls back to kernel keyutils, which a reboot empties.
const ONE_CALL = `
const fs = require('fs');
const addon = { exports: {} };
process.dlopen(addon, process.argv[1]);
const [method, service, account, ...args] = JSON.parse(fs.readFileSync(0, 'utf8'));
try {
  const entry = new addon.exports.Entry(service, account, { linux: { store: 'secret-service' } });
  fs.writeFileSync(1, JSON.stringify(entry[method](...args) ?? null));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}`;

export function sessionBus(env: Environment): string | undefined {
  const standard = `${env.XDG_RUNTIME_DIR}/bus`;
  return env.DBUS_SESSION_BUS_ADDRESS || (existsSync(standard) ? `unix:path=${standard}` : undefined);
}

/** Each call has a process of its own, since libdbus keeps one bus address for life and a prompt can block it. */
function call(env: Environment, request: string[]): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const fail = (cause: string): void => reject(new CwError('CW_KEYRING', `the system keyring ${cause}`));
    const bus = sessionBus(env);
    if (!bus) return fail('is out of reach: there is no session bus');
    // Other kinds of address make libdbus start a program or open a connection of the caller's choice.
    if (!bus.split(';').every((address) => address.startsWith('unix:')))
      return fail('is out of reach: the session bus is not a local socket');
    const options = { env: { DBUS_SESSION_BUS_ADDRESS: bus }, timeout: PATIENCE_MS };
    // Not by its path, since this Node may have been uninstalled while the agent ran.
    const child = execFile('/proc/self/exe', ['-e', ONE_CALL, buildFile('keyring.node')], options, (error, out, err) =>
      error ? fail(`is locked or out of reach (${err.trim() || 'no answer'})`) : resolve(JSON.parse(out)),
    );
    child.stdin?.on('error', () => undefined).end(JSON.stringify(request));
  });
}

export function keyring(env: Environment): Keyring {
  return {
    get: async (service, account) =>
      ((await call(env, ['getPassword', service, account])) as string | null) ?? undefined,
    set: async (service, account, value) => void (await call(env, ['setPassword', service, account, value])),
    delete: async (service, account) => void (await call(env, ['deleteCredential', service, account])),
  };
}
