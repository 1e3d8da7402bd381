import type { CodeGuardRoute, Profile } from './types';

const REPOSITORY = 'cosai-oasis/project-codeguard';
const RELEASES = `https://github.com/${REPOSITORY}/releases`;

export interface CodeGuardPlan {
  harness: string;
  route: CodeGuardRoute | null;
  source: string;
  license: string;
  steps: string[];
}

function stepsOf({ name, codeGuard }: Profile): string[] {
  if (!codeGuard) return [];
  const { kind, target } = codeGuard;
  if (kind === 'plugin') {
    return [`In ${name}, type /plugin marketplace add ${REPOSITORY}`, `Then type /plugin install ${target}`];
  }
  return [
    `Download the ${kind} for ${name} from the latest release.`,
    `Copy the files into ${target} in your project.`,
    `Review and commit them, then restart ${name}.`,
  ];
}

/** How to give a harness Project CodeGuard's secure-coding rules, which CmdWarden neither ships nor downloads. */
export function codeGuardPlan(profile: Profile): CodeGuardPlan {
  const route = profile.codeGuard ?? null;
  return { harness: profile.id, route, source: RELEASES, license: 'CC BY', steps: stepsOf(profile) };
}
