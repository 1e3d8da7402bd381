import 'reflect-metadata';
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

export interface Certified {
  cert: string;
  key: string;
  expiresAt: number;
}

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 24 * 3600_000;
const AUTHORITY_NAME = 'CN=CmdWarden broker';

async function certify(
  subject: string,
  days: number,
  extensions: x509.Extension[],
  issuer?: Certified,
): Promise<Certified> {
  const { publicKey, privateKey } = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const issuerKey = issuer && createPrivateKey(issuer.key).export({ type: 'pkcs8', format: 'der' });
  // Python verifies strictly, and then wants both identifiers.
  const identifiers = [
    await x509.SubjectKeyIdentifierExtension.create(publicKey),
    await x509.AuthorityKeyIdentifierExtension.create(
      issuer ? new x509.X509Certificate(issuer.cert).publicKey : publicKey,
    ),
  ];
  const expiresAt = Date.now() + days * DAY_MS;
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: AUTHORITY_NAME,
    // Far back, so that a clock that was ahead does no harm.
    notBefore: new Date('2020-01-01'),
    notAfter: new Date(expiresAt),
    signingAlgorithm: ALGORITHM,
    publicKey,
    signingKey: issuerKey
      ? await webcrypto.subtle.importKey('pkcs8', issuerKey, ALGORITHM, false, ['sign'])
      : privateKey,
    extensions: [...extensions, ...identifiers],
  });
  const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  return { cert: `${certificate.toString('pem')}\n`, key, expiresAt };
}

export function newAuthority(): Promise<Certified> {
  const signsCertificates = new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true);
  return certify(AUTHORITY_NAME, 7300, [new x509.BasicConstraintsExtension(true, 0, true), signsCertificates]);
}

export function newServerCertificate(hostname: string, authority: Certified): Promise<Certified> {
  // Through a proxy, npm checks the certificate of an address against the name localhost.
  const address = isIP(hostname) ? [{ type: 'ip', value: hostname } as const] : [];
  const name = { type: 'dns', value: address.length > 0 ? 'localhost' : hostname } as const;
  const names = new x509.SubjectAlternativeNameExtension([...address, name]);
  const forServers = new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]);
  return certify('CN=CmdWarden', 3650, [names, forServers], authority);
}
