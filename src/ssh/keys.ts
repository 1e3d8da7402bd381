import { createHash, createPublicKey, type JsonWebKey, type KeyObject, sign, verify } from 'node:crypto';
import { mpint, Reader, strings } from './wire';

const CURVES = [
  { name: 'nistp256', crv: 'P-256', hash: 'sha256', size: 32 },
  { name: 'nistp384', crv: 'P-384', hash: 'sha384', size: 48 },
  { name: 'nistp521', crv: 'P-521', hash: 'sha512', size: 66 },
];
/** With the flag by which a client asks an agent for each. */
const RSA_SIGNATURES = [
  { name: 'rsa-sha2-512', hash: 'sha512', flag: 4 },
  { name: 'rsa-sha2-256', hash: 'sha256', flag: 2 },
  { name: 'ssh-rsa', hash: 'sha1', flag: 0 },
];
const CERTIFICATE = '-cert-v01@openssh.com';

const curveOf = (type: string) => CURVES.find(({ name }) => type === `ecdsa-sha2-${name}`);
const encoded = (bytes: Buffer): string => bytes.toString('base64url');
const decoded = (text = ''): Buffer => Buffer.from(text, 'base64url');
const padded = (digits: Buffer, size: number): Buffer => Buffer.concat([Buffer.alloc(size - digits.length), digits]);

export const typeOf = (blob: Buffer): string => new Reader(blob).text();

/** As `ssh-keygen -l` prints it. */
export function fingerprintOf(blob: Buffer): string {
  return `SHA256:${createHash('sha256').update(blob).digest('base64').replace(/=+$/, '')}`;
}

/** A key's public half as SSH writes it. Throws for a kind that SSH does not use. */
export function blobOf(key: KeyObject): Buffer {
  const { kty, crv, x, y, e, n } = key.export({ format: 'jwk' });
  if (kty === 'RSA') return strings('ssh-rsa', mpint(decoded(e)), mpint(decoded(n)));
  if (crv === 'Ed25519') return strings('ssh-ed25519', decoded(x));
  const curve = CURVES.find((each) => each.crv === crv);
  if (!curve) throw new RangeError(`SSH has no ${crv} keys`);
  return strings(`ecdsa-sha2-${curve.name}`, curve.name, Buffer.concat([Buffer.of(4), decoded(x), decoded(y)]));
}

/** The key in a public blob, or in a certificate. */
export function publicKeyIn(blob: Buffer): KeyObject {
  const fields = new Reader(blob);
  const named = fields.text();
  if (named.endsWith(CERTIFICATE)) fields.bytes();
  return createPublicKey({ key: readJwk(named.replace(CERTIFICATE, ''), fields), format: 'jwk' });
}

function readJwk(type: string, fields: Reader): JsonWebKey {
  if (type === 'ssh-ed25519') return { kty: 'OKP', crv: 'Ed25519', x: encoded(fields.bytes()) };
  if (type === 'ssh-rsa') return { kty: 'RSA', e: encoded(fields.integer()), n: encoded(fields.integer()) };
  const curve = curveOf(type);
  if (curve?.name !== fields.text()) throw new RangeError(`${type} keys are not supported`);
  const point = fields.bytes().subarray(1);
  const [x, y] = [point.subarray(0, curve.size), point.subarray(curve.size)].map(encoded);
  return { kty: 'EC', crv: curve.crv, x, y };
}

export function signWith(key: KeyObject, data: Buffer, flags: number): Buffer {
  const type = typeOf(blobOf(key));
  const rsa = type === 'ssh-rsa' && RSA_SIGNATURES.find(({ flag }) => (flags & flag) === flag);
  if (rsa) return strings(rsa.name, sign(rsa.hash, data, key));
  const curve = curveOf(type);
  if (!curve) return strings(type, sign(null, data, key));
  const pair = sign(curve.hash, data, { key, dsaEncoding: 'ieee-p1363' });
  return strings(type, strings(mpint(pair.subarray(0, curve.size)), mpint(pair.subarray(curve.size))));
}

export function isSignedBy(key: KeyObject, data: Buffer, signature: Buffer): boolean {
  const type = typeOf(blobOf(key));
  const fields = new Reader(signature);
  const [algorithm, value] = [fields.text(), fields.bytes()];
  const rsa = type === 'ssh-rsa' && RSA_SIGNATURES.find(({ name }) => name === algorithm);
  if (rsa) return verify(rsa.hash, data, key, padded(value, Math.ceil(key.asymmetricKeyDetails!.modulusLength! / 8)));
  if (algorithm !== type) return false;
  const curve = curveOf(type);
  if (!curve) return verify(null, data, key, value);
  const numbers = new Reader(value);
  const pair = Buffer.concat([numbers.integer(), numbers.integer()].map((each) => padded(each, curve.size)));
  return verify(curve.hash, data, { key, dsaEncoding: 'ieee-p1363' }, pair);
}
