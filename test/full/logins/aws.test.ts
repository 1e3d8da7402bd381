import { createHash } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import { signAgain, signatureOf } from '../../../agent/tools/aws-sign';
import type { Passage } from '../../../agent/tools/service';
import { holdsSecret, type World, type WorldLauncher, worlds } from '../../rig';
import { clis } from '../../rig/clis';
import { approved, expectRefusal, install, loginFindings, mock, scanned, servers, startServer } from './support';

const EMULATOR = 'http://127.0.0.1:5555';
const SSO_CACHE = `.aws/sso/cache/${createHash('sha1').update('corp').digest('hex')}.json`;
/** Makes a user with keys, and a role. From the fifth call on, the emulator checks every signature. */
const SEED = `
import json, botocore.session as s
iam = s.get_session().create_client('iam', region_name='us-east-1', aws_access_key_id='x', aws_secret_access_key='x')
policy = lambda **more: json.dumps({'Version': '2012-10-17', 'Statement': [{'Effect': 'Allow', 'Action': '*', **more}]})
iam.create_user(UserName='dev')
iam.put_user_policy(UserName='dev', PolicyName='all', PolicyDocument=policy(Resource='*'))
iam.create_role(RoleName='admin', AssumeRolePolicyDocument=policy(Principal={'AWS': '*'}))
iam.put_role_policy(RoleName='admin', PolicyName='all', PolicyDocument=policy(Resource='*'))
print(json.dumps(iam.create_access_key(UserName='dev')['AccessKey'], default=str))`;
const startWorld = worlds('all');
let world: World;
let harness: WorldLauncher;
let realAws: string;
let keys: { AccessKeyId: string; SecretAccessKey: string };
let files: Record<string, string>;
let sso: Awaited<ReturnType<typeof mock>>;

beforeAll(async () => {
  world = await startWorld({ proxy: false });
  realAws = install(world, 'aws');
  await startServer(world, `${servers.moto} -p 5555`, `${EMULATOR}/moto-api/data.json`, {
    INITIAL_NO_AUTH_ACTION_COUNT: '5',
  });
  sso = await mock(
    world,
    ({ url, headers }, response) => {
      if (url === '/token')
        return { accessToken: 'fake-sso-access-2', refreshToken: 'fake-sso-refresh-2', expiresIn: 28_800 };
      const session = {
        accessKeyId: 'ASIAFAKESSO',
        secretAccessKey: 'fake-sso-secret',
        sessionToken: 'fake-sso-session',
      };
      if (url.startsWith('/federation')) return { roleCredentials: { ...session, expiration: Date.now() + 3600_000 } };
      if (url === '/logout') return {};
      if (url === '/client/register') return { clientId: 'c', clientSecret: 'fake-client', clientSecretExpiresAt: 4e9 };
      const device = { deviceCode: 'd', userCode: 'u', verificationUri: 'u', verificationUriComplete: 'u' };
      if (url === '/device_authorization') return { ...device, expiresIn: 600, interval: 1 };
      response.statusCode = 400;
      return { __type: 'Echo', message: headers['x-amz-security-token'] };
    },
    {},
  );
  const endpoints = ['SSO', 'SSO_OIDC', 'DYNAMODB'].map((service) => [`AWS_ENDPOINT_URL_${service}`, sso.url]);
  Object.assign(world.env, Object.fromEntries(endpoints), { AWS_ENDPOINT_URL: EMULATOR, AWS_CA_BUNDLE: world.caFile });
  keys = JSON.parse(await world.system.ok([clis.awsPython, '-c', `import awscli\n${SEED}`]));

  const client = { clientId: 'c', clientSecret: 'fake-client', registrationExpiresAt: '2099-01-01T00:00:00Z' };
  const token = {
    accessToken: 'fake-sso-access-1',
    refreshToken: 'fake-sso-refresh-1',
    expiresAt: '2020-01-01T00:00:00Z',
  };
  files = {
    '.aws/credentials': `# personal\r\n[default]\r\nAWS_ACCESS_KEY_ID=${keys.AccessKeyId}\r\naws_secret_access_key = ${keys.SecretAccessKey}\r\n`,
    '.aws/config': `[default]\nregion = us-east-1\ns3 =\n  addressing_style = path\n
; production
[profile admin]\nrole_arn = arn:aws:iam::123456789012:role/admin\nsource_profile = default\nregion = us-east-1\n
[profile corp]\nsso_session = corp\nsso_account_id = 123456789012\nsso_role_name = Dev\nregion = us-east-1\n
[sso-session corp]\nsso_start_url = https://example.awsapps.com/start\nsso_region = us-east-1\n`,
    [SSO_CACHE]: JSON.stringify({
      ...client,
      ...token,
      region: 'us-east-1',
      startUrl: 'https://example.awsapps.com/start',
    }),
  };
  for (const [path, content] of Object.entries(files)) world.write(path, content, 0o600);
  await world.harden('aws');
  harness = await world.enroll(world.harness());
});

