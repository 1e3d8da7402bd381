import { Bell, Lock, Unplug } from 'lucide-react';
import { type ReactElement, useEffect, useRef, useState } from 'react';
import type { CwError } from '../../diagnostics/error';
import type { LiveState } from '../../protocol/console';
import { call, connection } from './link';
import { type Page, PAGES } from './pages';
import { ActionButton, Toast } from './parts/actions';
import { Queue } from './queue';
import { capitalised, Prose } from './text';

const pageOfAddress = (): Page => PAGES.find(({ id }) => location.hash === `#${id}`) ?? PAGES[0];

function usePage(): Page {
  const [page, setPage] = useState(pageOfAddress);
  useEffect(() => {
    const follow = (): void => setPage(pageOfAddress());
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return page;
}

function Shut({ problem }: { problem: CwError }): ReactElement {
  const advice = problem.code === 'CW_LOCKED' ? 'Run `cw unlock` in your terminal.' : problem.fix;
  return (
    <main className="shut">
      <img src="/page.svg" alt="" />
      <h1>{capitalised(problem.message)}</h1>
      <p className="quiet">
        <Prose text={advice} />
      </p>
    </main>
  );
}

function Sidebar({ page, live, isLost }: { page: Page; live: LiveState; isLost: boolean }): ReactElement {
  const [permission, setPermission] = useState(Notification.permission);
  const isOpen = !isLost && live.vault === 'unlocked';
  return (
    <header className="sidebar">
      <p className="brand">
        <img src="/page.svg" alt="" />
        <span>
          CmdWarden <span className="quiet">Vault</span>
        </span>
      </p>
      <nav aria-label="Pages">
        {PAGES.map(({ id, title, icon: Icon }) => (
          <a key={id} href={`#${id}`} aria-current={id === page.id ? 'page' : undefined}>
            <Icon />
            {title}
          </a>
        ))}
      </nav>
      {!live.notifies && permission === 'default' && (
        <button className="ghost" onClick={() => void Notification.requestPermission().then(setPermission)}>
          <Bell /> Turn on notifications
        </button>
      )}
      <div className="standing">
        <p className={isOpen ? 'good' : 'warn'}>{isLost ? 'Not connected' : `Vault ${live.vault}`}</p>
        {isOpen && (
          <ActionButton look="ghost" action={async () => void (await call('lock', {}))}>
            <Lock /> Lock
          </ActionButton>
        )}
      </div>
    </header>
  );
}

export function App(): ReactElement | undefined {
  const { live, problem, isOver } = connection.use();
  const page = usePage();
  const heading = useRef<HTMLHeadingElement>(null);
  const count = live?.cards.length ?? 0;
  useEffect(() => void (document.title = `${count > 0 ? `(${count}) ` : ''}CmdWarden Vault`), [count]);
  useEffect(() => (document.querySelector<HTMLElement>('.card') ?? heading.current)?.focus(), [page]);

  if (!live || isOver) return problem && <Shut problem={problem} />;
  const isLocked = problem ? problem.code === 'CW_LOCKED' : live.vault !== 'unlocked';
  return (
    <div className="app">
      <Sidebar page={page} live={live} isLost={problem !== undefined} />
      <main>
        {(problem || isLocked) && (
          <div className="banner warn" role="alert">
            {isLocked ? <Lock /> : <Unplug />}
            <p>
              <Prose
                text={
                  isLocked
                    ? 'The vault is locked, so only local commands run. Run `cw unlock` in your terminal.'
                    : 'The connection to the agent is lost. Reconnecting… If the agent was stopped, run `cw agent start`.'
                }
              />
            </p>
          </div>
        )}
        <Queue />
        <div className="page" key={page.id}>
          <div className="heading">
            <h1 ref={heading} tabIndex={-1}>
              {page.title}
            </h1>
            <p className="quiet">{page.lead}</p>
          </div>
          <page.view />
        </div>
        <Toast />
      </main>
    </div>
  );
}
