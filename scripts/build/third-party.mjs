// What a build holds of other people's work: their licences, and the same list as a CycloneDX bill of materials.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { bundledPackages } from './bundler.mjs';
import { env, workspace } from './native.mjs';
import { packageJson, root } from './project.mjs';

function licenceTexts(folder) {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice|unlicense)/i.test(entry.name))
    .map(({ name }) => readFileSync(join(folder, name), 'utf8').trim());
}

function npmPackage(folder) {
  const { name, version, license, licenses } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  // Old packages give a list, of names or of objects.
  const names = [license ?? licenses].flat().map((each) => each.type ?? each);
  const licence = names.join(' OR ').replace('Apache2', 'Apache-2.0');
  return { purl: `pkg:npm/${name.replace('@', '%40')}@${version}`, name, version, licence, folder };
}

/** Those that are linked in: not the macros, build scripts and test libraries. */
function crates(triple) {
  const tree = ['tree', '--quiet', '--locked', '--edges=normal,no-proc-macro', '--prefix=none', '--no-dedupe'];
  const args = [...tree, '--format={p}|{l}', '--package=cw-runner', '--package=cw-system', `--target=${triple}`];
  const lines = execFileSync('cargo', args, { cwd: workspace, env, encoding: 'utf8' });
  const sources = join(env.CARGO_HOME ?? join(homedir(), '.cargo'), 'registry', 'src');
  const registries = existsSync(sources) ? readdirSync(sources) : [];
  // The workspace's own crates have their path before the bar.
  return [...lines.matchAll(/^(\S+) v(\S+)\|(.*)$/gm)].map(([, name, version, licence]) => ({
    purl: `pkg:cargo/${name}@${version}`,
    name,
    version,
    licence: licence.replaceAll('/', ' OR '),
    folder: registries.map((registry) => join(sources, registry, `${name}-${version}`)).find(existsSync),
  }));
}

function notices(parts) {
  const sections = parts.map(({ name, version, licence, folder }) =>
    [`${name} ${version} (${licence})`, ...(folder ? licenceTexts(folder) : [])].join('\n\n'),
  );
  const opening = "CmdWarden includes the following software, and Rust's standard library (MIT OR Apache-2.0).";
  return `${[opening, ...sections].join(`\n\n${'-'.repeat(80)}\n`)}\n`;
}

function billOfMaterials(parts) {
  const component = (type, { name, version, purl, licence }) => ({
    type,
    name,
    version,
    purl,
    licenses: [{ expression: licence }],
  });
  const { name, version, license } = packageJson;
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.5',
    version: 1,
    metadata: { component: component('application', { name, version, licence: license }) },
    components: parts.map((part) => component('library', part)),
  };
}

/** After the bundles and the native files. */
export function writeThirdParty(out, triple) {
  const addons = existsSync(join(out, 'keyring.node')) ? [join(root, 'node_modules', '@napi-rs', 'keyring')] : [];
  const found = [...[...bundledPackages, ...addons].map(npmPackage), ...crates(triple)];
  const parts = [...new Map(found.map((part) => [part.purl, part])).values()];
  parts.sort((one, other) => (one.purl < other.purl ? -1 : 1));
  writeFileSync(join(out, 'THIRD-PARTY-NOTICES.txt'), notices(parts));
  writeFileSync(join(out, 'sbom.cdx.json'), `${JSON.stringify(billOfMaterials(parts), null, 2)}\n`);
}
