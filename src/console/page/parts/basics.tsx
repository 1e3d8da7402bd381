import { Check, Copy, type LucideIcon, TriangleAlert } from 'lucide-react';
import { type ReactElement, type ReactNode, useId, useState } from 'react';
import type { CommandClass } from '../../../classify/types';
import type { CwError } from '../../../diagnostics/error';
import { contained } from '../../../gate/describe';
import type { Effect } from '../../../policy/types';
import type { Query } from '../query';
import { capitalised, Prose } from '../text';

export type Tone = 'neutral' | 'good' | 'warn' | 'bad' | 'info';

export const EFFECT_TONES: Record<Effect, Tone> = { allow: 'good', ask: 'warn', deny: 'bad' };
export const CLASS_TONES: Record<CommandClass, Tone> = {
  local: 'neutral',
  read: 'info',
  write: 'warn',
  unknown: 'warn',
  destructive: 'bad',
  reveal: 'bad',
};

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactElement {
  return <span className={`badge ${tone}`}>{children}</span>;
}

interface PanelProps {
  title: string;
  note?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, note, actions, children }: PanelProps): ReactElement {
  const id = useId();
  return (
    <section className="panel" aria-labelledby={id}>
      <header>
        <div>
          <h2 id={id}>{title}</h2>
          {note && <p className="quiet">{note}</p>}
        </div>
        {actions && <div className="actions">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

export function Empty({ icon: Icon, title, text }: { icon: LucideIcon; title: string; text: string }): ReactElement {
  return (
    <div className="empty">
      <span className="tile">
        <Icon />
      </span>
      <div>
        <strong>{title}</strong>
        <p className="quiet">
          <Prose text={text} />
        </p>
      </div>
    </div>
  );
}

export function Problem({ error }: { error: CwError }): ReactElement {
  return (
    <div className="problem" role="alert">
      <TriangleAlert />
      <p>
        <Prose text={`${capitalised(error.message)}. ${error.fix}`} />
      </p>
    </div>
  );
}

/** A query's result, or why there is none. */
export function Loaded<Result>(props: { query: Query<Result>; children(data: Result): ReactNode }): ReactNode {
  const { data, error } = props.query;
  if (error) return <Problem error={error} />;
  return data === undefined ? <div className="loading" role="status" aria-label="Loading" /> : props.children(data);
}

/** An empty heading stands for the column of buttons. */
export function Table({
  label,
  columns,
  children,
}: {
  label: string;
  columns: string[];
  children: ReactNode;
}): ReactElement {
  return (
    <div className="scroller">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column || <span className="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** Rows without a value are left out. */
export function Facts({ rows }: { rows: [label: string, value: ReactNode][] }): ReactElement {
  return (
    <dl className="facts">
      {rows
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{typeof value === 'string' ? contained(value) : value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function CommandToCopy({ text }: { text: string }): ReactElement {
  const [isCopied, setCopied] = useState(false);
  const copy = (): void => void navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <span className="copy">
      <code>{contained(text)}</code>
      <button className="ghost icon" aria-label={`Copy ${text}`} onClick={copy} onBlur={() => setCopied(false)}>
        {isCopied ? <Check /> : <Copy />}
      </button>
    </span>
  );
}
