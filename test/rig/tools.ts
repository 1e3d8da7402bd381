import { join, resolve } from 'node:path';

export const checkout = resolve(import.meta.dirname, '../..');

const conda = join(checkout, '.cache/tools/conda/bin');
const debian = join(checkout, '.cache/tools/debian/usr/bin');

/** The real programs that tests run. `npm run setup` fetches those under .cache/. */
export const tools = {
  gh: join(conda, 'gh'),
  git: join(conda, 'git'),
  oldGh: join(debian, 'gh'),
  oldGit: '/usr/bin/git',
  openssl: join(conda, 'openssl'),
  sshd: join(conda, 'sshd'),
  tini: join(debian, 'tini'),
};
