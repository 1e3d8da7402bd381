import { lstatSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { attempt } from '../../diagnostics/error';
import { isWithin } from './paths';
import type { Boundary } from './types';

/** `source` is the folder of the device that shows at `point`. */
function mountsNow(): { device: string; source: string; point: string }[] {
  const unescaped = (field: string): string =>
    field.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));
  return readFileSync('/proc/self/mountinfo', 'utf8')
    .trim()
    .split('\n')
    .map((line) => {
      const [, , device = '', source = '', point = ''] = line.split(' ');
      return { device, source: unescaped(source), point: unescaped(point) };
    });
}

const inodeOf = (path: string): bigint | undefined => attempt(() => lstatSync(path, { bigint: true }).ino);

/** The other paths of what is closed, where a disk is mounted twice. WSL, for one, has its root again in /mnt/wslg/distro. */
export function aliasesIn({ hidden, frozen }: Boundary): string[] {
  const mounts = mountsNow().sort((one, other) => one.point.length - other.point.length);
  const aliases = [...frozen, ...hidden].flatMap((path) => {
    const inode = inodeOf(path);
    const own = inode && !isWithin(path, '/dev') && mounts.findLast(({ point }) => isWithin(path, point));
    if (!own) return [];
    const onDevice = join(own.source, relative(own.point, path));
    return mounts
      .filter(({ device, source }) => device === own.device && isWithin(onDevice, source))
      .map(({ source, point }) => join(point, relative(source, onDevice)))
      .filter((alias) => alias !== path && inodeOf(alias) === inode);
  });
  return aliases.filter((alias) => !frozen.includes(alias) && !hidden.includes(alias));
}
