import { fileURLToPath } from 'node:url';

let loaded: object | undefined;

/** A file beside the running bundle. */
export function buildFile(name: string): string {
  return fileURLToPath(new URL(name, import.meta.url));
}

/** `rust-runner/system`, whose calls differ by system. */
export function loadAddon(): object {
  if (!loaded) {
    const addon = { exports: {} };
    process.dlopen(addon, buildFile('system.node'));
    loaded = addon.exports;
  }
  return loaded;
}
