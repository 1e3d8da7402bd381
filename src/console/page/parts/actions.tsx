import { CircleCheck, TriangleAlert, X } from 'lucide-react';
import { type ReactElement, type ReactNode, useState } from 'react';
import { toCwError } from '../../../diagnostics/error';
import { refreshAll } from '../query';
import { createStore } from '../store';
import { capitalised, Prose } from '../text';

const TOAST_MS = 5000;

const toast = createStore<{ lines: string[]; isError: boolean } | undefined>(undefined);

/** An error, or more than a line, stays until it is dismissed. */
export function say(lines: string[], isError = false): void {
  const shown = { lines: lines.map(capitalised), isError };
  toast.set(shown);
  if (!isError && lines.length === 1) setTimeout(() => toast.get() === shown && toast.set(undefined), TOAST_MS);
}

/** What an action returns is what the person is told. */
export type Action = () => Promise<string | string[] | void>;

export async function perform(action: Action): Promise<void> {
  try {
    const outcome = await action();
    if (outcome) say([outcome].flat());
  } catch (cause) {
    const { code, message, fix } = toCwError(cause);
    if (code === 'CW_DENIED') say(['Nothing was changed.']);
    else say([`${message}.`, fix], true);
  }
  refreshAll();
}

export function Toast(): ReactElement {
  const shown = toast.use();
  return (
    <div role="status">
      {shown && (
        <div className={`toast ${shown.isError ? 'bad' : 'good'}`}>
          {shown.isError ? <TriangleAlert /> : <CircleCheck />}
          <div>
            {shown.lines.map((line, index) => (
              <p key={index}>
                <Prose text={line} />
              </p>
            ))}
          </div>
          <button className="ghost icon" aria-label="Dismiss" onClick={() => toast.set(undefined)}>
            <X />
          </button>
        </div>
      )}
    </div>
  );
}

interface Props {
  action: Action;
  /** Says what it acts on, where the row would otherwise have to. */
  label?: string;
  /** What cannot be taken back, asked before the action. */
  question?: string;
  look?: 'primary' | 'ghost';
  children: ReactNode;
}

export function ActionButton({ action, label, question, look, children }: Props): ReactElement {
  const [stage, setStage] = useState<'idle' | 'asking' | 'busy'>('idle');
  const isAsking = stage === 'asking';
  const click = (clicks: number): void => {
    // The second half of a double click is no answer to the question.
    if (stage === 'busy' || clicks > 1) return;
    if (question && !isAsking) return setStage('asking');
    setStage('busy');
    void perform(action).then(() => setStage('idle'));
  };
  return (
    <span
      className="actions"
      onBlur={(event) => isAsking && !event.currentTarget.contains(event.relatedTarget) && setStage('idle')}
    >
      {isAsking && (
        <span role="alert" className="question">
          {question}
        </span>
      )}
      <button
        className={isAsking ? 'danger' : look}
        aria-label={label}
        aria-busy={stage === 'busy'}
        onClick={(event) => click(event.detail)}
      >
        {children}
      </button>
      {isAsking && <button onClick={() => setStage('idle')}>Cancel</button>}
    </span>
  );
}
