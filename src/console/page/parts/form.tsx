import {
  createContext,
  type FormEvent,
  type ReactElement,
  type ReactNode,
  useContext,
  useEffect,
  useId,
  useRef,
  useState,
} from 'react';
import { CwError, toCwError } from '../../../diagnostics/error';
import { refreshAll } from '../query';
import { capitalised, Prose } from '../text';
import { say } from './actions';
import { Problem } from './basics';

export class FieldError extends CwError {
  constructor(
    readonly field: string,
    message: string,
  ) {
    super('CW_USAGE', message);
  }
}

const Failure = createContext<FieldError | undefined>(undefined);
const INPUT_CODES = ['CW_USAGE', 'CW_EXISTS', 'CW_LIMIT', 'CW_POLICY'];

interface FormProps {
  title: string;
  submit: string;
  /** Returns what the person is told. */
  onSubmit(value: (name: string) => string): Promise<string>;
  onClose(): void;
  /** The field that each of the agent's messages is about. The first that matches counts. */
  blame: Record<string, RegExp>;
  children: ReactNode;
}

/** In the page and not over it, so that a card can still be answered. An error leaves what was typed. */
export function Form({ title, submit, onSubmit, onClose, blame, children }: FormProps): ReactElement {
  const form = useRef<HTMLFormElement>(null);
  const [error, setError] = useState<CwError>();
  const [isBusy, setBusy] = useState(false);

  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    form.current?.querySelector<HTMLElement>('input, select, textarea')?.focus();
    return () => opener?.focus();
  }, []);
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [error]);

  function fail(cause: unknown): void {
    const failure = toCwError(cause);
    const isAboutInput = !(failure instanceof FieldError) && INPUT_CODES.includes(failure.code);
    const field = isAboutInput && Object.keys(blame).find((name) => blame[name]?.test(failure.message));
    if (failure.code === 'CW_DENIED') say(['Nothing was changed.']);
    else setError(field ? new FieldError(field, failure.message) : failure);
  }

  function send(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    if (isBusy) return;
    const data = new FormData(event.currentTarget);
    setError(undefined);
    setBusy(true);
    void onSubmit((name) => String(data.get(name) ?? ''))
      .then((outcome) => (say([outcome]), refreshAll(), onClose()), fail)
      .finally(() => setBusy(false));
  }

  return (
    <form
      ref={form}
      className="form"
      aria-label={title}
      onSubmit={send}
      onKeyDown={({ key }) => key === 'Escape' && onClose()}
    >
      <h3>{title}</h3>
      <Failure value={error instanceof FieldError ? error : undefined}>
        <div className="fields">{children}</div>
      </Failure>
      {error && !(error instanceof FieldError) && <Problem error={error} />}
      <div className="actions">
        <button className="primary" aria-busy={isBusy}>
          {submit}
        </button>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
      </div>
    </form>
  );
}

interface FieldProps {
  name: string;
  label: string;
  hint?: string;
  initial?: string;
  placeholder?: string;
  /** Labels by value. */
  options?: Record<string, string>;
  isSecret?: boolean;
}

export function Field({ name, label, hint, initial, placeholder, options, isSecret }: FieldProps): ReactElement {
  const id = useId();
  const failure = useContext(Failure);
  const error = failure?.field === name ? failure : undefined;
  const common = { id, name, defaultValue: initial, 'aria-invalid': Boolean(error), 'aria-describedby': `${id}-note` };
  const typed = { ...common, placeholder, autoComplete: 'off', spellCheck: false };
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {options ? (
        <select {...common}>
          {Object.entries(options).map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      ) : isSecret ? (
        // A password field would drop the line breaks of a pasted key.
        <textarea {...typed} className="secret" rows={1} onKeyDown={submitOnEnter} />
      ) : (
        <input {...typed} />
      )}
      <div id={`${id}-note`}>
        {error && (
          <p className="error" role="alert">
            <Prose text={`${error.message.replace(/^(the|there|that|a)\b/, capitalised)}.`} />
          </p>
        )}
        {hint && <p className="quiet">{hint}</p>}
      </div>
    </div>
  );
}

function submitOnEnter(event: React.KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}
