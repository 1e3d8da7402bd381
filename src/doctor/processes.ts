import { realpathSync } from 'node:fs';
import psList from 'ps-list';
import { attempt } from '../diagnostics/error';
import { type Program, programOf } from '../launcher/program';
import { platform } from '../platform';
import type { ProcessImage } from '../platform/types';

export interface RunningProgram {
  pid: number;
  ppid: number;
  image: ProcessImage;
  program: Program;
}

/** This user's processes. Undefined where they cannot be listed, as in a container without `ps`. */
export async function runningPrograms(): Promise<RunningProgram[] | undefined> {
  const own = (await psList().catch(() => undefined))?.filter(({ uid }) => uid === process.getuid?.());
  return own?.map(({ pid, ppid, name }) => {
    const image = platform.image(pid);
    return { pid, ppid, image, program: programOf(name, image, (path) => attempt(() => realpathSync(path)) ?? path) };
  });
}
