import { delimiter, join } from 'node:path';
import { fetchConda } from '../programs.mjs';

export const WINDOWS = 'x86_64-pc-windows-msvc';
export const MACOS = 'aarch64-apple-darwin';
/** The first of conda-forge's builds with both targets. */
const VERSION = '1.96.0';

/** An environment whose `cargo` can check code for the other systems. */
export function crossRust() {
  const packages = ['rust', `rust-std-${WINDOWS}`, `rust-std-${MACOS}`].map((name) => `${name}=${VERSION}`);
  return { ...process.env, PATH: [join(fetchConda('rust-cross', packages), 'bin'), process.env.PATH].join(delimiter) };
}
