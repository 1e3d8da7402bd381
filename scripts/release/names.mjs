import { packageJson } from '../build/project.mjs';

const { name, version, description } = packageJson;

export const PUBLISHER = 'CmdWarden';
/** Debian and Homebrew want no article. */
export const SYNOPSIS = description.replace(/^A g/, 'G');
export const DEBIAN_CPUS = { x64: 'amd64', arm64: 'arm64' };

/** The files of a release. A platform is Node's name for it, such as `linux-x64`. */
export const fileNames = {
  tarball: (platform) => `${name}-${version}-${platform}.tgz`,
  sbom: (platform) => `${name}-${version}-${platform}.cdx.json`,
  setup: (platform) => `${name}-${version}-${platform}-setup.exe`,
  deb: (cpu) => `${name}_${version}_${DEBIAN_CPUS[cpu]}.deb`,
};
