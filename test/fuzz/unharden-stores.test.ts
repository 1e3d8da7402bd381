import { generateKeyPairSync } from 'node:crypto';
import { appendFileSync, existsSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { homeWith, lines, saved } from './saved-files';

const SECRET = 'S3cretValue0123456789abc';
const BASIC = Buffer.from(`me:${SECRET}`).toString('base64');
const KEY = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
const TRACES = [SECRET, BASIC, KEY.split('\n')[1]];

const one = fc.constantFrom;
const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? one(part) : part))).map((all) => all.join(''));
const some = (...parts) => fc.shuffledSubarray(parts, { minLength: 1 }).map((all) => all.join(''));
const json = (values) =>
  fc.tuple(values, one(0, 2, '\t')).map(([value, gap]) => `${JSON.stringify(value, null, gap)}\n`);
const keyFile = saved(one(KEY), { bom: false });

/** These are moved whole, and come back for their owner alone, as az writes them. */
const azFile = (...values) => saved(json(one(...values))).map((file) => ({ ...file, mode: 0o600 }));

const awsProfile = (header) =>
  joined(
    `[${header}]\n`,
    lines('region = eu-west-1', '; note'),
    one('aws_access_key_id = AKIAEXAMPLE\n', 'AWS_ACCESS_KEY_ID=AKIAEXAMPLE\n'),
    one(`aws_secret_access_key = ${SECRET}\n`, `aws_secret_access_key:${SECRET}  \n`),
    lines('output = json'),
  );
const kubeUsers = some(
  `- name: plain\n  user:\n    token: ${SECRET} # mine\n`,
  `- name: flow\n  user: { token: "${SECRET}" }\n`,
  `- name: 7\n  user:\n    client-certificate-data: AAAA\n    client-key-data: ${SECRET}\n`,
  `- name: plugin\n  user:\n    exec:\n      command: login\n      args: [${SECRET}]\n`,
);
const dockerAuths = fc
  .subarray(
    [
      ['https://index.docker.io/v1/', { auth: BASIC }],
      ['ghcr.io', { auth: BASIC, email: 'zoë@example.com' }],
      ['acme.azurecr.io', { identitytoken: SECRET }],
    ],
    { minLength: 1 },
  )
  .map(Object.fromEntries);

/** Each tool's files. The first is always there. */
const STORES = {
  npm: {
    '.npmrc': saved(
      joined(
        lines('registry=https://npm.example.com/', '; note'),
        some(
          `//registry.npmjs.org/:_authToken=${SECRET}\n`,
          `//npm.example.com/team/:_authToken = "${SECRET}"\n`,
          `//localhost:4873/:_auth=${BASIC} ; local\n`,
        ),
        lines('fund=false', '//other.example.com/:_authToken=${NPM_TOKEN}'),
      ),
    ),
  },
  aws: {
    '.aws/credentials': saved(joined(lines(), awsProfile('default'), fc.oneof(one(''), awsProfile('work')))),
    '.aws/config': saved(
      fc.oneof(awsProfile('profile other'), one('[profile role]\nrole_arn = arn:x\nsource_profile = default\n')),
    ),
  },
  az: {
    '.azure/msal_token_cache.json': azFile({ RefreshToken: { me: { secret: SECRET } } }),
    '.azure/service_principal_entries.json': azFile([], [{ client_id: 'a', client_secret: SECRET }]),
  },
  kubectl: {
    '.kube/config': saved(
      fc.oneof(
        joined(lines(), 'apiVersion: v1\nkind: Config\nusers:\n', kubeUsers, lines()),
        json(one({ kind: 'Config', users: [{ name: 'me', user: { token: SECRET } }] })),
      ),
    ),
  },
  docker: {
    '.docker/config.json': saved(
      json(fc.record({ auths: dockerAuths, psFormat: one('é') }, { requiredKeys: ['auths'] })),
    ),
  },
  ssh: {
    '.ssh/id_ed25519': keyFile,
    '.ssh/old keys/the same': keyFile,
    '.ssh/config': saved(lines('Host *\n  ServerAliveInterval 60', 'IdentityFile ~/.ssh/id_ed25519'), { bom: false }),
  },
};

const tracesIn = (tree) => TRACES.map((trace) => JSON.stringify(tree).split(trace).length - 1);

test.each(Object.keys(STORES))('unharden undoes harden for %s, and keeps its logins through an edit', async (tool) => {
  const [first] = Object.keys(STORES[tool]);
  const homes = fc.record({
    files: fc.record(STORES[tool], { requiredKeys: [first] }),
    times: one(1, 2),
    course: one('moved', 'moved', 'kept', 'edited', 'edited'),
  });
  const property = fc.asyncProperty(homes, async ({ files, times, course }) => {
    const home = homeWith(files, [tool], { SHELL: '/bin/sh' });
    const before = home.tree();

    for (let done = 0; done < times; done++) await home.harden([tool], course === 'kept');
    expect(tracesIn(home.tree())).toEqual(course === 'kept' ? tracesIn(before) : [0, 0, 0]);
    if (course === 'edited' && existsSync(home.at(first))) appendFileSync(home.at(first), '\n');
    home.reopenVault();
    await home.unharden([tool]);

    if (course === 'edited') expect(tracesIn(home.tree())).toEqual(tracesIn(before));
    else expect(home.tree()).toEqual(before);
    expect(home.logins()).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 6, endOnFailure: true });
});
