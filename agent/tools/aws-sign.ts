// Signature Version 4. The tool signs with a placeholder, and the broker signs the same request again.
import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { posix } from 'node:path';
import { sha256 } from '../../src/common/hash';
import type { AwsKeys } from './aws-keys';
import type { Passage } from './service';

const ALGORITHM = 'AWS4-HMAC-SHA256';
const AUTHORIZATION = /^AWS4-HMAC-SHA256 Credential=\w+\/([^,\s]+), ?SignedHeaders=([^,\s]+),/;
const TOKEN_HEADER = 'x-amz-security-token';

export interface Signature {
  /** Date, region, service and `aws4_request`. */
  scope: string[];
  headers: string[];
}

const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();
const inOrder = (one = '', other = ''): number => (one < other ? -1 : Number(one > other));
const escaped = (character: string): string =>
  `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;

export function signatureOf(authorization: string): Signature | undefined {
  const [, scope, headers] = AUTHORIZATION.exec(authorization) ?? [];
  return scope && headers ? { scope: scope.split('/'), headers: headers.split(';') } : undefined;
}

export const isS3 = ({ scope }: Signature): boolean => /^s3(-outposts|-object-lambda|express)?$/.test(scope[2] ?? '');

/** The headers that make the request one of `keys`. */
export async function signAgain(passage: Passage, signature: Signature, keys: AwsKeys): Promise<IncomingHttpHeaders> {
  const { scope } = signature;
  const token = keys.SessionToken ? { [TOKEN_HEADER]: keys.SessionToken } : {};
  const headers: IncomingHttpHeaders = { ...passage.headers, ...token, host: passage.origin.host };
  const names = [...new Set([...signature.headers, ...Object.keys(token), 'host'])].sort();
  const [, path = '', query = ''] = /^([^?]*)\??(.*)$/s.exec(passage.path) ?? [];
  const parameters = query
    .split('&')
    .filter(Boolean)
    .map((pair) => /^([^=]*)=?(.*)$/s.exec(pair)?.slice(1) ?? []);
  const canonical = [
    passage.method,
    // Every service but S3 escapes the path a second time.
    isS3(signature) ? path : posix.normalize(path).replace(/[^\w.~/-]/g, escaped),
    parameters
      .sort((one, other) => inOrder(one[0], other[0]) || inOrder(one[1], other[1]))
      .map((pair) => pair.join('='))
      .join('&'),
    names
      .map(
        (name) =>
          `${name}:${String(headers[name] ?? '')
            .trim()
            .replace(/ +/g, ' ')}\n`,
      )
      .join(''),
    names.join(';'),
    headers['x-amz-content-sha256'] ?? sha256(await passage.body.peek(Infinity)),
  ].join('\n');
  const text = [ALGORITHM, headers['x-amz-date'], scope.join('/'), sha256(Buffer.from(canonical, 'latin1'))].join('\n');
  const signed = [...scope, text].reduce(hmac, Buffer.from(`AWS4${keys.SecretAccessKey}`)).toString('hex');
  const credential = [keys.AccessKeyId, ...scope].join('/');
  return {
    ...token,
    authorization: `${ALGORITHM} Credential=${credential}, SignedHeaders=${names.join(';')}, Signature=${signed}`,
  };
}
