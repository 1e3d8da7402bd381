// Stands in for git: it asks for a repository's refs by the proxy and CA file that its environment names.
const { readFileSync } = require('node:fs');
const http = require('node:http');
const tls = require('node:tls');

const [verb, address] = process.argv.slice(2);
const setting = (name) => new RegExp(`\\.${name}=([^']*)'`).exec(process.env.GIT_CONFIG_PARAMETERS)[1];

if (verb === 'ls-remote') {
  const [proxy, { host, pathname }] = [new URL(setting('proxy')), new URL(address)];
  const headers = { 'proxy-authorization': `Basic ${btoa(`${proxy.username}:${proxy.password}`)}` };
  console.log(JSON.stringify(process.env));
  http
    .request({ host: proxy.hostname, port: proxy.port, method: 'CONNECT', path: `${host}:443`, headers })
    .on('connect', (_answer, socket) => {
      const createConnection = () => tls.connect({ socket, servername: host, ca: readFileSync(setting('sslCAInfo')) });
      const path = `${pathname}/info/refs?service=git-upload-pack`;
      http.get({ createConnection, path, headers: { host } }, (answer) => answer.pipe(process.stdout));
    })
    .end();
}
