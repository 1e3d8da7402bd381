// Homebrew's, Scoop's and winget's manifests. `asset` gives a release file's `url` and `sha256`.
import { stringify } from 'yaml';
import { packageJson } from '../build/project.mjs';
import { fileNames, PUBLISHER, SYNOPSIS } from './names.mjs';

const { name, version, description, license, bin } = packageJson;
const WINGET_ID = `${PUBLISHER}.CmdWarden`;
const WINGET_SCHEMA = '1.9.0';
const BEFORE_REMOVAL = 'Before you remove it, run `cw uninstall` to put your logins back.';

function homebrew(homepage, asset) {
  const download = (block, platform) => {
    const { url, sha256 } = asset(fileNames.tarball(platform));
    return `    ${block} do\n      url "${url}"\n      sha256 "${sha256}"\n    end`;
  };
  const system = (block, os) =>
    [`  ${block} do`, download('on_arm', `${os}-arm64`), download('on_intel', `${os}-x64`), '  end'].join('\n');
  return `class Cmdwarden < Formula
  desc "${SYNOPSIS}"
  homepage "${homepage}"
  version "${version}"
  license "${license}"

  depends_on "node"

${system('on_macos', 'darwin')}

${system('on_linux', 'linux')}

  def install
    libexec.install Dir["*"]
${Object.entries(bin)
  .map(([link, target]) => `    bin.install_symlink libexec/"${target}" => "${link}"`)
  .join('\n')}
  end

  def caveats
    "${BEFORE_REMOVAL}"
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/cw --version")
  end
end
`;
}

function scoop(homepage, asset) {
  const download = (cpu) => {
    const { url, sha256 } = asset(fileNames.tarball(`win32-${cpu}`));
    return { url, hash: sha256 };
  };
  const manifest = {
    version,
    description,
    homepage,
    license,
    notes: BEFORE_REMOVAL,
    suggest: { 'Node.js': ['nodejs-lts', 'nodejs'] },
    architecture: { '64bit': download('x64'), arm64: download('arm64') },
    extract_dir: 'package',
    pre_install: String.raw`Set-Content "$dir\cw.cmd" '@node -- "%~dp0bin\cw.cjs" %*' -Encoding Ascii`,
    bin: Object.keys(bin).map((link) => ['cw.cmd', link]),
  };
  return `${JSON.stringify(manifest, null, 4)}\n`;
}

function winget(homepage, asset) {
  const file = (ManifestType, fields) =>
    // winget warns of a manifest that does not name its schema.
    `# yaml-language-server: $schema=https://aka.ms/winget-manifest.${ManifestType}.${WINGET_SCHEMA}.schema.json\n\n` +
    stringify({
      PackageIdentifier: WINGET_ID,
      PackageVersion: version,
      ...fields,
      ManifestType,
      ManifestVersion: WINGET_SCHEMA,
    });
  const installer = (Architecture) => {
    const { url, sha256 } = asset(fileNames.setup(`win32-${Architecture}`));
    return { Architecture, InstallerUrl: url, InstallerSha256: sha256.toUpperCase() };
  };
  return {
    [`${WINGET_ID}.yaml`]: file('version', { DefaultLocale: 'en-US' }),
    [`${WINGET_ID}.locale.en-US.yaml`]: file('defaultLocale', {
      PackageLocale: 'en-US',
      Publisher: PUBLISHER,
      PackageName: 'CmdWarden',
      PackageUrl: homepage,
      License: license,
      ShortDescription: description,
    }),
    [`${WINGET_ID}.installer.yaml`]: file('installer', {
      InstallerType: 'inno',
      Scope: 'user',
      Commands: Object.keys(bin),
      Dependencies: { PackageDependencies: [{ PackageIdentifier: 'OpenJS.NodeJS.LTS' }] },
      Installers: ['x64', 'arm64'].map(installer),
    }),
  };
}

/** By file name. */
export function manifests(homepage, asset) {
  return {
    [`${name}.rb`]: homebrew(homepage, asset),
    [`${name}.json`]: scoop(homepage, asset),
    ...winget(homepage, asset),
  };
}