test('harden moves keys and tokens, and unharden gives the files back byte for byte', async () => {
  for (const secret of [keys.SecretAccessKey, 'fake-sso-refresh-1']) expect(world.filesHolding(secret)).toEqual([]);
  expect(world.read('.aws/config')).toContain('; production\n[profile admin]\n');
  expect(await loginFindings(world)).toEqual([]);
  expect(await scanned(world)).toEqual([]);
  await world.terminal.ok('cw unharden aws');
  expect(await scanned(world)).toContain('cw harden aws');
  for (const [path, content] of Object.entries(files)) expect(world.read(path)).toBe(content);
  await world.terminal.ok('cw harden aws');
});

test('the emulator accepts the signatures of a sealed run, for keys and for a role', async () => {
  expect(await harness.ok('aws sts get-caller-identity')).toContain(':user/dev');
  expect(await harness.ok('aws sts get-caller-identity --profile admin')).toContain(':assumed-role/admin');
  const wrong = { AWS_ACCESS_KEY_ID: keys.AccessKeyId, AWS_SECRET_ACCESS_KEY: 'wrong' };
  expect((await harness.sh('aws sts get-caller-identity', { env: wrong })).stderr).toContain('SignatureDoesNotMatch');

  world.write('data.txt', 'content');
  expectRefusal(await harness.sh('aws s3 mb s3://bucket'), 'CW_NO_GATE');
  await world.terminal.ok('aws s3 mb s3://bucket && aws s3 cp data.txt s3://bucket/data.txt');
  expect(await harness.ok('aws s3 cp s3://bucket/data.txt -')).toBe('content');
});

test.each([
  ['lambda', 'get-function', '--function-name', 'arn:aws:lambda:us-east-1:1:function:a', '--qualifier', '$LATEST'],
  ['s3api', 'get-object-tagging', '--bucket', 'b', '--key', 'a b/+ü/../c'],
])('the broker signs %s %s exactly as aws does', async (...args) => {
  const server = await mock(world, () => ({}));
  const own = { AccessKeyId: 'AKIAFAKE', SecretAccessKey: 'fake-secret', SessionToken: 'fake-session' };
  const env = {
    AWS_ACCESS_KEY_ID: own.AccessKeyId,
    AWS_SECRET_ACCESS_KEY: own.SecretAccessKey,
    AWS_SESSION_TOKEN: own.SessionToken,
  };
  await world.terminal.sh([realAws, ...args, '--endpoint-url', server.url], { env });
  const [{ method, url: path, headers }] = server.seen;
  const passage = { method, path, headers, origin: new URL(server.url), body: { peek: () => Buffer.alloc(0) } };
  const signed = await signAgain(passage as unknown as Passage, signatureOf(headers.authorization!)!, own);
  expect(signed.authorization).toBe(headers.authorization);
});

