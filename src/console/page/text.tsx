import type { ReactElement } from 'react';
import { contained } from '../../gate/describe';
import { connection } from './link';

export const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const plural = (count: number, noun: string): string =>
  `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;

/** Backticks mark commands, as in the terminal. */
export function Prose({ text }: { text: string }): ReactElement {
  const parts = contained(text).split('`');
  return <>{parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

export function shortPath(path: string): string {
  const home = connection.get().live?.home;
  return contained(home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path);
}

/** The last word of a launcher's key. */
export function launcherName(key: string): string {
  const [own = '', host] = key.split(/@(?=\w+:)/);
  const name = own.replace(/^\w+:(.*\/)?/, '').replace(/\.[cm]?js$/, '');
  return contained(host ? `${name} in ${launcherName(host)}` : own.startsWith('ssh:') ? `ssh ${name}` : name);
}

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });

export function Time({ at }: { at: string }): ReactElement {
  const [time, now] = [new Date(at), new Date()];
  if (Number.isNaN(time.getTime())) return <>unknown</>;
  const format =
    time.toDateString() === now.toDateString() ? CLOCK : time.getFullYear() === now.getFullYear() ? DAY : DATE;
  return <time dateTime={at}>{format.format(time)}</time>;
}
