import { Fingerprint, ShieldAlert } from 'lucide-react';
import { type ReactElement, type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { type CwError, toCwError } from '../../diagnostics/error';
import { cardTitle, CHOICE_LABELS, describeAnswer, describeCard, offeredChoices } from '../../gate/describe';
import { GUARD_MS } from '../../gate/key-guard';
import { type Answer, type Card, SESSION_LENGTHS, type SessionLength } from '../../gate/types';
import { call, useLive } from './link';
import { say } from './parts/actions';
import { CLASS_TONES, Problem } from './parts/basics';
import { answerWithPasskey } from './passkey';
import { shortPath } from './text';

type Choice = Answer['choice'];

const KEYS: Record<Choice, string> = { deny: 'Escape', session: 'a', always: 'r', once: 'Enter' };
const KEY_CAPS: Record<Choice, string> = { deny: 'Esc', session: 'A', always: 'R', once: 'Enter' };
const LENGTHS: Record<SessionLength, string> = { idle: 'Until it exits', '10m': '10 minutes', '1h': '1 hour' };
const FIELDS = 'input, textarea, select';
/** Shown in another way than as a row. */
const SET_APART = ['command', 'fact', 'passkey'];

/** What is typed into a field is text, and Enter on a button presses that button. */
function choiceOf(event: KeyboardEvent): Choice | undefined {
  const target = event.target as Element;
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return undefined;
  if (!target.closest('.card') && target.closest(`${FIELDS}, form, .detail`)) return undefined;
  if (event.key === 'Enter' && target.closest('a, button, select, summary')) return undefined;
  return (Object.keys(KEYS) as Choice[]).find((choice) => KEYS[choice].toLowerCase() === event.key.toLowerCase());
}

/** False for half a second after the card appears, or its window comes to the front. */
function useArmed(): boolean {
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    let timer: number | undefined;
    const guard = (): void => {
      setArmed(false);
      clearTimeout(timer);
      timer = window.setTimeout(() => setArmed(true), GUARD_MS);
    };
    guard();
    addEventListener('focus', guard);
    return () => (clearTimeout(timer), removeEventListener('focus', guard));
  }, []);
  return isArmed;
}

/** Give it a React `key` for each card, so that each starts unarmed. */
export function GateCard({ card, pager }: { card: Card; pager: ReactNode }): ReactElement {
  const { hasPasskey } = useLive();
  const isArmed = useArmed();
  const element = useRef<HTMLElement>(null);
  const answering = useRef<AbortController>(undefined);
  const [length, setLength] = useState<SessionLength>('idle');
  const [error, setError] = useState<CwError>();
  const isSigned = (choice: Choice): boolean =>
    choice === 'always' ? hasPasskey : choice !== 'deny' && !!card.passkey;

  function choose(choice: Choice): void {
    if (!isArmed || !offeredChoices(card).includes(choice) || (answering.current && choice !== 'deny')) return;
    const answer: Answer = choice === 'session' ? { choice, length } : { choice };
    const given = { id: card.id, digest: card.digest, answer };
    answering.current?.abort();
    answering.current = new AbortController();
    setError(undefined);
    void (isSigned(choice) ? answerWithPasskey(given, answering.current.signal) : call('answer', given))
      .then(
        () => card.launcher !== 'system:cmdwarden-vault' && say([describeAnswer(card, answer)]),
        (cause: unknown) => setError(toCwError(cause)),
      )
      .finally(() => (answering.current = undefined));
  }

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const choice = choiceOf(event);
    if (!choice) return;
    event.preventDefault();
    choose(choice);
  });
  useEffect(() => {
    const before = document.activeElement as HTMLElement | null;
    // It never takes the keys from someone who is typing, unless their own change is what waits.
    if (!before?.closest(FIELDS) || card.launcher === 'system:cmdwarden-vault') element.current?.focus();
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener('keydown', listener);
    return () => {
      removeEventListener('keydown', listener);
      answering.current?.abort();
      if (document.activeElement === document.body) before?.focus({ preventScroll: true });
    };
  }, []);

  const rows = describeCard({ ...card, cwd: shortPath(card.cwd) }, length);
  const facts = rows.filter(({ field }) => field === 'fact');
  return (
    <section
      ref={element}
      className={`card ${CLASS_TONES[card.class]}`}
      role="alertdialog"
      aria-labelledby="card-title"
      aria-describedby="card-command"
      tabIndex={-1}
    >
      <header>
        <ShieldAlert />
        <h2 id="card-title">{cardTitle(card)}</h2>
        {pager}
      </header>
      <div className="card-body" tabIndex={0} role="group" aria-label="The request">
        <p id="card-command" className="command">
          {rows.find(({ field }) => field === 'command')?.within(400)}
        </p>
        {facts.length > 0 && (
          <ul className="happens" aria-label="What happens">
            {facts.map(({ text }) => (
              <li key={text}>{text}</li>
            ))}
          </ul>
        )}
        <dl className="facts">
          {rows
            .filter(({ field }) => !SET_APART.includes(field))
            .map(({ field, label, within }) => (
              <div key={field} className={field}>
                <dt>{label}</dt>
                <dd>{within(240)}</dd>
              </div>
            ))}
        </dl>
      </div>
      {error && <Problem error={error} />}
      <footer>
        {card.session !== null && (
          <label>
            Session length
            <select value={length} onChange={({ target }) => setLength(target.value as SessionLength)}>
              {SESSION_LENGTHS.map((each) => (
                <option key={each} value={each}>
                  {LENGTHS[each]}
                </option>
              ))}
            </select>
          </label>
        )}
        {card.passkey && <p className="quiet">Approving this needs your passkey.</p>}
        <div className="actions">
          {offeredChoices(card).map((choice) => (
            <button
              key={choice}
              className={choice === 'once' ? 'primary' : undefined}
              aria-disabled={!isArmed}
              aria-keyshortcuts={KEYS[choice]}
              onClick={() => choose(choice)}
            >
              {isSigned(choice) && <Fingerprint />}
              {CHOICE_LABELS[choice]}
              <kbd aria-hidden>{KEY_CAPS[choice]}</kbd>
            </button>
          ))}
        </div>
      </footer>
    </section>
  );
}
