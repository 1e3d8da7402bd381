import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect)$/;

/** Among what goes is gh's `Connection: close`, which would end the warm connection. */
export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

/** A request's headers for the server. */
export function onwardHeaders(incoming: IncomingMessage): IncomingHttpHeaders {
  const headers = endToEnd(incoming.headers);
  if (incoming.headers['transfer-encoding']) headers['transfer-encoding'] = 'chunked';
  return headers;
}

/** An answer that is searched for a value has to come in an encoding that the broker reads. */
export function readableEncoding(headers: IncomingHttpHeaders): string {
  return headers['accept-encoding']?.includes('gzip') ? 'gzip' : 'identity';
}

/** `login` is `USER:PASSWORD`. */
export function basicHeader(login: string): string {
  return `Basic ${Buffer.from(login).toString('base64')}`;
}

export function basicLogin(header: string | undefined): { user: string; password: string } | undefined {
  const encoded = /^basic +(\S+)$/i.exec(header ?? '')?.[1];
  const [, user, password] = /^([^:]*):(.*)$/s.exec(Buffer.from(encoded ?? '', 'base64').toString()) ?? [];
  return user === undefined || password === undefined ? undefined : { user, password };
}

/** All of a request before its body, with a Basic login decoded. */
export function headOf({ url, rawHeaders, headers }: IncomingMessage): string {
  return [url, ...rawHeaders, ...Object.values(basicLogin(headers.authorization) ?? {}), ''].join('\n');
}
