import { type ReactElement, useState } from 'react';
import { splitWords } from '../../../../classify/split-words';
import { CLASS_WORDS, describeTarget } from '../../../../gate/describe';
import { describeRule } from '../../../../policy/describe-rule';
import type { Policy } from '../../../../policy/types';
import { useLive } from '../../link';
import { Badge, CLASS_TONES, EFFECT_TONES, Facts, Loaded, Panel } from '../../parts/basics';
import { useQuery } from '../../query';
import { capitalised, launcherName, Prose, shortPath } from '../../text';
import { useSettled } from '../../settled';

/** Any key that nobody has enrolled. */
const STRANGER = 'exe:/not-enrolled';

function Answer({ words, launcher }: { words: string[]; launcher: string }): ReactElement {
  return (
    <Loaded query={useQuery('explain', { commands: [words], key: launcher })}>
      {([answer]) =>
        answer && (
          <Facts
            rows={[
              [
                'Decision',
                <>
                  <Badge tone={EFFECT_TONES[answer.decision]}>{capitalised(answer.decision)}</Badge>{' '}
                  <Prose text={answer.because} />
                </>,
              ],
              [
                'Class',
                <>
                  <Badge tone={CLASS_TONES[answer.class]}>{answer.class}</Badge>{' '}
                  <Prose text={answer.why || CLASS_WORDS[answer.class]} />
                </>,
              ],
              ['Rule', answer.rule && describeRule(answer.rule)],
              ['Target', describeTarget(answer.target)],
            ]}
          />
        )
      }
    </Loaded>
  );
}

export function Explain({ policy }: { policy: Policy }): ReactElement {
  const keys = Object.keys(policy.launchers);
  const [typed, setTyped] = useState('');
  const [launcher, setLauncher] = useState(
    keys.find((key) => policy.launchers[key]?.kind === 'ai-harness') ?? keys[0] ?? STRANGER,
  );
  const words = splitWords(useSettled(typed), { comments: false });
  return (
    <Panel
      title="Explain a command"
      note={`What the gate would do with it in ${shortPath(useLive().cwd)}. Nothing is run.`}
    >
      <div className="toolbar">
        <input
          className="grow mono"
          aria-label="Command to explain"
          aria-invalid={!words}
          aria-describedby="explanation"
          placeholder="git push --force origin main"
          spellCheck={false}
          maxLength={10_000}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <select aria-label="Run by" value={launcher} onChange={({ target }) => setLauncher(target.value)}>
          {keys.map((key) => (
            <option key={key} value={key}>
              Run by {launcherName(key)}
            </option>
          ))}
          <option value={STRANGER}>Run by a launcher that is not enrolled</option>
        </select>
      </div>
      <div id="explanation" className="inset" aria-live="polite">
        {!words && <p className="error">A quote is left open.</p>}
        {words?.[0] && <Answer words={words} launcher={launcher} />}
      </div>
    </Panel>
  );
}