test('a sealed run has no key to print', async () => {
  const { stdout, stderr, status } = await approved(world, harness, 'aws sts get-caller-identity --debug');
  expect(status).toBe(0);
  expect(stderr).toContain('Credential=cwph');
  expect(holdsSecret(stdout + stderr, keys.AccessKeyId)).toBe(false);
});

test('the real aws, like any SDK, has to ask for the keys', async () => {
  const command = `${realAws} sts get-caller-identity`;
  expect((await approved(world, harness, command)).stdout).toContain(':user/dev');
  const [row] = await world.cwJson('audit --limit 1');
  expect(row).toMatchObject({ tool: 'aws', class: 'reveal', target: { profile: 'default' } });
});

test('an endpoint that the person has not used gets nothing', async () => {
  const other = await mock(world, () => ({}));
  expectRefusal(await harness.sh(`aws sts get-caller-identity --endpoint-url ${other.url}`), 'CW_HOST');
  expect(other.seen).toEqual([]);
});

test('two runs renew an SSO token once, the vault keeps it, and an echo of the session is masked', async () => {
  const runs = await Promise.all([1, 2].map(() => harness.sh('aws dynamodb list-tables --profile corp')));
  for (const { stderr } of runs) expect(stderr).toMatch(/\(Echo\).*cwph/);
  expect(sso.seen.at(-1)?.headers['x-amz-security-token']).toBe('fake-sso-session');
  expect(sso.seen.filter(({ url }) => url === '/token')).toHaveLength(1);
  expect(world.filesHolding('fake-sso-refresh-2')).toEqual([]);
});

test('logging out of SSO and in again goes through the vault', async () => {
  await world.terminal.ok('aws sso logout');
  expect(sso.seen.at(-1)?.headers['x-amz-sso_bearer_token']).toBe('fake-sso-access-2');
  const expired = await harness.sh('aws dynamodb list-tables --profile corp');
  expectRefusal(expired, 'CW_EXPIRED');
  expect(expired.stderr).toContain('aws sso login --profile corp');

  await world.terminal.ok('aws sso login --profile corp --use-device-code --no-browser');
  expect(world.filesHolding('fake-sso-refresh-2')).toEqual([]);
});

test("a profile of the same name in another file does not take the first one's place", async () => {
  const other = '[default]\naws_access_key_id = AKIAFAKEOTHER\naws_secret_access_key = fake-other-secret\n';
  const env = { AWS_SHARED_CREDENTIALS_FILE: world.write('project/credentials', other) };
  expect(await world.terminal.ok('cw harden aws', { env })).toContain('stays outside the vault');
  expect(world.read('project/credentials')).toBe(other);
  expect(await harness.ok('aws sts get-caller-identity')).toContain(':user/dev');
});

test('new keys go into the vault, and unharden writes the current ones back', async () => {
  await world.terminal.ok('aws configure set aws_access_key_id AKIAFAKENEW --profile new');
  await world.terminal.ok('aws configure set aws_secret_access_key fake-new-secret --profile new');
  expect(world.filesHolding('fake-new-secret')).toEqual([]);
  expect(await harness.ok('aws configure get role_arn --profile admin')).toContain(':role/admin');
  const printed = await approved(world, harness, 'aws configure export-credentials --profile new');
  expect(JSON.parse(printed.stdout)).toMatchObject({ AccessKeyId: 'AKIAFAKENEW', SecretAccessKey: 'fake-new-secret' });

  await world.terminal.ok('cw unharden aws');
  expect(world.read(SSO_CACHE)).toContain('fake-sso-refresh-2');
  expect(world.read('.aws/credentials')).not.toMatch(/cmdwarden/i);
  expect(world.read('.aws/credentials')).toContain('# personal');
  expect(await world.terminal.ok(`${realAws} configure get aws_secret_access_key --profile new`)).toBe(
    'fake-new-secret',
  );
});
