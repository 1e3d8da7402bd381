import type { Holdings } from '../protocol/backup';
import { count } from './format';

export function describeHoldings({ logins, secrets }: Holdings): string {
  return `${count(logins.length, 'login')} and ${count(secrets.length, 'secret')}`;
}
