import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { tools } from '../tools';

const NEW_CERTIFICATE = 'req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2';

/** A private CA, made with OpenSSL so that it shares no code with the broker's own. */
export class Authority {
  readonly pem: string;

  constructor(private readonly dir: string) {
    mkdirSync(dir, { recursive: true });
    this.pem = this.create('ca', ['basicConstraints=critical,CA:TRUE', 'keyUsage=keyCertSign']).cert;
  }

  /** Options for a TLS server with these host names or addresses. */
  issue(names: string[]) {
    const alternatives = names.map((name) => `${isIP(name) ? 'IP' : 'DNS'}:${name}`).join(',');
    return this.create('leaf', [`subjectAltName=${alternatives}`], ['-CA', 'ca.pem', '-CAkey', 'ca.key']);
  }

  private create(name: string, extensions: string[], signer: string[] = []) {
    const args = `${NEW_CERTIFICATE} -subj /CN=rig-${name} -keyout ${name}.key -out ${name}.pem`.split(' ');
    const added = extensions.flatMap((extension) => ['-addext', extension]);
    execFileSync(tools.openssl, [...args, ...added, ...signer], { cwd: this.dir, env: {}, stdio: 'pipe' });
    const read = (suffix: string) => readFileSync(join(this.dir, name + suffix), 'utf8');
    return { key: read('.key'), cert: read('.pem') };
  }
}
