import psList from 'ps-list';
import { followLinks } from '../common/paths';
import { type Program, programOf } from '../launcher/program';
import { platform } from '../platform';
import { isWindows } from '../platform/choose';
import type { ProcessImage } from '../platform/types';

export interface RunningProgram {
  pid: number;
  ppid: number;
  image: ProcessImage;
  program: Program;
}

/** On Windows ps-list needs a program of its own, and knows no users. Another user's process shows nothing there. */
async function ownProcesses(): Promise<{ pid: number; ppid: number; name: string }[] | undefined> {
  if (!isWindows) return (await psList().catch(() => undefined))?.filter(({ uid }) => uid === process.getuid?.());
  const all = platform.allProcesses().flatMap((pid) => platform.status(pid) ?? []);
  return all.map(({ pid, parent, name }) => ({ pid, ppid: parent, name }));
}

/** This user's processes. Undefined where they cannot be listed, as in a container without `ps`. */
export async function runningPrograms(): Promise<RunningProgram[] | undefined> {
  const own = await ownProcesses();
  return own?.map(({ pid, ppid, name }) => {
    const image = platform.image(pid);
    return { pid, ppid, image, program: programOf(name, image, followLinks) };
  });
}
