import { createRoot } from 'react-dom/client';
import { App } from './app';
import { stayConnected } from './link';
import './styles/base.css';
import './styles/layout.css';
import './styles/parts.css';
import './styles/card.css';
import './styles/usage.css';

void stayConnected();
createRoot(document.getElementById('root')!).render(<App />);
