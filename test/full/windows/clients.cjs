// Stands in for aws, kubectl and docker, as far as each finds its credential and sends it.
const { execFileSync } = require('node:child_process');
const { readFileSync } = require('node:fs');
const http = require('node:http');
const { basename, delimiter, join } = require('node:path');
const tls = require('node:tls');

const { env } = process;
const read = (file, encoding = 'utf8') => readFileSync(join(env.USERPROFILE, file), encoding);

/** Prints the answer to one request, made through the proxy. */
function get(url, proxyUrl, caFile, headers) {
  const [{ host, hostname, pathname: path }, proxy] = [new URL(url), new URL(proxyUrl)];
  const login = `Basic ${btoa(`${proxy.username}:${proxy.password}`)}`;
  const tunnel = { host: proxy.hostname, port: proxy.port, method: 'CONNECT', path: `${hostname}:443` };
  const opening = http.request({ ...tunnel, headers: { 'proxy-authorization': login } });
  opening.end().on('connect', (_, socket) => {
    const createConnection = () => tls.connect({ socket, servername: hostname, ca: readFileSync(caFile) });
    http.get({ path, headers: { host, ...headers }, createConnection }, (answer) => answer.pipe(process.stdout));
  });
}

const clients = {
  aws() {
    // As aws does, in the system's code page.
    const line = /credential_process = (.*)/.exec(read('.aws/credentials', 'latin1'))[1];
    const [program, ...args] = line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ''));
    const { AccessKeyId, SecretAccessKey } = JSON.parse(execFileSync(program, args));
    console.log(AccessKeyId, SecretAccessKey);
    const date = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
    const scope = `${AccessKeyId}/${date.slice(0, 8)}/us-east-1/s3/aws4_request`;
    get('https://s3.amazonaws.com/', env.HTTPS_PROXY, env.AWS_CA_BUNDLE, {
      authorization: `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host;x-amz-date, Signature=${'0'.repeat(64)}`,
      'x-amz-date': date,
      'x-amz-content-sha256': 'UNSIGNED-PAYLOAD',
    });
  },
  kubectl() {
    const { clusters, users } = JSON.parse(readFileSync(env.KUBECONFIG.split(delimiter)[0]));
    const [{ cluster }, { token }] = [clusters[0], users[0].user];
    console.log(token);
    get(`${cluster.server}/api/v1/pods`, cluster['proxy-url'], cluster['certificate-authority'], {
      authorization: `Bearer ${token}`,
    });
  },
  // docker.exe is a copy of Node, so that the pinned program is what calls the helper. Its script is the verb.
  pull() {
    const { credsStore } = JSON.parse(read('.docker/config.json'));
    const input = process.argv[2].split('/')[0];
    console.log(String(execFileSync(`docker-credential-${credsStore}`, ['get'], { input })));
  },
};

if (process.argv.some((arg) => /^(--)?version$/.test(arg))) console.log('version 2.0.0');
else clients[basename(__filename, '.js')]();
