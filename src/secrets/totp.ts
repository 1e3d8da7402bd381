import { Secret, TOTP, URI } from 'otpauth';
import { attempt, CwError } from '../diagnostics/error';

const MIN_SEED_BYTES = 10;

/** `seed` is base32 as sites show it, in any case and with spaces, or an `otpauth://totp/` address. */
export function totpCode(seed: string): string {
  const text = seed.trim();
  const totp = attempt(() =>
    /^otpauth:/i.test(text) ? URI.parse(text) : new TOTP({ secret: Secret.fromBase32(text.replace(/[\s-]/g, '')) }),
  );
  const code = totp instanceof TOTP && totp.secret.bytes.length >= MIN_SEED_BYTES && attempt(() => totp.generate());
  if (code) return code;
  const fix =
    'Give the base32 key that the site shows beside its QR code, or the otpauth://totp/ address in that code.';
  throw new CwError('CW_USAGE', 'that is not a TOTP seed', fix);
}
